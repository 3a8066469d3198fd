"""What the rules show about their askables: who needs them, and which values they expect."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from thusly.core.terms import Boxed, Key, Pattern, Variable, args_of, key_of, split_list, variables
from thusly.syntax.analysis.binding import binds, walk
from thusly.syntax.analysis.dependencies import read_by
from thusly.syntax.analysis.goals import called_by, subgoals
from thusly.syntax.analysis.graphs import reachable
from thusly.syntax.conditions import (
    NUMERIC_TESTS,
    Call,
    Compare,
    Condition,
    Evaluate,
    Match,
    Member,
    Unify,
)
from thusly.syntax.model import Rules

Column = tuple[Key, int]
Goal = tuple[Key, Sequence[Pattern]]
InputColumns = Mapping[Key, set[int]]

_ARITHMETIC = {"+", "-", "*", "/", "//", "**", "^", "mod", "abs", "min", "max", "round"}


def asking_predicates(rules: Rules) -> frozenset[Key]:
    """The askables, and all that may call one: through other rules, or a goal made at run time."""
    if not rules.vocabulary.askables:
        return frozenset()
    callers: dict[Key | None, set[Key | None]] = defaultdict(set)
    for key in rules.clauses:
        for callee in called_by(key, rules.clauses, rules.own):
            callers[callee].add(key)
    for key, definitions in rules.definitions.items():
        for definition in definitions:
            for callee in read_by(definition.conditions, rules.own):
                callers[callee].add(key)
    sources: list[Key | None] = [None, *rules.vocabulary.askables]
    return frozenset(filter(None, reachable(sources, lambda key: callers.get(key, ()))))


def input_columns(rules: Rules) -> InputColumns:
    """For each relation, the columns that need a value before its questions can be put."""
    columns: dict[Key, set[int]] = defaultdict(set)
    for key, askables in rules.vocabulary.askables.items():
        for askable in askables:
            if askable.wanted is not None or askable.choices is None:
                parts = enumerate(args_of(askable.goal))
                columns[key].update(at for at, x in parts if set(variables(x)) & {*askable.inputs})
    definitions = [each for group in rules.definitions.values() for each in group]
    count = -1
    while count != (count := sum(map(len, columns.values()))):
        for rule in definitions:
            bound = {x for each in rule.conditions for x in binds(each) - inputs_of(each, columns)}
            columns[rule.key].update(
                at for at, arg in enumerate(rule.args) if set(variables(arg)) - bound
            )
    return columns


def inputs_of(condition: Condition, columns: InputColumns) -> set[Variable]:
    """The variables of a condition that some question's text needs."""
    return {
        variable
        for part in walk([condition])
        if isinstance(part, Match)
        for at in columns.get(part.key, ())
        for variable in variables(part.args[at])
    }


class Expectation(NamedTuple):
    """How the rules use a value that is asked for.

    `words` are the texts that they compare it with. If it `is_computed`, they do arithmetic on it,
    and it may be a date unless it `is_number`.
    """

    words: frozenset[str]
    is_computed: bool
    is_number: bool


def expectation(rules: Rules, column: Column) -> Expectation:
    """Follow a column's value through the variables that take it, and up through rules' heads."""
    bodies = list(_bodies(rules))
    words: set[str] = set()
    is_computed = is_number = False
    columns = [column]
    for key, at in columns:
        for (own, head), goals in bodies:
            taken = [args[at] for name, args in goals if name == key]
            words.update(arg for arg in taken if type(arg) is str)
            holders = [arg for arg in taken if type(arg) is Variable]
            for (name, _), args in goals if holders else ():
                operands = [part for arg in args[name == "is" :] for part in _operands(arg)]
                if not any(part in holders for part in operands):
                    continue
                if name in NUMERIC_TESTS or name == "is":
                    is_computed = True
                    is_number |= name != "is" and any(type(arg) in (int, Boxed) for arg in args)
                elif name in ("=", "==", "\\=", "\\==", "in", "member", "memberchk"):
                    items = [item for arg in args for item in split_list(arg)[0] or [arg]]
                    words.update(item for item in items if type(item) is str)
            passed = [(own, place) for place, arg in enumerate(head) if arg in holders]
            columns += [each for each in passed if each not in columns]
    return Expectation(frozenset(words), is_computed, is_number)


def _operands(expression: Pattern) -> Iterator[Pattern]:
    parts = [expression]
    for part in parts:
        if type(part) is tuple and part[0] in _ARITHMETIC:
            parts += args_of(part)
        else:
            yield part


def _bodies(rules: Rules) -> Iterator[tuple[Goal, list[Goal]]]:
    """Each rule's head and its goals, whether it is a definition or a Prolog clause."""
    for key, clauses in rules.clauses.items():
        for clause in clauses:
            goals = [each for each in subgoals(clause.body, rules.own) if type(each) is tuple]
            yield (key, args_of(clause.head)), [(key_of(each), args_of(each)) for each in goals]
    for key, definitions in rules.definitions.items():
        for definition in definitions:
            yield (key, definition.args), list(_goals(definition.conditions))


def _goals(conditions: Iterable[Condition]) -> Iterator[Goal]:
    for part in walk(conditions):
        match part:
            case Match() | Call():
                yield part.key, part.args
            case Compare():
                yield (part.operator, 2), (part.left, part.right)
            case Unify():
                yield ("=", 2), (part.left, part.right)
            case Evaluate():
                yield ("is", 2), (part.target, part.expression)
            case Member():
                yield ("in", 2), (part.element, part.items)
