"""A checked program: what the reader gives to the engines."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from thusly.core.errors import Error, Problem
from thusly.core.operators import Operators
from thusly.core.source import Source, Span
from thusly.core.terms import Key, Pattern, Variable, indicator, key_of
from thusly.syntax.conditions import Condition, Postcondition
from thusly.syntax.facts import Fact as Fact
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.nodes import Node
from thusly.syntax.records import Record
from thusly.syntax.test_statements import PlunitUnit, WrittenTest
from thusly.syntax.vocabulary import Vocabulary

if TYPE_CHECKING:
    from thusly.syntax.decisions.table import Table


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    """A Prolog clause; a fact's body is `true`. `node` is the statement as it was written.

    A clause that was told or asserted has no `span`.
    """

    head: Pattern
    body: Pattern
    span: Span | None
    node: Node | None = None


@dataclass(frozen=True, slots=True, eq=False)
class WrittenClause(Clause):
    """A clause of the program's text, which has a place."""

    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    """`head if conditions`. `number` counts the program's definitions from 0.

    One that a transformation made has the program's own as its `source`.
    """

    number: int
    key: Key
    args: tuple[Pattern, ...]
    conditions: tuple[Condition, ...]
    span: Span
    source: Definition | None = None

    @property
    def written(self) -> Definition:
        return self.source or self


class TableMode(NamedTuple):
    """Which value a table keeps in one column, among answers that agree in its plain columns.

    `kind` is `min`, `max`, `first`, `last`, or `lattice` with the name of the predicate `join`.
    """

    column: int
    kind: str
    span: Span | None
    join: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Production:
    """A production rule: conditions, an action and postconditions.

    `number` counts the program's productions from 1, and is the name of an unnamed one.
    `variables` are those a match binds, in written order, then those of fields left out.
    `specificity` counts the conditions as they were written.
    """

    number: int
    name: str | int
    priority: Pattern
    cost: Pattern
    conditions: tuple[Condition, ...]
    action: Pattern | None
    postconditions: tuple[Postcondition, ...]
    variables: tuple[Variable, ...]
    specificity: int
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Chance:
    """`p1::h1; p2::h2 :- body`: for each ground instance, at most one head is chosen."""

    choices: tuple[tuple[Pattern, Pattern], ...]
    """Each a chance and its head."""
    body: Pattern
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Directive:
    """`:- goal`, to be run when a knowledge base starts."""

    goal: Pattern
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Heuristic:
    """`:- heuristic(value, conditions)`: an estimate of the cost from a state to the goal."""

    value: Pattern
    conditions: tuple[Condition, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Stratum:
    """Defined relations that depend on each other, or one that stands alone."""

    keys: tuple[Key, ...]
    recursive: bool


@dataclass(frozen=True, eq=False)
class Rules:
    """A whole program, checked and immutable."""

    sources: tuple[Source, ...]
    facts: WrittenFacts
    """The ground facts of predicates that have no other clauses, as written, repeats included."""
    clauses: Mapping[Key, tuple[WrittenClause, ...]]
    """All clauses, in order, of each predicate that has a body or a variable in one."""
    definitions: Mapping[Key, tuple[Definition, ...]]
    productions: tuple[Production, ...]
    records: Mapping[Key, Record]
    chances: tuple[Chance, ...]
    directives: tuple[Directive, ...]
    """Goals to run when a knowledge base starts. Declarations are not among them."""
    declared: frozenset[Key]
    """Relations that may be empty: records, dynamic ones, those with facts or postconditions."""
    undeclared: Mapping[Key, Span]
    """Relations that conditions match and nothing declares: unknown, unless they are told."""
    dynamic: frozenset[Key]
    tabled: frozenset[Key]
    modes: Mapping[Key, tuple[TableMode, ...]]
    """The tables that keep only a best value, as after `:- table dist(_, _, min).`"""
    strata: tuple[Stratum, ...]
    """Each after all that it reads."""
    operators: Operators
    flags: Mapping[str, Any]
    strategy: str | None
    goal: Query | None
    """What `:- goal(…)` names for plans to reach."""
    heuristic: Heuristic | None
    vocabulary: Vocabulary
    functions: Mapping[str, Callable[..., Any]]
    is_builtin: Callable[[Key], bool]
    words: frozenset[Key]
    """The everyday conditions whose names the program has not taken."""
    has_rule_syntax: bool
    """Whether any source is a rule file, so that goals may use `and`, `or` and `not`."""
    warnings: tuple[Problem, ...]
    tables: Mapping[str, Table]
    """The decision tables. Each is also a record, and has one clause by which Prolog calls it."""
    table_files: tuple[Source, ...]
    tests: tuple[WrittenTest, ...]
    units: tuple[PlunitUnit, ...]
    unit_tests: tuple[Node, ...]
    """The `test` clauses of the one unit that was read with the program, if any was."""
    arithmetic_functions: frozenset[Key]
    """Those that `:- arithmetic_function` declares, which predicates compute."""
    keeps_going: bool
    """Whether a broken clause or directive is only a warning."""

    @cached_property
    def uncertain(self) -> frozenset[Key]:
        """The predicates that are given a chance."""
        return frozenset(key_of(head) for chance in self.chances for _, head in chance.choices)

    @cached_property
    def own(self) -> frozenset[Key]:
        """All that the program declares or defines. These hide built-ins of the same names."""
        return self.declared.union(self.definitions, self.clauses, self.uncertain)

    def require_certain(self, key: Key, span: Span | None = None) -> None:
        if key in self.uncertain:
            hint = "Ask for its odds: `kb.odds(goal)` or `thusly odds`."
            raise Error(f"`{indicator(key)}` holds only by chance", span, hint)


@dataclass(frozen=True, slots=True, eq=False)
class Query:
    """A goal. `goal` is it as Prolog, and `conditions_of(query, rules)` as conditions."""

    goal: Pattern
    variables: tuple[Variable, ...]
    """The variables that answers show, in order of first appearance."""
    node: Node
    span: Span
    unordered: bool = False
    """Written with `and`, so that it means the same in any order, as a rule's conditions do."""
    operators: Operators | None = field(default=None, compare=False)
    """Those that it was read with, for its answers to be written with."""
