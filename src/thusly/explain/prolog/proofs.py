"""Proof trees of Prolog goals, from the steps that a `Recording` of the resolution kept."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from thusly.core.cells import Cell, Struct, key_of_cell, thaw
from thusly.core.errors import Error, LimitError
from thusly.core.terms import (
    Boxed,
    Key,
    Pattern,
    Variable,
    indicator,
    instantiate,
    key_of,
    variables,
)
from thusly.explain.decisions import is_table_goal, table_step
from thusly.explain.matching import is_ground, known_columns
from thusly.explain.nodes import Bindings, ProofNode, arguments_of, joined
from thusly.explain.phrasing import ROWS_KEPT, Phrasing, Verdict, fact_label, is_test, rows_note
from thusly.explain.prolog.frozen import Freezer, Given, Solved
from thusly.explain.prolog.recording import COLLECTORS, INSTANTIATION_TESTS, Recording
from thusly.explain.why_not.lookalikes import WORDS, goal_mismatch
from thusly.prolog.machine import Machine
from thusly.prolog.observation import ClauseBindings, SelectedGoal
from thusly.results.proof_terms import spell
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.explain.why.provenance import Prover

_CONSTRAINTS_SHOWN = 4


class _Assuming(Recording):
    """Takes tabled goals on trust, which `ClauseProver` then has to justify."""

    def selected(self, call: SelectedGoal) -> bool | None:
        super().selected(call)
        key, rules = key_of(call.goal), self.machine.code.rules
        # A derivation does not show that a value is the best.
        is_tabled = key in rules.tabled and key not in rules.modes
        return True if is_tabled and not variables(call.goal) else None


class ClauseProver:
    """Proves goals that Prolog solves, by running them again on a copy of the machine."""

    def __init__(self, prover: Prover) -> None:
        self.prover = prover
        self.rules = prover.rules
        self.budget = prover.present.budget
        self.wording = Phrasing(self.rules)
        self._asserted: dict[tuple[Machine, int, Key], bool] = {}
        self._snapshot: object = None
        self._tabled: dict[Cell, ProofNode] = {}
        self._justified: dict[Cell, list[Solved]] = {}
        self._reordered: dict[Clause, Clause | None] = {}

    def has_clauses(self, machine: Machine, key: Key) -> bool:
        """Whether the user's program, or its `assert`, gave the predicate Prolog clauses."""
        if key in self.rules.clauses or key in self.rules.definitions or not machine.version:
            return key in self.rules.clauses
        if (machine, machine.version, key) not in self._asserted:
            clauses = machine.clauses(key)
            is_rule = any(each.body != "true" or variables(each.head) for each in clauses)
            self._asserted[machine, machine.version, key] = is_rule
        return self._asserted[machine, machine.version, key]

    def opens(self, machine: Machine, key: Key) -> bool:
        if key[1] and key[0] in self.rules.tables:
            return False
        return key not in self.rules.tabled and self.has_clauses(machine, key)

    def recording(self, kind: type[Recording] = Recording) -> Recording:
        return kind(self.prover.search.snapshot.sandbox, self.budget, self.opens)

    def prove(self, goal: Cell, given: Given | None = None) -> list[ProofNode] | None:
        """The proofs of the parts of a goal, or None if it cannot be made to succeed again."""
        return self.solution(thaw(goal), {}, given=given)

    def solution(
        self,
        goal: Pattern,
        environment: ClauseBindings,
        answer: Cell | None = None,
        number: int = 1,
        given: Given | None = None,
    ) -> list[ProofNode] | None:
        """As `prove` for the solution of this `number`, and None too if that is not `answer`."""
        resolution = self.recording()
        try:
            for _ in islice(resolution.solve(goal, environment, given), number - 1, None):
                if answer is not None:
                    # By hash, as comparing terms that share their parts can take exponential time.
                    [found] = Freezer().cells([instantiate(goal, environment)])
                    if hash(found) != hash(answer):
                        return None
                return self.adopt(Freezer(environment).steps(resolution.steps))
        except LimitError:
            raise
        except Error:
            pass  # Such as a goal that reads what another left behind in the same search.
        return None

    def adopt(self, steps: list[Solved]) -> list[ProofNode]:
        """The nodes of the steps that stand under no other."""
        nodes: list[ProofNode] = []
        roots: list[ProofNode] = []
        for step in steps:
            nodes.append(self._node(step))
            if not is_plumbing(step):
                siblings = roots if step.parent is None else nodes[step.parent].parts
                siblings.append(woken(nodes[-1], step))
        return roots

    def _node(self, step: Solved) -> ProofNode:
        goal, key = step.goal, key_of_cell(step.goal)
        if step.clause is not None:
            return self._by_clause(ProofNode(True, "clause", goal), step.clause, step.bindings)
        if step.negated:
            return self._absence(step)
        if is_table_goal(self.rules, goal):
            return table_step(self.rules, goal, holds=True)
        if key in INSTANTIATION_TESTS and step.snapshot is not None:
            return ProofNode(True, "builtin", step.snapshot)
        if is_test(key, self.rules):
            label, note = self.test_words(step, "holds")
            return ProofNode(True, "test", goal, note=note, label=label)
        machine = self.prover.search.snapshot.sandbox.machine()
        if self.has_clauses(machine, key):
            return self._opened_later(step)
        if machine.is_users(key) and is_ground(goal):
            return self._fact(key, step)
        node = ProofNode(True, "builtin", goal, note=goal_mismatch(goal), label=spell(step.named()))
        if key in COLLECTORS and step.can_repeat and step.snapshot is not None:
            self.prover.work.append(partial(self.collect, node, step.snapshot, step.given))
        elif key == ("catch", 3) and step.can_repeat:
            inner = arguments_of(goal)[0]
            self.prover.work.append(lambda: node.parts.extend(self.prove(inner) or ()))
        elif step.constrains:
            node.kind = node.note = "constraint"
        return node

    def _by_clause(self, node: ProofNode, clause: Clause, bindings: Bindings | None) -> ProofNode:
        key = key_of(clause.head)
        node.kind = node.note = "told" if clause.body == "true" else "clause"
        node.span, node.bindings = clause.span, bindings
        node.rule = None if clause.body == "true" else indicator(key)
        node.label = fact_label(self.rules, key, arguments_of(node.goal))
        return node

    def _fact(self, key: Key, step: Solved) -> ProofNode:
        row = arguments_of(step.goal)
        if key in self.rules.definitions or self.prover.search.snapshot.origin(key, row):
            return self.prover.fact(key, row)
        label = fact_label(self.rules, key, row)
        return ProofNode(True, "asserted", step.goal, note="asserted on the way", label=label)

    def _absence(self, step: Solved) -> ProofNode:
        goal = step.goal if step.snapshot is None else step.snapshot
        key = key_of_cell(goal)
        node = ProofNode(True, "absent", Struct("not", (goal,)))
        if is_test(key, self.rules) and step.snapshot is None:
            node.label, node.note = self.test_words(step, "negated")
        else:
            node.label = f"not {self.goal_words(step.named() if step.snapshot is None else goal)}"
            node.note = under(step.given) or goal_mismatch(goal) or self._mismatch(key, goal)
        return node

    def _mismatch(self, key: Key, goal: Cell) -> str:
        if key in self.rules.definitions:
            # Reading these takes the whole closure, which only a typed value is worth.
            if not any(type(cell) is Boxed or cell in WORDS for cell in arguments_of(goal)):
                return ""
        elif key in self.rules.clauses or not self.prover.present.store.relations.get(key):
            return ""
        args = [thaw(cell) for cell in arguments_of(goal)]
        return self.prover.mismatches.of_fact(key, *known_columns(args, {}))

    def goal_words(self, goal: Cell) -> str:
        return fact_label(self.rules, key_of_cell(goal), arguments_of(goal)) or spell(goal, 900)

    def test_words(self, step: Solved, verdict: Verdict) -> tuple[str, str]:
        if type(step.pattern) is tuple:
            return self.wording.test(step.pattern, step.values, verdict)
        return self.wording.test((key_of_cell(step.goal)[0], *arguments_of(step.goal)), {}, verdict)

    def collect(self, node: ProofNode, collector: Cell, given: Given | None) -> None:
        """Rest a `findall` or its kin on the proof of each row."""
        goal = collected(collector)
        resolution, count = self.recording(), 0
        environment: ClauseBindings = {}
        for count, _ in enumerate(resolution.solve(thaw(goal), environment, given), 1):
            if count <= ROWS_KEPT:
                node.parts.append(joined(self.adopt(Freezer().steps(resolution.steps))))
        node.kind, node.note = "aggregate", rows_note(count)

    def _opened_later(self, step: Solved) -> ProofNode:
        """A goal with clauses that the machine solved: a tabled one, or any beside a failure."""
        if self._snapshot is not self.prover.search.snapshot:
            self._snapshot, self._tabled, self._justified = self.prover.search.snapshot, {}, {}
        if step.goal not in self._tabled:
            # It stays so if it cannot be run again: a cut may have relied on an unbound argument.
            node = ProofNode(True, "unfollowed", step.goal, note="not followed further")
            self._tabled[step.goal] = node
            if step.can_repeat:
                self.prover.work.append(partial(self._open, node))
        return self._tabled[step.goal]

    def _open(self, node: ProofNode) -> None:
        if key_of_cell(node.goal) not in self.rules.tabled:
            proofs = self.prove(node.goal)
        else:
            self._justify(node.goal)
            proofs = self.adopt(self._justified.get(node.goal, []))
        for proof in proofs or ():
            node.become(proof)

    def _justify(self, goal: Cell) -> None:
        """Find a derivation of a tabled answer that rests only on answers justified before it."""
        justified = self._justified
        waiting: dict[Cell, list[tuple[set[Cell], list[Solved]]]] = {goal: []}
        queue = deque([goal])
        while queue and goal not in justified:
            answer = queue.popleft()
            for steps in () if answer in justified else self._derivations(answer):
                lacking = {
                    step.goal
                    for step in steps[1:]
                    if not step.negated and key_of_cell(step.goal) in self.rules.tabled
                    if step.goal not in justified
                    if key_of_cell(step.goal) in self.rules.clauses
                }
                for step in steps[1:]:
                    if step.goal in lacking:
                        if step.goal not in waiting:
                            queue.append(step.goal)
                        waiting.setdefault(step.goal, []).append((lacking, steps))
                ready = [] if lacking else [(answer, steps)]
                for settled, derivation in ready:
                    if justified.setdefault(settled, derivation) is derivation:
                        for others, blocked in waiting.get(settled, ()):
                            others.discard(settled)
                            ready += [] if others else [(blocked[0].goal, blocked)]
                if answer in justified:
                    break

    def _derivations(self, answer: Cell) -> Iterator[list[Solved]]:
        machine = self.prover.search.snapshot.sandbox.machine()
        for clause in machine.clauses(key_of_cell(answer)):
            reordered = self._facts_first(machine, clause)
            resolution = self.recording(_Assuming if reordered else Recording)
            for _ in resolution.solve_by(answer, reordered or clause):
                steps = Freezer().steps(resolution.steps)
                if reordered:
                    written = [id(goal) for goal in _conjuncts(clause.body)]
                    steps[1:] = sorted(steps[1:], key=lambda step: written.index(id(step.pattern)))
                yield [steps[0]._replace(goal=answer), *steps[1:]]
            if resolution.has_cut:
                return

    def _facts_first(self, machine: Machine, clause: Clause) -> Clause | None:
        """A clause that only joins facts and tables, with the facts first; None for any other.

        Left recursion would otherwise go through the whole table for each step of a chain.
        """
        if clause not in self._reordered:
            goals = _conjuncts(clause.body)
            tabled = [
                goal
                for goal in goals
                if key_of(goal) in self.rules.tabled & self.rules.clauses.keys()
            ]
            facts = [
                goal
                for goal in goals
                if machine.is_users(key_of(goal)) and not self.has_clauses(machine, key_of(goal))
            ]
            self._reordered[clause] = None
            if tabled and len(tabled) + len(facts) == len(goals):
                body = tabled.pop()
                for goal in reversed(facts + tabled):
                    body = (",", goal, body)
                self._reordered[clause] = replace(clause, body=body)
        return self._reordered[clause]


def collected(collector: Cell) -> Cell:
    """The goal whose answers a `findall` or its kin gathers."""
    goal = arguments_of(collector)[1]
    while key_of_cell(goal) == ("^", 2):
        goal = arguments_of(goal)[1]
    return goal


def under(given: Given | None, words: str = "given") -> str:
    """A note of the constraints that a goal was called under, if there were any."""
    goals = [spell(goal) for _, goal in given.constraints] if given else []
    if len(goals) > _CONSTRAINTS_SHOWN:
        goals[_CONSTRAINTS_SHOWN:] = [f"and {len(goals) - _CONSTRAINTS_SHOWN:,} more"]
    return f"{words} {', '.join(goals)}" if goals else ""


def woken(node: ProofNode, step: Solved) -> ProofNode:
    """The node of a step, under one that says so if the step is a delayed goal."""
    if not step.is_woken:
        return node
    return ProofNode(node.holds, "woken", node.goal, [node], label="a delayed goal is woken")


def is_plumbing(step: Solved) -> bool:
    """Whether the step is a `=` that the user never wrote, as a grammar rule is full of."""
    if step.negated or type(step.pattern) is not tuple or key_of(step.pattern) != ("=", 2):
        return False
    return type(step.pattern[1]) is Variable and step.pattern[1].anonymous


def _conjuncts(body: Pattern) -> list[Pattern]:
    goals = []
    while type(body) is tuple and key_of(body) == (",", 2):
        goals.append(body[1])
        body = body[2]
    return [*goals, body]
