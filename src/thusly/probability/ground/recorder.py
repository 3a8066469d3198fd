"""The built-ins through which a rewritten program writes its ground program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import fsum
from typing import Any, NamedTuple

from thusly.core.cells import Cell, Row, Struct, freeze, thaw
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import (
    NIL,
    Key,
    Term,
    Var,
    Variable,
    deref,
    instantiate,
    key_of,
    make_list,
    make_term,
    map_leaves,
    split_list,
    variables,
)
from thusly.core.thrown import instantiation_error, type_error
from thusly.core.writer import write_term
from thusly.probability.ground.aggregates import outcomes
from thusly.probability.ground.bodies import Body, support
from thusly.probability.ground.call_graph import applied
from thusly.probability.ground.program import TRUE, GroundProgram
from thusly.probability.ground.rewriting import Instances, Rewriting
from thusly.probability.ground.weights import number, weights_of
from thusly.prolog.protocol import Context, Registry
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


BUILTINS = Registry()
_COMPOUND_OR_OPEN = frozenset((Struct, Variable))
_REFUSAL_HINT = (
    "Negation, `forall` and `aggregate_all` with count, sum, min, max, bag or set work on chances."
)


def variant(term: Term) -> Variant:
    if type(term) is not tuple:
        return (term,)
    parts = []
    for part in term:
        while type(part) is Var and part.ref is not None:
            part = part.ref
        if type(part) is tuple or type(part) is Var:
            return _general_variant(term)
        parts.append(part)
    return tuple(parts)


def _general_variant(term: Term) -> Variant:
    names: dict[Var, Variable] = {}

    def leaf(part: Term) -> Term:
        if type(part) is not Var:
            return part
        return names.setdefault(part, Variable(f"_{len(names) + 1}"))

    frozen: Struct = freeze(map_leaves(term, leaf))
    return (frozen.functor, *frozen.args)


def term_of(goal: Variant) -> Term:
    return make_term(goal[0], [*map(thaw, goal[1:])])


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
        self.certain = {TRUE}
        self.chosen: dict[Any, int] = {}
        self.listed: set[object] = set()
        self.labels: dict[int, Variant] = {}
        self.tasks: Sequence[GroundingTask] = ()
        self.task: GroundingTask | None = None

    def body(self, literals: Term) -> tuple[int, ...]:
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
                stack += part[:0:-1]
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

    def _name(self, node: int) -> str | None:
        """Names are wanted only for messages and listings, so they are worked out then."""
        if TRUE not in self.labels:
            self.labels[TRUE] = ("true",)
            self.labels |= {n: variant(head) for n, head in self.rewriting.heads.items()}
            for goal, call in self.calls.items():
                for answer, atom in self.answers[call].items():
                    self.labels[atom] = variant(thaw(goal[2])) if goal[0] == "?" else answer
            for (source, values), first in self.chosen.items():
                if isinstance(source, Instances):
                    bindings = dict(zip(source.variables, map(thaw, values[1:]), strict=True))
                    heads = [instantiate(head, bindings) for _, head in source.chance.choices]
                else:
                    heads = [term_of(("selected", values[1], each)) for each in values[2:]]
                self.labels |= {n: variant(head) for n, head in enumerate(heads, first)}
        label = self.labels.get(node)
        return None if label is None else write_term(term_of(label), quoted=True, priority=999)


@BUILTINS.deterministic("$task")
def _task(m: Context, number: int, goal: Term) -> bool:
    recorder: Recorder = m.globals[Recorder]
    recorder.task = recorder.tasks[number]
    return m.unify(goal, recorder.task.goal)


@BUILTINS.deterministic("$found")
def _found(m: Context) -> bool:
    """Note a solution of the task, and fail into its next."""
    recorder: Recorder = m.globals[Recorder]
    assert recorder.task is not None
    _, literals, shown, instance, _, found = recorder.task
    found.setdefault(instance or variant(shown), []).append(recorder.body(literals))
    return False


@BUILTINS.deterministic("$conform")
def _conform(m: Context, record: Term, derived: Term, head: Term) -> bool:
    """Fit a derived row to its record. Rows with one key may hold in different worlds."""
    return m.unify(head, term_of(("row", *record[1].conform(variant(derived)[1:]))))


@BUILTINS.deterministic("$enter")
def _enter(m: Context, goal: Term, call: Term) -> bool:
    recorder: Recorder = m.globals[Recorder]
    found = recorder.calls.setdefault(variant(goal), len(recorder.answers))
    if found == len(recorder.answers):
        recorder.answers.append({})
    return m.unify(call, found)


@BUILTINS.deterministic("$derive")
def _derive(m: Context, place: Term, call: int, answer: Term, literals: Term, found: Term) -> bool:
    recorder: Recorder = m.globals[Recorder]
    key = variant(answer)
    if call in recorder.aggregated and key not in recorder.answers[call]:
        raise _refusal("recursion through an aggregate", recorder.aggregated[call][0])
    atom = recorder.atom(call, key)
    body = recorder.body(literals)
    recorder.program.rules[atom].setdefault(body, place[1].span)
    if not body:
        recorder.certain.add(atom)
    return m.unify(found, atom)


@BUILTINS.nondeterministic("$test")
def _test(m: Context, place: Term, call: int, outcome: Term, literal: Term) -> list[Sequence[Term]]:
    """The ways in which the call may turn out, `true` and `false`, each with its literal."""
    recorder: Recorder = m.globals[Recorder]
    if place[1].settled and not recorder.answers[call]:
        return [(None, None, "false", TRUE)]
    atom = recorder.atom(call, ("true",))
    if atom in recorder.certain:
        return [(None, None, "true", TRUE)]
    if outcome == "false":
        return [(None, None, None, -atom)]
    return [(None, None, "true", atom), (None, None, "false", -atom)]


@BUILTINS.deterministic("$choose")
def _choose(m: Context, source: Term, place: int, values: Term, literal: Term) -> bool:
    recorder: Recorder = m.globals[Recorder]
    key = (source[1], variant(values))
    first = recorder.chosen.get(key)
    if first is None:
        instances: Instances = source[1]
        weights = instances.weights
        if weights is None or not _COMPOUND_OR_OPEN.isdisjoint(map(type, key[1])):
            weights = _instance_weights(m, instances, values[1:] if instances.variables else ())
        named = len(instances.chance.choices)
        first = recorder.chosen[key] = recorder.program.add_choice(weights, named)
    return m.unify(literal, first + place)


def _instance_weights(
    m: Context, instances: Instances, values: Sequence[Term]
) -> tuple[float, ...]:
    chance = instances.chance
    bindings = dict(zip(instances.variables, values, strict=True))
    chances = [instantiate(each, bindings) for each, _ in chance.choices]
    weights = instances.weights or weights_of(chances, chance.span, m.functions)
    for variable in instances.shown[2:]:
        if variables(bindings[variable]):
            raise Error(
                f"`{variable}` is not bound when this chance is reached",
                chance.span,
                "A chance is about one fact. Bind the variable in the body, or before the call.",
            )
    return weights


@BUILTINS.nondeterministic("$select")
def _select(
    m: Context, place: Term, given: Term, with_rest: str, value: Term, rest: Term, literal: Term
) -> Iterator[Sequence[Term]]:
    """`select_uniform` and `select_weighted`: one choice for each name and list."""
    recorder: Recorder = m.globals[Recorder]
    if variables(given):
        raise instantiation_error(f"The name and the list of `{given[0]}` must be bound.")
    values, weights = _weighted(m, given, place[1].span)
    if not values:
        return
    key = (weights, ("selection", *map(freeze, (given[1], *values))))
    first = recorder.chosen.get(key)
    if first is None:
        total = fsum(weights)
        shares = tuple([weight / total for weight in weights])
        first = recorder.chosen[key] = recorder.program.add_choice(shares, len(values))
    for at, each in enumerate(values):
        others = make_list(values[:at] + values[at + 1 :]) if with_rest == "true" else None
        yield (None, None, None, each, others, first + at)


def _weighted(m: Context, given: Term, span: Span | None) -> tuple[list[Term], tuple[float, ...]]:
    values = _items(given[-1])
    if given[0] == "select_uniform":
        return values, (1 / len(values),) * len(values) if values else ()
    if len(given) == 4:
        written = _items(given[2])
    elif all(key_of(pair) == (",", 2) for pair in values):
        written, values = [pair[1] for pair in values], [pair[2] for pair in values]
    else:
        raise Error("`select_weighted/4` takes a list of `(Weight, Value)` pairs", span)
    weights = [float(number(each, span, m.functions)) for each in written]
    total = sum(weights)
    if len(weights) != len(values) or (values and not (min(weights) >= 0 and 0 < total < 1e308)):
        message = "`select_weighted` takes a weight for each value, none below 0 and not all 0"
        raise Error(message, span)
    return values, tuple(weights)


def _items(term: Term) -> list[Term]:
    items, tail = split_list(term)
    if tail != NIL:
        raise type_error("list", term)
    return [*map(deref, items)]


@BUILTINS.deterministic("$list")
def _list(m: Context, source: Term) -> bool:
    recorder: Recorder = m.globals[Recorder]
    listing = source[1]
    if listing not in recorder.listed:
        _, row, goal = instantiate(("listing", listing.row, listing.goal), {})
        rows = [variant(row)[1:] for _ in m.solve(goal, m.budget)]
        recorder.store.tell_all(key_of(row), rows)
        recorder.listed.add(listing)
    return True


@BUILTINS.nondeterministic("$outcome")
def _outcome(
    m: Context, place: Term, call: int, function: str, result: Term, literal: Term
) -> Iterator[Sequence[Term]]:
    recorder: Recorder = m.globals[Recorder]
    if call not in recorder.aggregated:
        rows = [
            (row[1], TRUE if atom in recorder.certain else atom)
            for row, atom in recorder.answers[call].items()
        ]
        span = place[1].span
        recorder.aggregated[call] = span, outcomes(function, rows, recorder.define, span, m.budget)
    return ((None, None, None, *outcome) for outcome in recorder.aggregated[call][1])


@BUILTINS.deterministic("$rewrite")
def _rewrite(m: Context, place: Term, call: Term, rewritten: Term, literals: Term) -> bool:
    """Rewrite a goal that was not known until now."""
    rewriting: Rewriting = m.globals[Recorder].rewriting
    known = applied(call)
    if known is None:
        closure = deref(call[1])
        raise instantiation_error() if type(closure) is Var else type_error("callable", closure)
    goal, found = Body(rewriting.reach, rewriting.entries, Var, place[1].span).rewrite(known)
    return m.unify(rewritten, goal) and m.unify(literals, support(found))


@BUILTINS.deterministic("$is_list")
def _is_list(m: Context, term: Term) -> bool:
    """ProbLog's `is_list/1`, which also takes a list whose tail is unbound."""
    items, tail = split_list(term)
    return bool(tail == NIL or (items and type(tail) is Var))


@BUILTINS.deterministic("$certain")
def _certain(m: Context, place: Term, literals: Term) -> bool:
    return not m.globals[Recorder].body(literals) or _refuse(m, place)


@BUILTINS.deterministic("$refuse")
def _refuse(m: Context, place: Term) -> bool:
    raise _refusal(place[1].feature, place[1].span)


def _refusal(feature: str, span: Span | None) -> Error:
    return Error(f"odds cannot follow {feature}", span, _REFUSAL_HINT)
