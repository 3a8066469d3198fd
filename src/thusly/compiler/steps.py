"""Join plans: the relational steps that lie between conditions and Python, and their planner.

A plan is an index nested-loop join, much as in Soufflé's relational algebra machine (Scholz and
others, "On fast large-scale program analysis in Datalog", 2016).
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import TypeAlias

from thusly.compiler.join_order import calls_prolog, join_order, outer_variables
from thusly.core.terms import Key, Variable, variables
from thusly.store import Columns
from thusly.syntax.analysis.binding import binds, bound_inside, variables_of
from thusly.syntax.analysis.ordering import can_raise, order
from thusly.syntax.conditions import (
    Aggregate,
    Between,
    Call,
    Compare,
    Condition,
    Evaluate,
    Function,
    Match,
    Member,
    Not,
    Or,
    Unify,
)
from thusly.syntax.model import Rules


@dataclass(frozen=True, slots=True)
class Scan:
    """A loop over the rows of a relation.

    Each row that the index on `columns` gives, or with no columns each row.

    A seed ranges over the rows that the function is given. With `single` the columns are a key.
    """

    condition: Match
    columns: Columns
    single: bool = False
    is_seed: bool = False


@dataclass(frozen=True, slots=True)
class Exists:
    """A semi-join.

    Some row has the bound values in `columns`. Nothing needs its other values.
    """

    condition: Match
    columns: Columns


@dataclass(frozen=True, slots=True)
class Filter:
    """A selection: a comparison, or a registered function used as a test."""

    condition: Compare | Function | Member


@dataclass(frozen=True, slots=True)
class Bind:
    """An assignment, by `=` or `is`."""

    condition: Unify | Evaluate


@dataclass(frozen=True, slots=True)
class Count:
    """A loop over the integers of `between/3`, or over the elements of a list.

    `is_strict` if the rule itself has bound what `between` tests, which must then be countable.
    """

    condition: Between | Member
    is_strict: bool = False


@dataclass(frozen=True, slots=True)
class AntiJoin:
    """A negation: the inner steps find nothing."""

    condition: Not
    steps: tuple[JoinStep, ...]


@dataclass(frozen=True, slots=True)
class Either:
    """A union.

    Each distinct value of `outputs` that a branch gives. With no outputs it is a test.
    """

    condition: Or
    branches: tuple[tuple[JoinStep, ...], ...]
    outputs: tuple[Variable, ...]


@dataclass(frozen=True, slots=True)
class GroupAggregate:
    """An aggregate over what the inner steps find, for one group."""

    condition: Aggregate
    steps: tuple[JoinStep, ...]


@dataclass(frozen=True, slots=True)
class Solve:
    """A call to Prolog.

    Each distinct value of `outputs` among a Prolog goal's solutions.

    The goal is given only `inputs`, whatever else is bound, since a predicate with a cut may answer
    differently when it knows more. The `ground` outputs must get a value.
    """

    condition: Call
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    ground: frozenset[Variable]


JoinStep: TypeAlias = (
    Scan | Exists | Filter | Bind | Count | AntiJoin | Either | GroupAggregate | Solve
)


def steps_of(
    rules: Rules,
    conditions: Sequence[Condition],
    bound: Iterable[Variable],
    wanted: Iterable[Variable],
    seed: Match | None = None,
    large: Collection[Key] = (),
    ordered: Sequence[Condition] | None = None,
) -> tuple[JoinStep, ...]:
    """The steps that find the values of `wanted` for which the conditions hold.

    A seed comes first, whether or not it is one of the conditions. `ordered` is an order
    for the others that `join_order` gave.
    """
    given = set(bound)
    seeded = given | binds(seed) if seed else given
    planner = _StepPlanner(rules, large)
    steps = planner.plan(conditions, given, seeded, set(wanted), False, seed, ordered)
    return (Scan(seed, (), is_seed=True), *steps) if seed else steps


def is_test(step: JoinStep) -> bool:
    """Whether the step binds nothing."""
    if isinstance(step, Either | Solve):
        return not step.outputs
    return isinstance(step, Exists | Filter | AntiJoin)


def is_loop(step: JoinStep) -> bool:
    return isinstance(step, Scan | Count | Either | Solve) and not is_test(step)


def with_semi_join(steps: Sequence[JoinStep], wanted: AbstractSet[Variable]) -> Sequence[JoinStep]:
    """The steps, with the loops that follow the last wanted value made a test.

    That ends at its first match, so it suits only a caller to whom a repeated row means nothing.
    """
    known: set[Variable] = set()
    for at, step in enumerate(steps):
        if wanted <= known and isinstance(step, Scan) and not (step.single or step.is_seed):
            conditions = tuple([each.condition for each in steps[at:]])
            if calls_prolog(conditions):
                break
            shared = frozenset(known & set[Variable]().union(*map(outer_variables, conditions)))
            some = Or((conditions,), shared, step.condition.span)
            return (*steps[:at], Either(some, (tuple(steps[at:]),), ()))
        known |= outer_variables(step.condition)
    return steps


@dataclass(frozen=True, slots=True)
class _StepPlanner:
    """Orders conditions, and chooses a step and an index for each."""

    rules: Rules
    large: Collection[Key]

    def plan(
        self,
        conditions: Sequence[Condition],
        given: AbstractSet[Variable],
        bound: AbstractSet[Variable],
        wanted: AbstractSet[Variable],
        counting: bool,
        seed: Match | None = None,
        ordered: Sequence[Condition] | None = None,
    ) -> tuple[JoinStep, ...]:
        """`given` is what the rule itself has bound by now, and `bound` adds what a seed has.

        With `counting`, as inside an aggregate, each match is found exactly once.
        """
        known = set(given)
        given_to: dict[Condition, set[Variable]] = {}
        for condition in order(conditions, given):
            given_to[condition] = known & outer_variables(condition)
            known |= binds(condition)
        if ordered is None:
            ordered = join_order([each for each in given_to if each is not seed], bound, self.large)
        last_use = {v: at for at, each in enumerate(ordered) for v in outer_variables(each)}
        known = set(bound)
        steps = []
        for at, condition in enumerate(ordered):
            outer = outer_variables(condition)
            needed = {each for each in outer - known if each in wanted or last_use[each] > at}
            steps.append(
                self._step(condition, given_to[condition], outer & known, needed, counting)
            )
            known |= outer
        return tuple(steps)

    def _step(
        self,
        condition: Condition,
        given: set[Variable],
        bound: set[Variable],
        needed: set[Variable],
        counting: bool,
    ) -> JoinStep:
        match condition:
            case Match():
                return self._match(condition, bound, bool(needed) or counting)
            case Compare() | Function():
                return Filter(condition)
            case Unify() | Evaluate():
                return Bind(condition)
            case Between():
                return Count(condition, binds(condition) <= given)
            case Member():
                return Filter(condition) if binds(condition) <= bound else Count(condition)
            case Not():
                return AntiJoin(
                    condition, self.plan(condition.conditions, bound, bound, set(), False)
                )
            case Aggregate():
                shared, summed = condition.shared, condition.template
                template = set() if summed is None else variables_of(summed)
                return GroupAggregate(
                    condition, self.plan(condition.conditions, shared, shared, template, True)
                )
            case Or():
                given = given if can_raise(condition) else bound
                branches = tuple(
                    self.plan(branch, given, bound, needed, counting)
                    for branch in condition.branches
                )
                outputs = bound_inside(condition) - bound if counting else needed
                return Either(condition, branches, by_name(outputs))
            case Call():
                ground = needed | (bound - given)
                outputs = binds(condition) - given if counting else ground
                return Solve(condition, by_name(given), by_name(outputs), frozenset(ground))

    def _match(self, condition: Match, bound: set[Variable], every_row: bool) -> JoinStep:
        args = condition.args
        columns = tuple(c for c, arg in enumerate(args) if bound.issuperset(variables(arg)))
        rest = [arg for column, arg in enumerate(args) if column not in columns]
        if not rest:
            return Exists(condition, columns)
        record = self.rules.records.get(condition.key)
        key = record.key_columns if record else ()
        single = bool(key) and set(key) <= set(columns)
        if single and len(key) < len(columns):
            # The key's index is there already, and leaves one row to test.
            return Scan(condition, key, single)
        is_plain = all(type(arg) is Variable for arg in rest) and len(set(rest)) == len(rest)
        if is_plain and not every_row:
            return Exists(condition, key if single else columns)
        return Scan(condition, key if single else columns, single)


def by_name(found: Iterable[Variable]) -> tuple[Variable, ...]:
    """Variables in an order that does not depend on the hash seed."""
    return tuple(sorted(found, key=lambda variable: variable.name))
