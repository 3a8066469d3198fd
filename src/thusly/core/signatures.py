"""Functions that declare the types of their arguments.

An argument of such a function is a value as it stands, unless it is a call of another function:
the `e` of `upper(e)` is text, and no number. Each type checks and converts its argument, so the
function itself is plain Python, and one entry serves every engine.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from thusly.core.terms import Key

ArgumentType: TypeAlias = Callable[[Any], Any]
"""Gives the value as the function needs it, or raises a type error."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


class TypedFunctions(dict[Key, Callable[..., Any]]):
    """A module's functions, by name and arity."""

    def declare(self, name: str, *types: ArgumentType) -> Callable[[_Function], _Function]:
        def register(function: _Function) -> _Function:
            self[name, len(types)] = _checked(function, types)
            return function

        return register


def _checked(function: Callable[..., Any], types: tuple[ArgumentType, ...]) -> Callable[..., Any]:
    if len(types) == 1:
        (only,) = types
        return lambda value: function(only(value))
    if len(types) == 2:
        first, second = types
        return lambda left, right: function(first(left), second(right))
    return lambda *values: function(*[kind(each) for kind, each in zip(types, values, strict=True)])
