"""The built-ins through which a rewritten program writes its ground program."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import fsum

from thusly.core.cells import Cell, Struct, freeze
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import (
    NIL,
    Boxed,
    Compound,
    Term,
    Var,
    Variable,
    args_of,
    deref,
    instantiate,
    key_of,
    make_list,
    split_list,
    variables,
)
from thusly.core.thrown import instantiation_error, type_error
from thusly.core.writer import write_term
from thusly.probability.ground.aggregates import outcomes
from thusly.probability.ground.bodies import BodyRewriting
from thusly.probability.ground.call_graph import applied
from thusly.probability.ground.higher_order import applied_lambda, unfoldings
from thusly.probability.ground.program import TRUE
from thusly.probability.ground.recorder import Recorder, Variant, term_of, variant
from thusly.probability.ground.rewriting import Instances, Rewriting
from thusly.probability.ground.supports import conjunction, support
from thusly.probability.ground.weights import number, weights_of
from thusly.prolog.protocol import Context, Registry
from thusly.syntax.analysis.meta_predicates import GOAL_ARGUMENTS

BUILTINS = Registry()
_COMPOUND_OR_OPEN = frozenset((Struct, Variable))
_REFUSAL_HINT = "Negation, `forall`, `findall`, `aggregate_all` and `maplist` work on chances."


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
    answer, body = instance or variant(shown), recorder.body(literals)
    found.setdefault(answer, []).append(body)
    recorder.note_reason(answer, body, answer, literals)
    return False


@BUILTINS.deterministic("$conform")
def _conform(m: Context, record: Boxed, derived: Term, head: Term) -> bool:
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
def _derive(m: Context, place: Boxed, call: int, answer: Term, literals: Term, found: Term) -> bool:
    recorder: Recorder = m.globals[Recorder]
    key = variant(answer)
    if call in recorder.aggregated and key not in recorder.answers[call]:
        raise _refusal("recursion through an aggregate", recorder.aggregated[call][0])
    atom = recorder.atom(call, key)
    body = recorder.body(literals)
    recorder.program.rules[atom].setdefault(body, place[1].span)
    recorder.note_reason(atom, body, key, literals)
    if not body:
        recorder.certain.add(atom)
    return m.unify(found, atom)


@BUILTINS.nondeterministic("$test")
def _test(
    m: Context, place: Boxed, call: int, outcome: Term, literal: Term
) -> list[Sequence[Term | None]]:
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
def _choose(m: Context, source: Boxed, place: int, values: Term, literal: Term) -> bool:
    recorder: Recorder = m.globals[Recorder]
    key = (source[1], variant(values))
    first = recorder.chosen.get(key)
    if first is None:
        instances: Instances = source[1]
        weights = instances.weights
        if weights is None or not _COMPOUND_OR_OPEN.isdisjoint(map(type, key[1])):
            weights = _instance_weights(m, instances, args_of(values))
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
    for variable in args_of(instances.shown)[1:]:
        if variables(bindings[variable]):
            raise Error(
                f"`{variable}` is not bound when this chance is reached",
                chance.span,
                "A chance is about one fact. Bind the variable in the body, or before the call.",
            )
    return weights


@BUILTINS.nondeterministic("$select")
def _select(
    m: Context,
    place: Boxed,
    given: Compound,
    with_rest: str,
    value: Term,
    rest: Term,
    literal: Term,
) -> Iterator[Sequence[Term | None]]:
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


def _weighted(
    m: Context, given: Compound, span: Span | None
) -> tuple[list[Term], tuple[float, ...]]:
    values = _items(given[-1])
    if given[0] == "select_uniform":
        return values, (1 / len(values),) * len(values) if values else ()
    if len(given) == 4:
        written = _items(given[2])
    elif all(key_of(pair) == (",", 2) for pair in values):
        written, values = (
            [args_of(pair)[0] for pair in values],
            [args_of(pair)[1] for pair in values],
        )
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
def _list(m: Context, source: Boxed) -> bool:
    recorder: Recorder = m.globals[Recorder]
    listing = source[1]
    if listing not in recorder.listed:
        row, goal = args_of(instantiate(("listing", listing.row, listing.goal), {}))
        rows = [variant(row)[1:] for _ in m.solve(goal, m.budget)]
        recorder.store.tell_all(key_of(row), rows)
        recorder.listed.add(listing)
    return True


@BUILTINS.nondeterministic("$outcome")
def _outcome(
    m: Context, place: Boxed, call: int, function: str, result: Term, literal: Term
) -> Iterator[Sequence[Term | None]]:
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
def _rewrite(
    m: Context, place: Boxed, by_derivation: int, call: Compound, rewritten: Term, literals: Term
) -> bool:
    """Rewrite a goal that was not known until now."""
    rewriting: Rewriting = m.globals[Recorder].rewriting
    known = applied(call)
    if known is None:
        closure = deref(call[1])
        raise instantiation_error() if type(closure) is Var else type_error("callable", closure)
    body = BodyRewriting(rewriting.scheme, Var, place[1].span, by_derivation=bool(by_derivation))
    goal, found = body.rewrite(known)
    return m.unify(rewritten, conjunction([goal])) and m.unify(literals, support(found))


@BUILTINS.nondeterministic("$unfold")
def _unfold(m: Context, goal: Compound, body: Term) -> Iterator[Sequence[Term | None]]:
    if goal[0] == ">>":
        yield (None, applied_lambda(goal))
    else:
        for clause in unfoldings(goal):
            yield args_of(instantiate((":-", *clause), {}))


@dataclass(slots=True, eq=False)
class _Bag:
    """The solutions of one `findall`, each with its literal. None may come once it `is_closed`."""

    span: Span | None
    goal: Variant
    rows: list[tuple[Cell, int]] = field(default_factory=list)
    is_closed: bool = False


@BUILTINS.deterministic("$bag")
def _bag(m: Context, place: Boxed, goal: Term, bag: Term) -> bool:
    return m.unify(bag, Boxed((_Bag, _Bag(place[1].span, variant(goal)))))


@BUILTINS.deterministic("$collect")
def _collect(m: Context, bag: Boxed, template: Term, literals: Term) -> bool:
    recorder: Recorder = m.globals[Recorder]
    if bag[1].is_closed:
        raise _own_solutions(bag[1].goal, bag[1].span)
    bag[1].rows.append((variant(("row", template))[1], recorder.define([recorder.body(literals)])))
    return True


@BUILTINS.nondeterministic("$collected")
def _collected(
    m: Context, bag: Boxed, function: str, result: Term, literal: Term
) -> Iterator[Sequence[Term | None]]:
    bag[1].is_closed = True
    recorder: Recorder = m.globals[Recorder]
    found = outcomes(function, bag[1].rows, recorder.define, bag[1].span, m.budget)
    recorder.has_uncertain_lists |= function == "findall" and len(found) > 1
    return ((None, None, *outcome) for outcome in found)


@BUILTINS.deterministic("$unwritten")
def _unwritten(m: Context, fact: Term, written: Boxed) -> bool:
    return variant(fact)[1:] not in written[1]


@BUILTINS.deterministic("$open")
def _open(m: Context, place: Boxed, goal: Compound, outer: Term) -> bool:
    """Note that a `findall` is under way. Inside itself, it would start again without end."""
    recorder: Recorder = m.globals[Recorder]
    collected = variant(deref(goal[1 + GOAL_ARGUMENTS[key_of(goal)][0]]))
    if collected in recorder.open:
        raise _own_solutions(collected, place[1].span)
    recorder.open.add(collected)
    m.on_backtrack(lambda: recorder.open.discard(collected))
    return m.unify(outer, Boxed((tuple, collected)))


@BUILTINS.deterministic("$close")
def _close(m: Context, collected: Boxed) -> bool:
    m.globals[Recorder].open.discard(collected[1])
    return True


def _own_solutions(goal: Variant, span: Span | None) -> Error:
    shown = write_term(term_of(goal), quoted=True, max_depth=8)
    return Error(
        f"odds cannot follow this cycle: finding a solution of `{shown}` needs all its solutions",
        span,
        "Collect the solutions of another predicate, which does not depend on this rule.",
    )


@BUILTINS.deterministic("$is_list")
def _is_list(m: Context, term: Term) -> bool:
    """ProbLog's `is_list/1`, which also takes a list whose tail is unbound."""
    items, tail = split_list(term)
    return bool(tail == NIL or (items and type(tail) is Var))


@BUILTINS.deterministic("$certain")
def _certain(m: Context, place: Boxed, literals: Term) -> bool:
    return not m.globals[Recorder].body(literals) or _refuse(m, place)


@BUILTINS.deterministic("$refuse")
def _refuse(m: Context, place: Boxed) -> bool:
    raise _refusal(place[1].feature, place[1].span)


def _refusal(feature: str, span: Span | None) -> Error:
    return Error(f"odds cannot follow {feature}", span, _REFUSAL_HINT)
