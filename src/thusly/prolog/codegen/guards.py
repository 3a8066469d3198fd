"""Guards: tests on a call's arguments that rule a clause out before its head is unified.

One is the test that the body begins with. Another is the equality that a variable demands by
occurring twice in the head. Either is decided early only on terms that are bound already.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from thusly.compiler.integer_arithmetic import RELATIONS
from thusly.core.terms import Pattern, args_of, key_of
from thusly.prolog.codegen.emitter import ClauseEmitter
from thusly.prolog.codegen.heads import LoweredClause
from thusly.prolog.codegen.inlining import TYPE_TESTS
from thusly.prolog.codegen.lowering import InlineTest, is_variable


class _Operand(NamedTuple):
    """A part of a call's arguments. Unless `unreachable` holds, this is the Python for it.

    Its `kind` is what its type is known to be, if anything is.
    """

    text: str
    kind: str = ""
    unreachable: str = ""


def first_test(clause: LoweredClause) -> Pattern:
    first = clause.instructions[0] if clause.instructions else None
    return first.goal if isinstance(first, InlineTest) else "true"


def part_of(column: int, position: int) -> str:
    """The local that a switch unpacks an argument of a bound column into."""
    return f"a{column}_{position}"


class Guards:
    """Writes the guards of clauses, for a call whose inputs are `columns`, some of them `bound`.

    A guard of one clause is written for a call that has passed the screen of some `passed` clause.
    """

    def __init__(self, out: ClauseEmitter, columns: Sequence[int], bound: Container[int]) -> None:
        self._out = out
        self._columns = columns
        self._bound = bound

    def of(self, clause: LoweredClause, passed: LoweredClause) -> list[str]:
        """Python that holds unless the clause is sure to fail, without an error."""
        return [
            f"({each})"
            for each in (self.equality(clause, passed), self.test(clause, passed))
            if each
        ]

    def rule_out(self, clause: LoweredClause) -> bool:
        """Whether the clause begins by asking that an argument be unbound, and it is bound."""
        test = first_test(clause)
        whole = [clause.args[at] for at in self._columns if at in self._bound]
        return (
            key_of(test) == ("var", 1)
            and is_variable(args_of(test)[0])
            and args_of(test)[0] in whole
        )

    def operands(self, clause: LoweredClause) -> list[str]:
        """The Python for the terms that the clause's guards look at."""
        tested = [self._operand(side, clause, clause) for side in args_of(first_test(clause))]
        found = [*tested] if self.test(clause, clause) else []
        return [each.text for each in (*found, *self._twins(clause, clause)) if each]

    def test(self, clause: LoweredClause, passed: LoweredClause) -> str:
        name, arity = key_of(first_test(clause))
        found = [self._operand(side, clause, passed) for side in args_of(first_test(clause))]
        sides = [each for each in found if each is not None]
        if len(sides) < arity or not sides:
            return ""
        cases = [each.unreachable for each in sides if each.unreachable]
        one, two = sides[0], sides[-1]
        if arity == 1 and name in TYPE_TESTS and one.kind in ("", "nonvar"):
            cases += [] if one.kind or name == "var" else [f"type({one.text}) is Var"]
            cases.append(f"({TYPE_TESTS[name].format(one.text)})")
        elif arity == 2 and name in RELATIONS:
            cases += [f"type({each.text}) is not int" for each in sides if each.kind != "int"]
            cases.append(f"{one.text} {RELATIONS[name]} {two.text}")
        elif arity == 2 and name in ("==", "\\==", "\\="):
            unknown = [each.text for each in sides if each.kind not in ("int", "str")]
            cases += [f"(type({text}) is not str and type({text}) is not int)" for text in unknown]
            cases.append(f"{one.text} {'==' if name == '==' else '!='} {two.text}")
        else:
            return ""
        return " or ".join(cases)

    def equality(self, clause: LoweredClause, passed: LoweredClause) -> str:
        if not (twins := self._twins(clause, passed)):
            return ""
        one, other = twins
        unbound = [f"type({each.text}) is Var" for each in twins if not each.kind]
        return " or ".join([f"type({one.text}) is tuple", f"{one.text} == {other.text}", *unbound])

    def _twins(self, clause: LoweredClause, passed: LoweredClause) -> Sequence[_Operand]:
        """Two places of one variable in the bound columns, if there are any."""
        seen: dict[Pattern, _Operand] = {}
        for variable, column, operand in self._places(clause, passed):
            if column in self._bound and seen.setdefault(variable, operand) is not operand:
                return seen[variable], operand
        return ()

    def _operand(
        self, side: Pattern, clause: LoweredClause, passed: LoweredClause
    ) -> _Operand | None:
        if type(side) is int or type(side) is str:
            return _Operand(self._out.constant(side), type(side).__name__)
        if not is_variable(side):
            return None
        found = [(at, each) for v, at, each in self._places(clause, passed) if v == side]
        return max(found, key=lambda pair: pair[0] in self._bound)[1] if found else None

    def _places(
        self, clause: LoweredClause, passed: LoweredClause
    ) -> Iterator[tuple[Pattern, int, _Operand]]:
        """Where the call has the clause's variables: whole arguments first, then their parts."""
        for at in self._columns:
            if is_variable(clause.args[at]):
                yield clause.args[at], at, _Operand(f"a{at}", "nonvar" if at in self._bound else "")
        for at in self._columns:
            own, known = clause.args[at], passed.args[at]
            if type(own) is tuple is type(known) and key_of(own) == key_of(known):
                for position, part in enumerate(args_of(own), 1):
                    if not is_variable(part):
                        continue
                    if at in self._bound:
                        yield part, at, _Operand(part_of(at, position))
                    else:
                        yield part, at, _Operand(f"a{at}[{position}]", "", f"type(a{at}) is Var")
