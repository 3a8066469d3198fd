"""Provenance: the proof tree of a fact that was told, derived by a definition, or written by a
firing.

A derived fact has a stamp, which names its rule and its round. Matching that rule against facts of
earlier rounds gives one level of the proof.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from thusly.core.cells import Row
from thusly.core.terms import Key, args_of, indicator
from thusly.explain.decisions import table_step
from thusly.explain.matching import Admits, ConditionMatcher, Conditions
from thusly.explain.nodes import Bindings, FileLine, ProofNode, goal_cell, joined
from thusly.explain.phrasing import (
    ROWS_KEPT,
    Phrasing,
    as_goal,
    fact_label,
    rows_note,
    substitute,
)
from thusly.explain.snapshots import Origin, PastFacts, PresentFacts
from thusly.explain.why.derivations import Derivations
from thusly.explain.why_not.lookalikes import mismatch
from thusly.explain.why_not.type_mismatch import TypeMismatches
from thusly.syntax.conditions import (
    Aggregate,
    Call,
    Compare,
    Condition,
    Evaluate,
    Lookup,
    Match,
    Member,
    Not,
    Or,
    Unify,
    Update,
)

if TYPE_CHECKING:
    from thusly.explain.prolog.proofs import ClauseProver
    from thusly.productions.history import Firing

_FORGOTTEN = "held at the time; not followed further back"
# Each firing may see another total of the same large aggregate, so looking back has to stop.
_ROWS_READ_IN_THE_PAST = 200_000


def firing_words(firing: Firing) -> str:
    return f"rule {firing.production.name} in firing {firing.number:,}"


class Prover:
    """Builds proofs. It hands out empty nodes at once, and fills them in at `complete`."""

    def __init__(self, present: PresentFacts) -> None:
        self.present = present
        self.rules = present.rules
        self.search = ConditionMatcher(present.rules, present, present.budget)
        self.mismatches = TypeMismatches(self.search, present)
        self.work: list[Callable[[], None]] = []
        self.absences: list[tuple[ProofNode, Key, Row]] = []
        """Negations of derived facts, under which it is worth saying why the fact does not hold."""
        self._wordings: dict[Conditions, Phrasing] = {}
        self._derived: dict[tuple[Key, Row], ProofNode] = {}
        self._derivations = Derivations(self.search)
        self._written: dict[int, ProofNode] = {}
        self._told: list[tuple[Key, Row, ProofNode]] = []
        self._premises: dict[int, list[ProofNode]] = {}
        self._firings: list[tuple[int, Firing]] = []

    @cached_property
    def prolog(self) -> ClauseProver:
        from thusly.explain.prolog.proofs import ClauseProver

        return ClauseProver(self)

    def wording(self, conditions: Conditions) -> Phrasing:
        if conditions not in self._wordings:
            self._wordings[conditions] = Phrasing(self.rules, conditions)
        return self._wordings[conditions]

    def complete(self) -> None:
        """Fill in every node: those about the present, then those about each earlier firing."""
        self._work_off()
        limit = self.search.rows_read + _ROWS_READ_IN_THE_PAST
        while self._firings:
            _, firing = heappop(self._firings)
            is_affordable = self.search.rows_read < limit
            self.search.snapshot = PastFacts(self.present, firing, is_affordable=is_affordable)
            self._derived, self._derivations = {}, Derivations(self.search)
            conditions = firing.production.conditions
            self.search.enter(conditions, (), ())
            self._premises[firing.number] += self.premises(
                conditions, firing.bindings, self.wording(conditions)
            )
            self._work_off()
        self._place_told_facts()

    def _work_off(self) -> None:
        while self.work:
            self.work.pop()()

    def _place_told_facts(self) -> None:
        """Give each told fact the line where it is written."""
        if self._told:
            places = self.present.cache.places({(key, row) for key, row, _ in self._told})
            for key, row, node in self._told:
                node.span = places.get((key, row))

    def fact(self, key: Key, row: Row, used: list[int] | None = None) -> ProofNode:
        """The proof of a fact that holds. A wide record shows only the columns `used`."""
        snapshot = self.search.snapshot
        goal = goal_cell(key[0], row)
        if (origin := snapshot.origin(key, row)) is not None:
            label = fact_label(self.rules, key, row, None if origin.writer else used)
            node = ProofNode(True, "told", goal, label=label)
            return self._stored(node, key, row, origin)
        if (key, row) not in self._derived:
            node = ProofNode(True, "earlier", goal, label=fact_label(self.rules, key, row))
            node.note = _FORGOTTEN
            self._derived[key, row] = node
            if key in self.rules.definitions and snapshot.is_exact:
                self.work.append(lambda: self._derive(node, key, row))
        return self._derived[key, row]

    def _stored(self, node: ProofNode, key: Key, row: Row, origin: Origin) -> ProofNode:
        if origin.writer is None:
            node.note = "told"
            for first, file, lines in self.present.fact_files:
                if first <= origin.age < first + len(lines):
                    node.span = FileLine(file, lines[origin.age - first])
            if node.span is None:
                self._told.append((key, row, node))
        else:
            self.credit(node, "written", origin.writer)
            node.note = f"written by {firing_words(origin.writer)}"
        if origin.removal is not None:
            remover = origin.removal.remover
            changes = remover.production.postconditions if remover else ()
            is_set = any(isinstance(each, Update) and each.key == key for each in changes)
            node.note += ", since changed" if is_set else ", since removed"
        return node if origin.writer is None else self._written.setdefault(origin.age, node)

    def credit(self, node: ProofNode, kind: str, firing: Firing) -> None:
        """Rest a step on a firing, and that on what it matched."""
        if firing.number not in self._premises:
            self._premises[firing.number] = []
            heappush(self._firings, (-firing.number, firing))
        node.kind, node.parts = kind, self._premises[firing.number]
        node.rule, node.span = firing.production.name, firing.production.span
        node.firing, node.bindings = firing.number, firing.bindings

    def _derive(self, node: ProofNode, key: Key, row: Row) -> None:
        if self.search.snapshot is self.present:
            self.present.focus(key, row)
        self._find_premises(node, key, row)
        self.present.focus(None)

    def _find_premises(self, node: ProofNode, key: Key, row: Row) -> None:
        search = self.search
        stamp = search.snapshot.stamp(key, row)
        admits = None
        if stamp is not None and (recursion := self.present.recursions.get(key)):

            def admits(premise: Key, cells: Row) -> bool:
                """Premises of a lower rank, so that the proof cannot come round to itself."""
                earlier = search.snapshot.stamp(premise, cells) if premise in recursion else None
                return earlier is None or earlier.rank < stamp.rank

        for rule in (stamp.definition,) if stamp else self.rules.definitions[key]:
            if (found := self._derivations.find(rule, row, admits)) is not None:
                wording = self.wording(rule.conditions)
                node.parts = self.premises(rule.conditions, found, wording, admits)
                node.kind = node.note = "definition"
                node.rule, node.span, node.bindings = indicator(key), rule.span, found
                return

    def premises(
        self, conditions: Conditions, bindings: Bindings, wording: Phrasing, admits: Admits = None
    ) -> list[ProofNode]:
        """The proofs of conditions that hold under the bindings, in their written order."""
        return [
            part for each in conditions for part in self._premise(each, bindings, wording, admits)
        ]

    def _premise(
        self, condition: Condition, bindings: Bindings, wording: Phrasing, admits: Admits
    ) -> list[ProofNode]:
        if isinstance(condition, Match):
            row = tuple([substitute(arg, bindings) for arg in condition.args])
            used = wording.used_columns(condition) if condition.key in self.rules.records else None
            return [self.fact(condition.key, row, used)]
        pattern = as_goal([condition])
        node = ProofNode(True, "builtin", substitute(pattern, bindings), span=condition.span)
        is_exact = self.search.snapshot.is_exact
        match condition:
            case Lookup(position=position):
                return [
                    table_step(self.rules, node.goal, True, position and bindings.get(position))
                ]
            case Not(conditions=[Lookup(goal=goal)]):
                node.kind, node.label = "absent", wording.conditions([condition], bindings)
                node.parts = [table_step(self.rules, substitute(goal, bindings), holds=False)]
            case Compare() | Unify() | Evaluate() | Member():
                node.kind = "test"
                node.label, node.note = wording.test(pattern, bindings, "holds")
            case Not(conditions=[Compare() | Unify() | Member()]):
                node.kind = "absent"
                node.label, node.note = wording.test(args_of(pattern)[0], bindings, "negated")
            case Not():
                node.kind, node.label = "absent", wording.conditions([condition], bindings)
                if is_exact:
                    node.note = self.mismatches.of_conditions(condition.conditions, bindings)
                self._note_absence(node, condition, bindings)
            case Aggregate() if is_exact:
                return [self.aggregate(condition, bindings, wording, holds=True)]
            case Call() if is_exact:
                return self.prolog.prove(node.goal) or [node]
            case Or() | Aggregate() | Call():
                for branch in condition.branches if is_exact and isinstance(condition, Or) else ():
                    for found in self.search.matches(branch, bindings, admits):
                        return self.premises(branch, found, wording, admits)
                node.kind, node.note = "earlier", _FORGOTTEN
                node.label = wording.conditions([condition], bindings)
        return [node]

    def _note_absence(self, node: ProofNode, negation: Not, bindings: Bindings) -> None:
        match negation.conditions:
            case [Match(key=key, args=args)] if key in self.rules.definitions:
                snapshot = self.search.snapshot
                if snapshot.is_exact and not snapshot.has_changed(key):
                    row = tuple([substitute(arg, bindings) for arg in args])
                    self.absences.append((node, key, row))

    def aggregate(
        self, aggregate: Aggregate, bindings: Bindings, wording: Phrasing, *, holds: bool
    ) -> ProofNode:
        result, rows = self.search.aggregate(aggregate, bindings)
        inner = aggregate.conditions
        if rows:
            notes = [rows_note(len(rows))]
        else:
            notes = [f"no {wording.conditions(inner, bindings)}"]
            notes.append(self.mismatches.of_conditions(inner, bindings))
        if result is not None and not holds:
            notes.append(mismatch([(result, substitute(aggregate.result, bindings))]))
        return ProofNode(
            holds,
            "aggregate",
            substitute(as_goal([aggregate]), bindings),
            [joined(self.premises(inner, row, wording)) for row in rows[:ROWS_KEPT]],
            "; ".join(filter(None, notes)),
            aggregate.span,
            wording.aggregate(aggregate, bindings, result, holds),
        )
