"""Tail recursion modulo cons (Warren, 1980), for direct functions whose outputs are lists.

In `append([X|Xs], Ys, [X|Zs]) :- append(Xs, Ys, Zs)` only a list cell is made after the call. So
the item is put in a Python list, the output's *front*, and the call is a turn of the loop. The
front goes before whatever the function gives for that output.
"""

from __future__ import annotations

from collections.abc import Sequence

from thusly.core.terms import CONS, Pattern, variables
from thusly.prolog.codegen.emitter import Scope
from thusly.prolog.codegen.lowering import is_variable


class NeedsFronts(Exception):
    """The function must be written again, with fronts for these outputs as well."""

    def __init__(self, columns: set[int]) -> None:
        self.columns = columns


def undelayed(pattern: Pattern, scope: Scope) -> Pattern:
    while is_variable(pattern) and pattern in scope.delayed:
        pattern = scope.delayed[pattern]
    return pattern


def items_before(
    outputs: Sequence[Pattern], results: Sequence[Pattern], scope: Scope
) -> list[list[Pattern]] | None:
    """For each output, the items before the call's result, if all of them can be built already."""
    fronts = []
    for output, result in zip(outputs, results, strict=True):
        items, rest = [], undelayed(output, scope)
        while type(rest) is tuple and rest[0] == CONS and len(rest) == 3:
            items.append(rest[1])
            rest = undelayed(rest[2], scope)
        waits = any(each in results or each in scope.delayed for each in variables(("", *items)))
        if waits or not is_variable(rest) or rest != result:
            return None
        fronts.append(items)
    return fronts
