"""Clause heads as clause selection sees them: with leading unifications, and one level deep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, cast

from thusly.core.terms import Key, Pattern, Var, args_of, key_of, variables
from thusly.prolog.codegen.lowering import (
    Environment,
    InlineTest,
    Instruction,
    Lowering,
    ground_parts,
    is_variable,
    used_by,
)
from thusly.prolog.frames import Site
from thusly.syntax.model import Clause


class LoweredClause(NamedTuple):
    """A clause whose body has been lowered to instructions."""

    site: Site
    args: tuple[Pattern, ...]
    height: Var
    instructions: list[Instruction]
    ground: set[int]
    """The identities of its compounds that hold no variable."""


def lowered(
    key: Key, clause: Clause, environment: Environment, waking: bool = False
) -> LoweredClause:
    """Unless goals may be woken in between, the unifications that begin the body join the head.

    So a clause is selected on them, as on the terminals that begin a grammar rule.
    """
    if (known := environment.lowered.get(clause)) is not None and not waking:
        return cast(LoweredClause, known)
    ground = ground_parts([clause.head, clause.body])
    site, height, args = Site(key, clause), Var(), args_of(clause.head)
    instructions = Lowering(environment, site).body(clause.body, height)
    while not waking and instructions and (merged := _with_unification(args, instructions)):
        args, instructions = merged, instructions[1:]
    result = LoweredClause(site, args, height, instructions, ground)
    if clause.node and not waking:
        environment.lowered[clause] = result
    return result


def ground_in(clauses: Sequence[LoweredClause]) -> set[int]:
    return set().union(*[each.ground for each in clauses])


def _with_unification(
    args: tuple[Pattern, ...], instructions: Sequence[Instruction]
) -> tuple[Pattern, ...] | None:
    """The arguments, if the first goal gives a term to one that occurs nowhere else."""
    first = instructions[0]
    if not isinstance(first, InlineTest) or key_of(first.goal) != ("=", 2):
        return None
    variable, term = args_of(first.goal)
    if is_variable(term):
        variable, term = term, variable
    if is_variable(term) or not is_variable(variable) or variable not in args:
        return None
    at = args.index(variable)
    merged = (*args[:at], term, *args[at + 1 :])
    if variable in variables(("", *merged)) or variable in used_by(instructions[1:]):
        return None
    return merged


def outermost(pattern: Pattern) -> Pattern:
    """A compound's name and arity, or an atomic term itself."""
    return key_of(pattern) if type(pattern) is tuple else pattern


def inner_name(pattern: Pattern, position: int | None) -> Pattern | None:
    """The name of a compound's argument at this position, if it has one."""
    if position is None or type(pattern) is not tuple or position >= len(pattern):
        return None
    part: Pattern = pattern[position]
    return None if is_variable(part) else part[0] if type(part) is tuple else part


def telling_position(column: Sequence[Pattern]) -> int | None:
    """The position whose names best tell apart the compounds that are alike outside, if any do."""
    compounds = [each for each in column if type(each) is tuple]

    def distinctions(position: int) -> int:
        named = [(key_of(each), inner_name(each, position)) for each in compounds]
        pairs = {pair for pair in named if pair[1] is not None}
        return len(pairs) - len({key for key, _ in pairs})

    best = max(range(1, max(map(len, compounds), default=0)), key=distinctions, default=None)
    return best if best and distinctions(best) else None
