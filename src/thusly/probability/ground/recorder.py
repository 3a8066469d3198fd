"""The recorder: the ground program as it is being written, and the goals that it is written for."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from thusly.core.cells import Cell, Row, Struct, freeze, thaw
from thusly.core.source import Span
from thusly.core.terms import (
    Compound,
    Key,
    Pattern,
    Term,
    TermOrPattern,
    Var,
    Variable,
    instantiate,
    make_term,
    map_leaves,
)
from thusly.core.writer import write_term
from thusly.probability.ground.program import TRUE, GroundProgram
from thusly.probability.ground.rewriting import Instances, Rewriting
from thusly.store import Store

Variant = tuple[Cell, ...]
"""A goal's name and arguments, with its variables numbered, so that variants are equal."""

ChanceOrigin = Span | tuple[Key, Row]
"""Where a goal was asked, or the `query` or `evidence` fact that states it."""


class GroundingTask(NamedTuple):
    """A rewritten goal to solve. `found` gets the bodies that derive each instance of `shown`."""

    goal: Term
    literals: Term
    shown: Term
    instance: Variant | None
    """The only one, if `shown` has no variables."""
    origin: ChanceOrigin
    found: dict[Variant, list[tuple[int, ...]]]


def variant(term: TermOrPattern) -> Variant:
    if type(term) is not tuple:
        return (freeze(term),)
    parts = []
    for part in term:
        while type(part) is Var and part.ref is not None:
            part = part.ref
        if type(part) is tuple or type(part) is Var:
            return _general_variant(term)
        parts.append(part)
    return tuple(parts)


def _general_variant(term: Compound) -> Variant:
    names: dict[Var, Variable] = {}

    def leaf(part: Term) -> Pattern:
        if type(part) is not Var:
            return part
        return names.setdefault(part, Variable(f"_{len(names) + 1}"))

    frozen = freeze(map_leaves(term, leaf))
    assert type(frozen) is Struct
    return (frozen.functor, *frozen.args)


def term_of(goal: Variant) -> str | Compound:
    return make_term(str(goal[0]), [*map(thaw, goal[1:])])


class Recorder:
    """The state of one grounding. Built-ins find it in the machine's globals, under this class.

    An atom belongs to one call and one answer. Two calls may give the same answer for
    different reasons, where a rule tests whether its arguments are bound.
    """

    def __init__(self, rewriting: Rewriting, store: Store) -> None:
        start = rewriting.start
        self.rewriting = rewriting
        self.store = store
        self.program = GroundProgram(self._name, start.size, list(start.choices))
        self.calls: dict[Variant, int] = {}
        self.answers: list[dict[Variant, int]] = []
        self.aggregated: dict[int, tuple[Span | None, list[tuple[Term, int]]]] = {}
        self.has_uncertain_lists = False
        """Whether a `findall` or its kin has gathered solutions that depend on chances."""
        self.certain = {TRUE}
        self.chosen: dict[Any, int] = {}
        self.listed: set[object] = set()
        self.labels: dict[int, Variant] = {}
        self.tasks: Sequence[GroundingTask] = ()
        self.task: GroundingTask | None = None
        self.asked: dict[str, tuple[Variant, list[tuple[int, ...]]]] = {}
        """The answer that each query's text stands for, and the bodies that derive it."""
        self.open: set[Variant] = set()
        """The recursive `findall` goals under way."""
        self.reasons: dict[tuple[Hashable, tuple[int, ...]], tuple[Cell, Cell]] = {}
        """When explaining, the answer and the whole support of each atom's or task's bodies."""

    def body(self, literals: Any) -> tuple[int, ...]:
        """The literals in a term, less those that hold in every world."""
        while type(literals) is Var:
            literals = literals.ref
        if type(literals) is int:
            return () if literals in self.certain else (literals,)
        found = []
        stack = [literals]
        while stack:
            part = stack.pop()
            while type(part) is Var:
                part = part.ref
            if type(part) is tuple:
                stack += part[:0:-1] if part[0] == "&" else part[:1:-1]
            elif part not in self.certain:
                found.append(part)
        return tuple(found)

    def define(self, bodies: Iterable[tuple[int, ...]], label: Variant | None = None) -> int:
        """A literal that holds when one of the bodies does."""
        distinct = dict.fromkeys(bodies)
        if () in distinct:
            return TRUE
        if len(distinct) == 1 and len(only := next(iter(distinct))) == 1:
            return only[0]
        if not distinct:
            return -TRUE
        atom = self.program.add_atom()
        self.program.rules[atom] = distinct
        if label is not None:
            self.labels[atom] = label
        return atom

    def atom(self, call: int, answer: Variant) -> int:
        answers = self.answers[call]
        atom = answers.get(answer)
        if atom is None:
            atom = answers[answer] = self.program.add_atom()
        return atom

    def ground_choice(self, number: int) -> int:
        """The first node of the one choice that a chance without variables has."""
        instances = self.rewriting.instances[number]
        key = (instances, ("values",))
        if key not in self.chosen:
            assert instances.weights is not None
            named = len(instances.chance.choices)
            self.chosen[key] = self.program.add_choice(instances.weights, named)
        return self.chosen[key]

    def note_reason(self, of: Hashable, body: tuple[int, ...], answer: Variant, why: Term) -> None:
        if self.rewriting.scheme.explaining and (of, body) not in self.reasons:
            self.reasons[of, body] = freeze(term_of(answer)), variant(("why", why))[1]

    def chosen_heads(self) -> Iterator[tuple[int, Variant, bool]]:
        """Each node of a choice so far, what it stands for, and whether that is a selection."""
        for node, head in self.rewriting.heads.items():
            yield node, variant(head), False
        for (source, values), first in list(self.chosen.items()):
            if isinstance(source, Instances):
                bindings: dict[Variable, Term] = dict(
                    zip(source.variables, map(thaw, values[1:]), strict=True)
                )
                for node, (_, head) in enumerate(source.chance.choices, first):
                    yield node, variant(instantiate(head, bindings)), False
            else:
                for node, each in enumerate(values[2:], first):
                    yield node, ("selected", values[1], each), True

    def _name(self, node: int) -> str | None:
        """Names are wanted only for messages and listings, so they are worked out then."""
        if TRUE not in self.labels:
            self.labels[TRUE] = ("true",)
            self.labels |= {node: head for node, head, _ in self.chosen_heads()}
            for goal, call in self.calls.items():
                for answer, atom in self.answers[call].items():
                    self.labels[atom] = variant(thaw(goal[2])) if goal[0] == "?" else answer
        label = self.labels.get(node)
        return None if label is None else write_term(term_of(label), quoted=True, priority=999)
