"""Clause selection: which clauses a call may match, and whether one leaves an alternative.

Each clause is screened on the outermost part of every argument, and on one name inside it where
that tells clauses apart, as the first items of lists may. A later clause is an alternative only if
it would pass its screen and its guard, the test that its body begins with.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from thusly.compiler.integer_arithmetic import RELATIONS
from thusly.core.terms import Pattern, args_of, key_of
from thusly.prolog.codegen.emitter import Scope
from thusly.prolog.codegen.heads import LoweredClause, inner_name, outermost, telling_position
from thusly.prolog.codegen.inlining import TYPE_TESTS
from thusly.prolog.codegen.lowering import (
    InlineTest,
    is_variable,
)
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


class _Operand(NamedTuple):
    """A part of a call's arguments. Unless `unreachable` holds, it has this text and type."""

    text: str
    kind: str
    unreachable: str = ""


class Selector:
    """Writes the choice among clauses, by the arguments in `a0`, `a1`… but for the `outputs`."""

    def __init__(
        self, terms: Terms, clauses: Sequence[LoweredClause], outputs: Container[int] = ()
    ) -> None:
        self._terms = terms
        self._out = terms.out
        self._clauses = clauses
        self._columns = [at for at in range(len(clauses[0].args)) if at not in outputs]
        self._positions = {
            at: position
            for at in self._columns
            if (position := telling_position([each.args[at] for each in clauses]))
        }

    def enter(self) -> Scope:
        """Dereference the arguments that selection looks at."""
        scope = Scope()
        for at in self.looked_at():
            self._out.dereference(f"a{at}", scope)
        for at, position in self._positions.items():
            # The name is None if the argument is not bound that deep.
            name, has_part = f"a{at}_name", f"a{at}_type is tuple and len(a{at}) > {position}"
            self._out.line(f"{name} = a{at}[{position}] if {has_part} else None")
            self._out.line(f"while type({name}) is Var: {name} = {name}.ref")
            self._out.line(f"if type({name}) is tuple: {name} = {name}[0]")
        return scope

    def _inner_name(self, clause: LoweredClause, at: int) -> Pattern | None:
        return inner_name(clause.args[at], self._positions.get(at))

    def _inner_screen(self, at: int, name: Pattern) -> str:
        return f"(a{at}_name == {self._out.constant(name)} or a{at}_name is None)"

    def looked_at(self) -> list[int]:
        guarded = {
            clause.args.index(side)
            for clause in self._clauses[1:]
            for side in args_of(_guard(clause))
            if is_variable(side) and side in clause.args
        }
        return [
            at
            for at in self._columns
            if at in guarded or not all(is_variable(each.args[at]) for each in self._clauses)
        ]

    def screened(self, scope: Scope, resumable: bool) -> Iterator[tuple[int, Scope]]:
        """Each clause's number, while the code that is written runs if it passes its screen.

        A `resumable` function skips the clauses before `start`. At the end the call fails.
        """
        numbers = range(len(self._clauses))
        if self._switch(resumable):
            yield from self._grouped(numbers, scope)
        else:
            yield from self._each(numbers, scope, resumable)
        self._out.line("return None")

    def _switch(self, resumable: bool) -> bool:
        """If it pays, set `start` and `last` to the clauses that one argument's name may match."""
        if len(self._clauses) < _WORTH_A_SWITCH or not self._columns:
            return False
        at = max(self._columns, key=lambda column: len(self._spans(column)))
        spans = self._spans(at)
        if len(spans) < _WORTH_A_SWITCH - 1:
            return False
        constant, other = self._out.constant, spans.pop(None)
        name = f"a{at}[0] if a{at}_type is tuple else a{at}"
        span = f"{constant(spans)}.get({name}, {other})"
        if f"a{at}" not in self._out.bound:
            span = f"(0, {len(self._clauses)}) if a{at}_type is Var else {span}"
        self._out.line(f"first, last = {span}" if resumable else f"start, last = {span}")
        if resumable:
            self._out.line("if start < first: start = first")
        return True

    def _spans(self, column: int) -> dict[Pattern | None, tuple[int, int]]:
        """The first and last clause for each name in a column, and under None for any other."""
        numbers: dict[Pattern | None, list[int]] = {None: []}
        for number, clause in enumerate(self._clauses):
            pattern = clause.args[column]
            name = pattern[0] if type(pattern) is tuple else pattern
            numbers.setdefault(None if is_variable(pattern) else name, []).append(number)
        matching = {name: [*own, *numbers[None]] for name, own in numbers.items()}
        return {
            name: (min(each, default=len(self._clauses)), max(each, default=-1))
            for name, each in matching.items()
        }

    def _grouped(self, numbers: range, scope: Scope) -> Iterator[tuple[int, Scope]]:
        """Skip half of the clauses that are not between `start` and `last` at each test."""
        if len(numbers) <= _GROUP:
            yield from self._each(numbers, scope, skips=True)
            return
        middle = len(numbers) // 2
        with self._out.block(f"if start < {numbers[middle]}:"):
            yield from self._grouped(numbers[:middle], scope)
        self._out.line(f"if last < {numbers[middle]}: return None")
        yield from self._grouped(numbers[middle:], scope)

    def _each(self, numbers: range, scope: Scope, skips: bool) -> Iterator[tuple[int, Scope]]:
        for number in numbers:
            clause = self._clauses[number]
            self._out.site = clause.site
            screens = self.screens(clause)
            if skips and number < len(self._clauses) - 1:
                screens.insert(0, f"start <= {number}")
            if screens:
                with self._out.block(f"if {' and '.join(screens)}:"):
                    yield number, scope.copy()
            else:
                yield number, scope.copy()

    def screens(self, clause: LoweredClause) -> list[str]:
        names = [(at, self._inner_name(clause, at)) for at in self._positions]
        screens = [self._inner_screen(at, name) for at, name in names if name is not None]
        screens += [
            f"({self._terms.screen(f'a{at}', clause.args[at])})"
            for at in self._columns
            if not is_variable(clause.args[at])
        ]
        # In `p(X, X) :- atomic(X)`, the test is cheaper than the unification before it.
        name, tested = key_of(_guard(clause))[0], args_of(_guard(clause))
        if name in TYPE_TESTS and len(tested) == 1 and is_variable(tested[0]):
            at = [at for at in self._columns if clause.args[at] == tested[0]]
            if len(at) > 1 and at[0] in self.looked_at():
                screens.append(f"({TYPE_TESTS[name].format(f'a{at[0]}')} or a{at[0]}_type is Var)")
        return screens

    def head(self, clause: LoweredClause, scope: Scope) -> None:
        """Unify the arguments with the head of a clause that passed its screen."""
        pairs = [(f"a{at}", clause.args[at]) for at in self._columns]
        # A variable that is a whole argument needs no code, so it is named first.
        for local, pattern in pairs:
            if is_variable(pattern):
                scope.names.setdefault(pattern, local)
        for local, pattern in pairs:
            if not is_variable(pattern) or scope.names[pattern] != local:
                self._terms.match_screened(local, pattern, scope)

    def alternatives(self, number: int) -> RemainingClauses | None:
        """Those of a clause that has passed its screen, or None if it can have none."""
        clause = self._clauses[number]
        later = [other for other in self._clauses[number + 1 :] if not self._differ(clause, other)]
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
            f"a{at}" in self._out.bound
            and not (is_variable(clause.args[at]) or is_variable(other.args[at]))
            and outermost(clause.args[at]) != outermost(other.args[at])
            for at in self._columns
        )

    def _conditions(self, clause: LoweredClause, other: LoweredClause) -> Iterator[_Condition]:
        for at in self._columns:
            own, theirs = clause.args[at], other.args[at]
            if is_variable(theirs):
                continue
            if is_variable(own):
                yield _Condition(f"({self._terms.screen(f'a{at}', theirs)})", False)
            elif outermost(own) != outermost(theirs):
                yield _Condition(f"a{at}_type is Var", True)
                continue
            own_name, name = self._inner_name(clause, at), self._inner_name(other, at)
            if name is not None and own_name is None:
                yield _Condition(self._inner_screen(at, name), False)
            elif name is not None and own_name != name:
                yield _Condition(f"a{at}_name is None", True)
        if guard := self._may_pass_guard(clause, other):
            yield _Condition(f"({guard})", True)

    def _may_pass_guard(self, clause: LoweredClause, other: LoweredClause) -> str | None:
        """Python that holds unless the other clause's guard is sure to fail, without an error."""
        name, arity = key_of(_guard(other))
        found = [self._operand(side, clause, other) for side in args_of(_guard(other))]
        sides = [each for each in found if each is not None]
        if len(sides) < arity or not sides:
            return None
        cases = [each.unreachable for each in sides if each.unreachable]
        one, two = sides[0], sides[-1]
        if arity == 1 and name in TYPE_TESTS and one.kind == f"{one.text}_type":
            cases += [f"{one.kind} is Var", f"({TYPE_TESTS[name].format(one.text)})"]
        elif arity == 2 and name in RELATIONS:
            cases += [f"{each.kind} is not int" for each in sides if each.kind != "int"]
            cases.append(f"{one.text} {RELATIONS[name]} {two.text}")
        elif arity == 2 and name in ("==", "\\==", "\\="):
            unknown = [each.kind for each in sides if each.kind not in ("int", "str")]
            cases += [f"({kind} is not str and {kind} is not int)" for kind in unknown]
            cases.append(f"{one.text} {'==' if name == '==' else '!='} {two.text}")
        else:
            return None
        return " or ".join(cases)

    def _operand(
        self, side: Pattern, clause: LoweredClause, other: LoweredClause
    ) -> _Operand | None:
        """Where a call that passed the clause's screen has this part of the other's guard."""
        if type(side) is int or type(side) is str:
            return _Operand(self._out.constant(side), type(side).__name__)
        if not is_variable(side):
            return None
        if side in other.args and (at := other.args.index(side)) in self._columns:
            return _Operand(f"a{at}", f"a{at}_type")
        for at in self._columns:
            own, theirs = clause.args[at], other.args[at]
            if type(own) is tuple and key_of(own) == key_of(theirs) and side in args_of(theirs):
                part = f"a{at}[{args_of(theirs).index(side) + 1}]"
                unbound = "" if f"a{at}" in self._out.bound else f"a{at}_type is Var"
                return _Operand(part, f"type({part})", unbound)
        return None


def _guard(clause: LoweredClause) -> Pattern:
    first = clause.instructions[0] if clause.instructions else None
    return first.goal if isinstance(first, InlineTest) else "true"
