"""Recording the SLD tree of a goal (Apt and van Emden, 1982) as the machine searches it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, cast

from thusly.core.budget import Budget
from thusly.core.errors import Error, Halted, LimitError
from thusly.core.terms import Key, Pattern, Term, Var, args_of, deref, key_of, variables
from thusly.core.writer import write_term
from thusly.prolog import Machine
from thusly.prolog.copying import copy_term
from thusly.prolog.frames import ChoicePoint, Frame
from thusly.prolog.observation import (
    Branch,
    ClauseBindings,
    GoalContext,
    Observer,
    SelectedGoal,
    end_condition,
    leave_failed,
    take_branch,
    try_clause,
    visit,
)
from thusly.prolog.unification import bindings_to_unify
from thusly.results.resolution_tree import NodeOutcome, ResolutionNode, ResolutionTree
from thusly.syntax.analysis.meta_predicates import NEGATIONS
from thusly.syntax.model import Clause

_GOALS_SHOWN = 8
_PARTS_SHOWN = 40
_CLAUSES_LISTED = 20


class _Full(LimitError):
    """The tree has as many nodes as it may."""


@dataclass(slots=True)
class _Selected:
    """A goal's node, how many clauses were entered on the way, and the goal as it then was.

    `variables` are all that the node shows, as a constraint can bind one that is not in the goal.
    """

    node: int
    level: int
    variables: list[Var]
    sketch: Term


def resolution_tree(
    machine: Machine,
    goal: Pattern,
    terms: ClauseBindings,
    shown: Sequence[str],
    text: str,
    budget: Budget,
    answers: int | None,
    most_nodes: int,
) -> ResolutionTree:
    """The tree up to so many `answers`, each of which gives the values of the `shown` variables."""
    recorder, tree = _TreeRecorder(machine, budget, most_nodes), ResolutionTree(text, ())
    values = {name.name: term for name, term in terms.items() if name.name in shown}
    root = GoalContext(None, terms)

    def start(then: Frame) -> Frame:
        return recorder.goals((lambda frame: recorder.succeed(values, then), then), goal, root)

    try:
        for _ in islice(recorder.run(start, None), answers):
            pass
    except _Full:
        tree = replace(tree, status="limit", message=f"Stopped at {most_nodes:,} nodes.")
    except LimitError as error:
        tree = replace(tree, status="limit", message=f"Cut short: {error.message}.")
    except Error as error:
        recorder.mark_error("halts" if isinstance(error, Halted) else "throws an error")
        tree = replace(tree, status="error", message=f"Stopped: {error.message}.")
    nodes = recorder.finish(is_cut_short=tree.status == "limit")
    if tree.status == "complete" and any(node.outcome == "open" for node in nodes):
        tree = replace(tree, status="limit", message="Stopped at the last answer asked for.")
    return replace(tree, nodes=nodes)


class _TreeRecorder(Observer):
    """Makes a node each time a goal is selected. `_edge` is the step that led up to it."""

    watches_failure = opens_negation = opens_catch = True

    def __init__(self, machine: Machine, budget: Budget, most_nodes: int) -> None:
        super().__init__(machine, budget)
        self._most_nodes = most_nodes
        self._nodes: list[ResolutionNode] = []
        self._edge = ResolutionNode(0, None)
        self._level = self._latest = 0
        self._names: dict[Var, str] = {}
        self._unnamed = 0
        self._choices: list[ChoicePoint] = []
        self._numbers: dict[Key, dict[int, int]] = {}

    def opens(self, key: Key) -> bool:
        machine = self.machine
        return key not in machine.database.tabled and key not in machine.code.rules.definitions

    def selected(self, call: SelectedGoal) -> None:
        first = (visit, call.then, self, call.pattern, call.context)
        goals = [*islice(self._resolvent(first), _GOALS_SHOWN + 1)]
        texts = [mark + self._text(goal) for mark, goal in goals[:_GOALS_SHOWN]]
        is_tabled = self.machine.is_users(key_of(call.goal)) and not self.opens(key_of(call.goal))
        pending = self._pending([goal for _, goal in goals])
        node = self._add(
            goals=(*texts, *["…"] * (len(goals) > _GOALS_SHOWN)),
            constraints=self._constraints(pending),
            note="woken" if call.context.woken else "tabled" if is_tabled else "",
        )
        sketch = _abridged(call.goal, Var)
        shown = [call.goal, *(goal for _, goal in goals), *pending[: _GOALS_SHOWN + 1]]
        watched = variables(("", *map(_abridged, shown)))
        call.note = _Selected(node, self._level, watched, copy_term(sketch))

    def entered(self, call: SelectedGoal, clause: Clause, environment: ClauseBindings) -> int:
        level: int = call.note.level + 1
        self._name(environment, level)
        self._leave(call, self._by_clause(call, clause))
        self._level = level
        return level

    def took(self, call: SelectedGoal, branch: Branch) -> Any:
        if branch == "recovery":
            self.mark_error("throws")
        self._leave(call, ResolutionNode(0, call.note.node, step=branch))
        return call.context.parent

    def exited(self, call: SelectedGoal) -> None:
        self._leave(call, ResolutionNode(0, call.note.node, step="call"))

    def cutting(self, call: SelectedGoal, choices: Sequence[ChoicePoint]) -> None:
        self._add_untried(choices, "pruned", call.note.node)
        if call.pattern == "!":
            self._leave(call, ResolutionNode(0, call.note.node, step="cut"))

    def succeed(self, values: dict[str, Term], then: Frame) -> Frame:
        answer = {name: self._text(term, 699) for name, term in values.items()}
        answer = {name: text for name, text in answer.items() if text != name}
        pending = self._pending([*values.values()])
        self._add(outcome="success", answer=answer, constraints=self._constraints(pending))
        return then

    def mark_error(self, note: str) -> None:
        if self._nodes:
            latest = self._nodes[self._latest]
            self._nodes[self._latest] = replace(latest, outcome="error", note=note)

    def finish(self, is_cut_short: bool) -> tuple[ResolutionNode, ...]:
        if is_cut_short and self._nodes:
            self._nodes.append(replace(self._edge, id=len(self._nodes), outcome="open"))
        self._add_untried(self._choices, "open", None)
        parents = {node.parent for node in self._nodes}
        return tuple(
            replace(node, outcome="failure")
            if node.outcome == "resolved" and node.id not in parents
            else node
            for node in self._nodes
        )

    def _add(self, **fields: Any) -> int:
        self._choices = self.machine.choices
        if len(self._nodes) >= self._most_nodes:
            raise _Full("the tree is full")
        self._latest = len(self._nodes)
        self._nodes.append(replace(self._edge, id=self._latest, **fields))
        self._edge = ResolutionNode(0, self._latest)
        return self._latest

    def _leave(self, call: SelectedGoal, edge: ResolutionNode) -> None:
        bound = [each for each in call.note.variables if each.ref is not None]
        bindings = {
            self._names[each]: self._text(each, 699) for each in bound if each in self._names
        }
        self._edge, self._level = replace(edge, bindings=bindings), call.note.level

    def _by_clause(self, call: SelectedGoal, clause: Clause) -> ResolutionNode:
        key, span = key_of(call.goal), clause.span
        if key not in self._numbers:
            written = self.machine.code.rules.clauses.get(key, ())
            self._numbers[key] = {id(each): number for number, each in enumerate(written, 1)}
        number = self._numbers[key].get(id(clause))
        step = "fact" if number is None and clause.body == "true" else "clause"
        file, line = (span.file, span.line) if span else (None, None)
        head = self._written(_abridged(cast(Term, clause.head)), 999)
        return ResolutionNode(
            0, call.note.node, step=step, clause=number, head=head, file=file, line=line
        )

    def _add_untried(
        self, choices: Sequence[ChoicePoint], outcome: NodeOutcome, cut_by: int | None
    ) -> None:
        for at in reversed(range(len(choices))):
            for edge in self._untried(choices, at):
                self._nodes.append(
                    replace(edge, id=len(self._nodes), outcome=outcome, cut_by=cut_by)
                )

    def _untried(self, choices: Sequence[ChoicePoint], at: int) -> list[ResolutionNode]:
        """The branches that a choice point stands for."""
        _, frame, state = choices[at]
        if frame[0] is take_branch:
            return [ResolutionNode(0, frame[3].note.node, step=frame[4])]
        if frame[0] is leave_failed and frame[3].is_solved:
            # It stays only while the goal has choices of its own.
            return [ResolutionNode(0, frame[3].note.node, step="call", note="any other solutions")]
        if frame[0] is not try_clause:
            return []
        _, _, _, call, predicate, _, candidates = frame
        wanted = ("", *args_of(call.note.sketch))
        matching = (
            self._by_clause(call, predicate.clause_of(entry))
            for entry in chain([state], candidates)
            if bindings_to_unify(wanted, ("", *entry.args)) is not None
        )
        edges = [*islice(matching, _CLAUSES_LISTED + 1)]
        if len(edges) > _CLAUSES_LISTED:
            edges[-1] = replace(edges[-1], note="and any later ones")
        return edges

    def _resolvent(self, frame: Frame | None) -> Iterator[tuple[str, Term]]:
        """The goals that are left to solve. The first after a condition has an arrow before it."""
        mark = ""
        while frame is not None:
            if frame[0] is end_condition and key_of(frame[3].pattern) in NEGATIONS:
                yield "-> ", "fail"
                return
            if frame[0] is end_condition and key_of(frame[3].pattern)[1] == 2:
                mark = "-> "
            patterns, context = ([frame[3]], frame[4]) if frame[0] is visit else ([], None)
            while patterns and context:
                pattern = deref(patterns.pop())
                if key_of(pattern) == (",", 2):
                    patterns += args_of(pattern)[::-1]
                elif mark or pattern != "true":
                    goal = _as_written(context.term(pattern))
                    self._name(context.environment or {}, context.parent)
                    yield mark, goal
                    mark = ""
            frame = frame[1]

    def _name(self, environment: ClauseBindings, level: int | None) -> None:
        """A clause's variables are renamed apart by the number of clauses entered so far."""
        for name, term in environment.items():
            if type(term) is Var and term not in self._names and not name.anonymous:
                self._names[term] = name.name if level is None else f"{name.name}_{level}"

    def _pending(self, terms: list[Term]) -> Sequence[Term]:
        return self.machine.pending(("", *terms))

    def _constraints(self, pending: Sequence[Term]) -> tuple[str, ...]:
        texts = [self._text(goal) for goal in pending[:_GOALS_SHOWN]]
        return (*texts, *["…"] * (len(pending) > _GOALS_SHOWN))

    def _text(self, term: Term, priority: int = 999) -> str:
        term = _abridged(term)
        for variable in variables(term):
            if variable not in self._names:
                self._unnamed += 1
                self._names[variable] = f"_{self._unnamed}"
        return self._written(term, priority)

    def _written(self, term: Term, priority: int) -> str:
        operators = self.machine.operators
        return write_term(
            term,
            quoted=True,
            spacing=True,
            operators=operators,
            priority=priority,
            names=self._names,
        )


def _as_written(goal: Term) -> Term:
    """A goal that a condition was translated to, without the machine's private names."""
    if key_of(goal) == ("$if_told", 1):
        goal = deref(args_of(goal)[0])
    return ("aggregate", *args_of(goal)) if key_of(goal) == ("$aggregate", 3) else goal


def _abridged(term: Term, rest: Any = lambda: "...") -> Term:
    """The first parts of a term, with `rest()` for the others. A huge term then costs no more."""

    def part(term: Term, room: int) -> tuple[Term, int]:
        term = deref(term)
        if type(term) is not tuple:
            return term, room
        if room <= 0:
            return rest(), room
        args, room = [], room - 1
        for at in range(1, len(term)):
            # Each argument leaves some room for those after it.
            share = room if at == len(term) - 1 else room * 2 // 3
            arg, left = part(term[at], share)
            args.append(arg)
            room -= share - left
        return (term[0], *args), room

    return part(term, _PARTS_SHOWN)[0]
