"""Why a fact does not hold: each rule that could have given it, and where that rule stopped."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from thusly.core.cells import Cell, Row, Struct, thaw
from thusly.core.terms import Key, Pattern, Variable, indicator
from thusly.explain.decisions import table_step
from thusly.explain.lookup import rows_with
from thusly.explain.matching import ANY, Conditions, extended, known_columns
from thusly.explain.nodes import Bindings, ProofNode, goal_cell, is_unbound, joined
from thusly.explain.phrasing import Phrasing, as_goal, fact_label, substitute
from thusly.explain.why.provenance import Prover, firing_words
from thusly.explain.why_not.attempts import Attempt, settle
from thusly.explain.why_not.bettered import explain_bettered
from thusly.explain.why_not.lookalikes import are_lookalikes, kind_of, mismatch
from thusly.explain.why_not.near_miss import NearMiss, nearest_fact
from thusly.explain.why_not.ranking import TieBreaker
from thusly.results.proof_terms import spell
from thusly.syntax.conditions import (
    Add,
    Aggregate,
    Call,
    Compare,
    Condition,
    Evaluate,
    ForAll,
    Lookup,
    Match,
    Member,
    Not,
    Or,
    Postcondition,
    Unify,
    Update,
)
from thusly.syntax.model import Definition, Production

if TYPE_CHECKING:
    from thusly.explain.prolog.failures import ClauseFailureExplainer

# The nearest miss is followed to its end, and the others only until there is plenty to read.
_LONGEST_CHAIN = 250_000
_WORK_FOR_A_GOAL, _WORK_IN_ARREARS = 200, 20_000
"""A non-linear recursion is left once its goals have taken so many steps each, and more in all."""
_OTHER_GOALS = 500
_NEGATIONS_FOLLOWED = 20

_UNCHANGED = Variable("_#")
"""In the head that a `set` amounts to, a field that it leaves as it is."""


class FailureExplainer:
    """Builds why-not explanations: for each rule, the conditions that held and that failed."""

    def __init__(self, prover: Prover) -> None:
        self.prover = prover
        self.rules = prover.rules
        self.present = prover.present
        self.search = prover.search
        self.ties = TieBreaker(prover.search)
        self._arrears: Counter[Key] = Counter()
        self._goals: dict[Cell, ProofNode] = {}
        self._unopened: dict[ProofNode, Callable[[], None]] = {}

    @cached_property
    def prolog(self) -> ClauseFailureExplainer:
        from thusly.explain.prolog.failures import ClauseFailureExplainer

        return ClauseFailureExplainer(self)

    def complete(self, root: ProofNode) -> None:
        """Fill in every node. A failure rests on proofs, and a proof's negation on a failure."""
        if not root.holds:
            self._follow([root])
        self.prover.complete()
        if absences := self.prover.absences[:_NEGATIONS_FOLLOWED]:
            # With nodes of their own, so that no proof comes round to itself through a failure.
            aside = FailureExplainer(Prover(self.present))
            for negation, key, row in absences:
                negation.parts.append(aside.fact(key, row))
            aside._follow([negation.parts[0] for negation, _, _ in absences])
            aside.prover.complete()

    def _follow(self, roots: list[ProofNode]) -> None:
        """Follow failures down: first the chain of nearest misses, then the rest level by level."""
        chain: dict[ProofNode, None] = {}
        node: ProofNode | None = roots[0]
        while node is not None and node not in chain and len(chain) < _LONGEST_CHAIN:
            chain[node] = None
            self._open(node)
            node = next((part for part in node.parts if not part.holds), None)
        seen, queue, opened = set(roots), deque(roots), 0
        while queue and opened < _OTHER_GOALS:
            node = queue.popleft()
            opened += self._open(node)
            failures = [part for part in node.parts if not part.holds and part not in seen]
            seen.update(failures)
            queue += failures

    def _open(self, node: ProofNode) -> bool:
        fill = self._unopened.pop(node, None)
        if fill is not None:
            fill()
        return fill is not None

    def later(self, goal: Cell, label: str | None, fill: Callable[[ProofNode], None]) -> ProofNode:
        """The failure of a goal, which is filled in if it comes to be followed."""
        if goal not in self._goals:
            node = ProofNode(False, "unfollowed", goal, note="not followed further", label=label)
            self._goals[goal] = node
            self._unopened[node] = partial(fill, node)
        return self._goals[goal]

    def fact(self, key: Key, row: Row) -> ProofNode:
        """The failure of a fact, which may hold variables."""
        label = fact_label(self.rules, key, row)
        return self.later(goal_cell(key[0], row), label, partial(self._explain_fact, key, row))

    def _explain_fact(self, key: Key, row: Row, node: ProofNode) -> None:
        args = [thaw(cell) for cell in row]
        if explain_bettered(self.prover, key, row, node) or self._explain_removal(key, args, node):
            return
        if self._arrears[key] > _WORK_IN_ARREARS:
            return
        before = self.search.budget.steps
        attempts = [*self._by_definitions(key, row), *self._by_productions(key, row)]
        if self._is_nonlinear(key):
            # The first goal pays for deriving what all the later ones read.
            work = self.search.budget.steps - before if key in self._arrears else 0
            self._arrears[key] += work - _WORK_FOR_A_GOAL
        node.kind, node.note = "missing", "no such fact"
        if key in self.rules.undeclared and not self.present.store.told(key):
            node.note += ", and nothing declares it"
        is_told = key not in self.rules.definitions or len(self.present.store.told(key))
        differences = self._differences(key, args, node) if is_told else []
        settle(node, attempts, "rule", differences)
        if key in self.rules.definitions and not differences:
            mismatch = self.prover.mismatches.of_fact(key, *known_columns(args, {}))
            # With no rule to explain, the note on told facts stays, and has said it.
            if mismatch and (attempts or not is_told):
                node.note += f"; {mismatch}"

    def _is_nonlinear(self, key: Key) -> bool:
        """Whether a rule reads its recursion twice, so that each goal tries every path from it."""
        own = self.present.recursions.get(key, ())
        return any(
            sum(isinstance(each, Match) and each.key in own for each in rule.conditions) > 1
            for rule in (self.rules.definitions[key] if own else ())
        )

    def _explain_removal(self, key: Key, args: Sequence[Pattern], node: ProofNode) -> bool:
        removals = self.present.removals
        if not self.rules.productions:
            return False
        rows = rows_with(removals.rows(key), *known_columns(args, {}))
        gone = [removals.latest(key, row) for row in rows if extended(args, row, {}) is not None]
        # The last of them to go is the cause, and a caller may have removed that.
        last = max(gone, key=lambda each: (each.serial, each.remover is None), default=None)
        if last is None or (firing := last.remover) is None:
            return False
        self.prover.credit(node, "removed", firing)
        node.note = f"removed by {firing_words(firing)}"
        changes = self._differences(key, args, node)
        # Another record with other values is no sign that this one was changed.
        if changes and not changes[0].note:
            node.note = f"{changes[0].label}: changed by {firing_words(firing)}"
        return True

    def _differences(self, key: Key, args: Sequence[Pattern], node: ProofNode) -> list[ProofNode]:
        """How the nearest record differs, field by field. Any other fact is named in the note."""
        columns, values = known_columns(args, {})
        row = self.prover.mismatches.find(key, columns, values)
        row = row or nearest_fact(self.search, key, columns, values)
        record = self.rules.records.get(key)
        if row is None:
            return []
        if types := mismatch(zip([row[at] for at in columns], values, strict=True)):
            node.note += f", as {types}"
        if record is None:
            if node.kind == "missing":
                node.note += f"; there is {spell(goal_cell(key[0], row))}"
            return []
        is_keyed = bool(record.key_columns) and set(columns) >= set(record.key_columns)
        return [
            ProofNode(
                False,
                "field",
                Struct("=", (row[at], value)),
                note="" if is_keyed else f"in {fact_label(self.rules, key, row, columns)}",
                label=_field_words(record.fields[at], row[at], value),
            )
            for at, value in zip(columns, values, strict=True)
            if row[at] != value
        ]

    def _by_definitions(self, key: Key, row: Row) -> Iterator[Attempt]:
        for rule in self.rules.definitions.get(key, ()):
            yield from self._attempt(rule, rule.conditions, rule.args, key, row)

    def _by_productions(self, key: Key, row: Row) -> Iterator[Attempt]:
        for rule in self.rules.productions:
            for conditions, head in _writes(rule.conditions, rule.postconditions, key, row):
                yield from self._attempt(rule, conditions, head, key, row)

    def _attempt(
        self,
        rule: Definition | Production,
        conditions: Conditions,
        head: Sequence[Pattern],
        key: Key,
        row: Row,
    ) -> Iterator[Attempt]:
        # A `set` leaves the other fields as they are, whatever they are.
        loose = self.search.loosened(key, row)
        wanted = tuple(
            ANY if part is _UNCHANGED else cell for part, cell in zip(head, loose, strict=True)
        )
        bindings = self.search.enter(conditions, head, wanted)
        if bindings is None:
            return
        miss = self.ties.nearest(conditions, bindings)
        node = self.rule(goal_cell(key[0], row), rule, conditions, miss)
        node.label = fact_label(self.rules, key, row)
        if not miss.unmet:
            given = tuple(substitute(part, miss.bindings) for part in head)
            if isinstance(rule, Definition) or _clashes(given, row):
                words = fact_label(self.rules, key, given) or spell(goal_cell(key[0], given))
                goal = Struct("=", (goal_cell(key[0], given), node.goal))
                node.note = _title(rule)
                label, note = f"this gives {words} instead", mismatch(zip(given, row, strict=True))
                node.parts.append(ProofNode(False, "head", goal, note=note, label=label))
        yield self.ties.distance(miss), node

    def _idleness(self, production: Production, bindings: Bindings) -> str:
        """Why a production that matches has not had its effect."""
        runner = self.present.runner
        if runner is None or runner.status is None:
            return "matches, but nothing has been run yet"
        if runner.has_fired(production, bindings):
            return "has fired for this match, and a match fires only once"
        if runner.status == "halted":
            return "matches, but the run was halted before its turn"
        if runner.status == "complete":
            return "matches, but there has been no run since"
        return "matches, but the run was stopped before its turn"

    def rule(
        self, goal: Cell, rule: Definition | Production, conditions: Conditions, miss: NearMiss
    ) -> ProofNode:
        parts = self.parts(conditions, miss, self.prover.wording(conditions))
        node = ProofNode(False, "definition", goal, parts, _title(rule), rule.span)
        node.bindings = miss.bindings
        if isinstance(rule, Production):
            node.kind, node.rule = "production", rule.name
            if not miss.unmet:
                node.note += f" {self._idleness(rule, miss.bindings)}"
        else:
            node.rule = indicator(rule.key)
        return node

    def parts(self, conditions: Conditions, miss: NearMiss, wording: Phrasing) -> list[ProofNode]:
        """What held and what failed, in written order."""
        failed = dict(miss.failed)
        parts: list[ProofNode] = []
        for each in conditions:
            if each in failed:
                parts.append(self._failure(each, failed[each], wording))
            elif each in miss.held:
                parts += self.prover.premises((each,), miss.bindings, wording)
        for condition, error in () if failed else miss.errors[:1]:
            goal = substitute(as_goal([condition]), miss.bindings)
            label = wording.conditions([condition], miss.bindings)
            parts.append(ProofNode(False, "error", goal, [], error.message, condition.span, label))
        return parts

    def _failure(self, condition: Condition, bindings: Bindings, wording: Phrasing) -> ProofNode:
        pattern = as_goal([condition])
        node = ProofNode(False, "builtin", substitute(pattern, bindings), span=condition.span)
        match condition:
            case Match():
                row = tuple([substitute(arg, bindings) for arg in condition.args])
                return self.fact(condition.key, row)
            case Call():
                return self.prolog.goal(node.goal)
            case Lookup():
                return table_step(self.rules, node.goal, holds=False)
            case Compare() | Unify() | Evaluate() | Member():
                node.kind = "test"
                node.label, node.note = wording.test(pattern, bindings, "fails")
            case Aggregate():
                return self.prover.aggregate(condition, bindings, wording, holds=False)
            case Not():
                blocker = next(self.search.matches(condition.conditions, bindings))
                node.kind, node.note = "blocked", "blocked"
                node.label = wording.conditions([condition], bindings)
                node.parts = self.prover.premises(condition.conditions, blocker, wording)
            case Or():
                misses = [(self.ties.nearest(b, bindings), b) for b in condition.branches]
                misses.sort(key=lambda pair: self.ties.distance(pair[0]))
                node.kind, node.label = "either", "one of these" if misses else "false"
                sides = [self.parts(branch, miss, wording) for miss, branch in misses]
                node.parts = [joined(side) for side in sides if not all(p.holds for p in side)]
        return node


def _field_words(field: str, there: Cell, needed: Cell) -> str:
    one, other = spell(there), spell(needed)
    if one == other and are_lookalikes(there, needed):
        one, other = f"{one} ({kind_of(there)})", f"{other} ({kind_of(needed)})"
    return f"{field} is {one}, needs {other}"


def _title(rule: Definition | Production) -> str:
    return f"rule {rule.name}" if isinstance(rule, Production) else "definition"


def _clashes(given: Row, wanted: Row) -> bool:
    bindings: dict[Variable, Cell] = {}
    pairs = [
        (thaw(want), cell) for cell, want in zip(given, wanted, strict=True) if cell is not ANY
    ]
    return extended([want for want, _ in pairs], tuple(cell for _, cell in pairs), bindings) is None


def _writes(
    conditions: Conditions, postconditions: Iterable[Postcondition], key: Key, row: Row
) -> Iterator[tuple[Conditions, Sequence[Pattern]]]:
    """The conditions and the arguments of each postcondition that could write such a fact."""
    for each in postconditions:
        if isinstance(each, ForAll):
            yield from _writes(conditions + each.conditions, each.postconditions, key, row)
        elif isinstance(each, Add) and each.key == key:
            yield conditions, each.args
        elif isinstance(each, Update) and each.key == key:
            fields = dict(each.where + each.changes)
            if any(not is_unbound(row[at]) for at, _ in each.changes):
                yield conditions, [fields.get(at, _UNCHANGED) for at in range(key[1])]
