"""Clause selection: which clauses a call may match, and whether one leaves an alternative.

Each clause is screened on the outermost part of every argument, and on one name inside it where
that tells clauses apart, as the first items of lists may. A later clause is an alternative only if
it would pass its screen and its guards.
"""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from thusly.core.terms import Pattern, args_of, variables
from thusly.prolog.codegen.emitter import Scope
from thusly.prolog.codegen.guards import Guards, first_test, part_of
from thusly.prolog.codegen.heads import LoweredClause, inner_name, outermost, telling_position
from thusly.prolog.codegen.lowering import is_variable
from thusly.prolog.codegen.unifying import Terms

_MOST_ALTERNATIVES = 6
# From this many clauses, a look-up of the first one that can match is quicker than screening each.
_WORTH_A_SWITCH = 6
_GROUP = 3


class _Condition(NamedTuple):
    """Python that must hold for a clause to match. It `is_rare` if the call then has few modes."""

    text: str
    is_rare: bool


class RemainingClauses(NamedTuple):
    """The later clauses of one that has matched. `wanted` is Python for whether any may match too.

    It is empty if one always may. They `are_rare` if that takes an unbound argument, or a guard
    that holds as well.
    """

    wanted: str
    are_rare: bool

    def given(self, scope: Scope) -> str:
        """`wanted`, without the tests for what is known to be an integer."""
        wanted = self.wanted
        for local, kind in scope.kinds.items():
            if kind == "int":
                wanted = wanted.replace(f"type({local}) is not int or ", "")
        return wanted


class Selector:
    """Writes the choice among clauses, by the arguments in `a0`, `a1`… but for the `outputs`.

    Of the columns that are `expected` to hold no variable, those that it looks at are `bound`. The
    caller makes sure of that, and selects on them with a `DecisionTree`.
    """

    def __init__(
        self,
        terms: Terms,
        clauses: Sequence[LoweredClause],
        outputs: Container[int] = (),
        expected: Collection[int] = (),
    ) -> None:
        self._terms = terms
        self.out = terms.out
        self.clauses = clauses
        self._columns = [at for at in range(len(clauses[0].args)) if at not in outputs]
        self.patterned = [
            at for at in self._columns if not all(is_variable(each.args[at]) for each in clauses)
        ]
        self._looked_at = sorted({*self.patterned, *self._guarded(expected)})
        self.bound = [at for at in self._looked_at if at in expected]
        self._guards = Guards(self.out, self._columns, self.bound)
        self._alternatives: dict[int, RemainingClauses | None] = {}
        self._positions = {
            at: position
            for at in self.patterned
            if (position := telling_position([each.args[at] for each in clauses]))
        }

    def _guarded(self, expected: Collection[int]) -> Iterator[int]:
        """The columns whose whole arguments the guards look at."""
        for number, clause in enumerate(self.clauses if len(self.clauses) > 1 else ()):
            tested = args_of(first_test(clause)) if number else ()
            for at in self._columns:
                own = clause.args[at]
                others = [clause.args[other] for other in expected if other != at]
                if is_variable(own) and (
                    own in tested or (at in expected and own in variables(("", *others)))
                ):
                    yield at

    def enter(self) -> Scope:
        """Dereference the arguments that selection looks at."""
        scope = Scope(kinds={f"a{at}": "nonvar" for at in self.bound})
        for at in self._looked_at:
            self.out.dereference(f"a{at}", scope)
        for at, position in self._positions.items():
            if not self._is_named_in_cases(at):
                has_part = f"type(a{at}) is tuple and len(a{at}) > {position}"
                self._find_name(at, f"a{at}[{position}] if {has_part} else None")
        return scope

    def enter_case(self, column: int, numbers: Sequence[int], scope: Scope) -> None:
        """Prepare to choose among these clauses, as a switch has unpacked their argument."""
        parts = scope.shapes[f"a{column}"][1:]
        looked_at = {
            operand
            for number in numbers
            if len(numbers) > 1 or self.alternatives(number)
            for operand in self._guards.operands(self.clauses[number])
        }
        for part in parts:
            if part in looked_at:
                self.out.dereference(part, scope)
        if column in self._positions and self._is_named_in_cases(column):
            clauses = [self.clauses[number] for number in numbers]
            is_named = any(self._inner_name(each, column) is not None for each in clauses)
            if is_named and any(map(self.alternatives, numbers)):
                self._find_name(column, parts[self._positions[column] - 1])

    def _is_named_in_cases(self, column: int) -> bool:
        """Whether only the clauses of one case of a switch need the name inside its argument."""
        loose = [is_variable(each.args[column]) for each in self.clauses]
        return column in self.bound and loose == sorted(loose)

    def _find_name(self, column: int, part: str) -> None:
        """The name is None if the argument is not bound that deep."""
        name = f"a{column}_name"
        self.out.line(f"{name} = {part}")
        self.out.line(f"while type({name}) is Var: {name} = {name}.ref")
        self.out.line(f"if type({name}) is tuple: {name} = {name}[0]")

    def _inner_name(self, clause: LoweredClause, at: int) -> Pattern | None:
        return inner_name(clause.args[at], self._positions.get(at))

    def _inner_screen(self, at: int, name: Pattern) -> str:
        return f"(a{at}_name == {self.out.constant(name)} or a{at}_name is None)"

    def screened(self, scope: Scope, resumable: bool) -> Iterator[tuple[int, Scope]]:
        """Each clause's number, while the code that is written runs if it passes its screen.

        A `resumable` function skips the clauses before `start`. At the end the call fails.
        """
        numbers = range(len(self.clauses))
        if self._switch(resumable):
            yield from self._grouped(numbers, scope)
        else:
            yield from self.each(numbers, scope, resumable)
        self.out.line("return None")

    def _switch(self, resumable: bool) -> bool:
        """If it pays, set `start` and `last` to the clauses that one argument's name may match."""
        if len(self.clauses) < _WORTH_A_SWITCH or not self._columns:
            return False
        at = max(self._columns, key=lambda column: len(self._spans(column)))
        spans = self._spans(at)
        if len(spans) < _WORTH_A_SWITCH - 1:
            return False
        constant, other = self.out.constant, spans.pop(None)
        name = f"a{at}[0] if type(a{at}) is tuple else a{at}"
        span = f"{constant(spans)}.get({name}, {other})"
        span = f"(0, {len(self.clauses)}) if type(a{at}) is Var else {span}"
        self.out.line(f"first, last = {span}" if resumable else f"start, last = {span}")
        if resumable:
            self.out.line("if start < first: start = first")
        return True

    def _spans(self, column: int) -> dict[Pattern | None, tuple[int, int]]:
        """The first and last clause for each name in a column, and under None for any other."""
        numbers: dict[Pattern | None, list[int]] = {None: []}
        for number, clause in enumerate(self.clauses):
            pattern = clause.args[column]
            name = pattern[0] if type(pattern) is tuple else pattern
            numbers.setdefault(None if is_variable(pattern) else name, []).append(number)
        matching = {name: [*own, *numbers[None]] for name, own in numbers.items()}
        return {
            name: (min(each, default=len(self.clauses)), max(each, default=-1))
            for name, each in matching.items()
        }

    def _grouped(self, numbers: range, scope: Scope) -> Iterator[tuple[int, Scope]]:
        """Skip half of the clauses that are not between `start` and `last` at each test."""
        if len(numbers) <= _GROUP:
            yield from self.each(numbers, scope, skips=True)
            return
        middle = len(numbers) // 2
        with self.out.block(f"if start < {numbers[middle]}:"):
            yield from self._grouped(numbers[:middle], scope)
        self.out.line(f"if last < {numbers[middle]}: return None")
        yield from self._grouped(numbers[middle:], scope)

    def each(
        self, numbers: Iterable[int], scope: Scope, skips: bool = False
    ) -> Iterator[tuple[int, Scope]]:
        """As `screened`, for some clauses. With `skips`, not those before `start`."""
        for number in numbers:
            if self._guards.rule_out(self.clauses[number]):
                continue
            self.out.site = self.clauses[number].site
            self.out.reuse_locals()
            screens = self._screens(self.clauses[number]) if self.alternatives(number) else []
            if skips and number < len(self.clauses) - 1:
                screens.insert(0, f"start <= {number}")
            if screens:
                with self.out.block(f"if {' and '.join(screens)}:"):
                    yield number, scope.copy()
            else:
                yield number, scope.copy()

    def _screens(self, clause: LoweredClause) -> list[str]:
        """Only a clause with alternatives has any: the head of another can just fail."""
        names = [(at, self._inner_name(clause, at)) for at in self._positions]
        screens = [self._inner_screen(at, name) for at, name in names if name is not None]
        open_ = [at for at in self._columns if at not in self.bound]
        shapes = [
            self._screen(at, clause.args[at]) for at in open_ if not is_variable(clause.args[at])
        ]
        if not screens:
            screens = self._constant_screens(clause)[:1]
        if equality := self._guards.equality(clause, clause):
            shapes.append(f"({equality})")
        # A guard costs less than making a binding and undoing it.
        if self._may_bind(clause) and (test := self._guards.test(clause, clause)):
            shapes.append(f"({test})")
        return [*screens, *shapes]

    def _constant_screens(self, clause: LoweredClause) -> list[str]:
        """For each constant among the parts that a switch has unpacked, whether it may match."""
        constants = [
            (part_of(at, position), self.out.constant(part))
            for at in self.bound
            for position, part in enumerate(args_of(clause.args[at]), 1)
            if not is_variable(part) and type(part) is not tuple
        ]
        return [f"({local} == {value} or type({local}) is Var)" for local, value in constants]

    def _may_bind(self, clause: LoweredClause) -> bool:
        """Whether the head has more to do than to name the arguments and what a switch unpacks."""
        named: list[Pattern] = []
        for at in self._columns:
            arg = clause.args[at]
            named += args_of(arg) if at in self.bound and not is_variable(arg) else [arg]
        return not all(map(is_variable, named)) or len({*named}) < len(named)

    def _screen(self, column: int, pattern: Pattern) -> str:
        """An expression: may the argument match the pattern's outermost part?"""
        local, constant = f"a{column}", self.out.constant
        if type(pattern) is tuple:
            functor = f"{local}[0] == {constant(pattern[0])}"
            shape = f"type({local}) is tuple and {functor} and len({local}) == {len(pattern)}"
        else:
            shape = f"{local} == {constant(pattern)}"
        return f"({shape})" if column in self.bound else f"({shape} or type({local}) is Var)"

    def head(self, number: int, scope: Scope) -> None:
        """Unify the arguments with the head of a clause that passed its screen."""
        args, terms = self.clauses[number].args, self._terms
        # Bound arguments go first, so that unbound ones get their parts and not new variables.
        columns = sorted(self._columns, key=lambda at: at not in self.bound)
        # A variable that is a whole argument needs no code, so it is named before all.
        for at in columns:
            if is_variable(args[at]):
                scope.names.setdefault(args[at], f"a{at}")
        match = terms.match_screened if self.alternatives(number) else terms.match
        for at in columns:
            if not is_variable(args[at]) or scope.names[args[at]] != f"a{at}":
                match(f"a{at}", args[at], scope)

    def alternatives(self, number: int) -> RemainingClauses | None:
        """Those of a clause that has passed its screen, or None if it can have none."""
        if number not in self._alternatives:
            self._alternatives[number] = self._remaining(number)
        return self._alternatives[number]

    def _remaining(self, number: int) -> RemainingClauses | None:
        clause = self.clauses[number]
        later = [other for other in self.clauses[number + 1 :] if not self._differ(clause, other)]
        later = [other for other in later if not self._guards.rule_out(other)]
        if not later:
            return None
        found = {frozenset(self._conditions(clause, other)) for other in later}
        least = sorted(sorted(each) for each in found if not any(o < each for o in found))
        are_rare = all(any(condition.is_rare for condition in each) for each in least)
        if len(least) > _MOST_ALTERNATIVES:
            common = frozenset.intersection(*map(frozenset, least))
            least, are_rare = [sorted(common)], any(each.is_rare for each in common)
        wanted = " or ".join(" and ".join(each.text for each in group) for group in least)
        return RemainingClauses(wanted, are_rare)

    def _differ(self, clause: LoweredClause, other: LoweredClause) -> bool:
        """Whether an argument that is sure to be bound tells the two apart."""
        return any(
            not (is_variable(clause.args[at]) or is_variable(other.args[at]))
            and outermost(clause.args[at]) != outermost(other.args[at])
            for at in self.bound
        )

    def _conditions(self, clause: LoweredClause, other: LoweredClause) -> Iterator[_Condition]:
        for at in self._columns:
            own, theirs = clause.args[at], other.args[at]
            if is_variable(theirs):
                continue
            if is_variable(own):
                yield _Condition(self._screen(at, theirs), False)
            elif outermost(own) != outermost(theirs):
                yield _Condition(f"type(a{at}) is Var", True)
                continue
            own_name, name = self._inner_name(clause, at), self._inner_name(other, at)
            if name is not None and own_name is None:
                yield _Condition(self._inner_screen(at, name), False)
            elif name is not None and own_name != name:
                yield _Condition(f"a{at}_name is None", True)
        for guard in self._guards.of(other, clause):
            yield _Condition(guard, True)
