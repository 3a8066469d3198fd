"""The representation of terms, and `fold`, which traverses them without recursion.

    atom        str                     `[]` is NIL
    integer     int
    other value Boxed((type, value))    float, Decimal, bool, None, date, any hashable object
    compound    (functor, *arguments)   a plain tuple; a list cell is (CONS, head, tail)
    variable    Var while resolving, Variable in a pattern (a term of the program's text)

On atomic terms `==` and `hash` are exactly the language's match. Test for a compound with
`type(term) is tuple`, as a Boxed is a tuple too. Never hash or compare a compound with Python's
operators, which recurse: freeze it to a cell first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, final, overload

from thusly.core.errors import Error

Key: TypeAlias = tuple[str, int]
"""A predicate's name and arity."""

NIL = "[]"
CONS = "[|]"

_serials = count(1)


if TYPE_CHECKING:
    # mypy is not told that this is a tuple, so that it cannot mistake one for a compound.
    @final
    class Boxed:
        """A value beside its type, as the type checker sees it: no compound term."""

        def __init__(self, pair: tuple[type, Any]) -> None: ...
        def __iter__(self) -> Iterator[Any]: ...
        @overload
        def __getitem__(self, index: Literal[0]) -> type: ...
        @overload
        def __getitem__(self, index: Literal[1]) -> Any: ...
        def __getitem__(self, index: int) -> Any: ...

else:

    class Boxed(tuple):
        """A value beside its type, so that 1, 1.0 and True differ although they hash alike."""

        __slots__ = ()


@final
class Var:
    """A logic variable: `ref` is its binding, or None."""

    __slots__ = ("_serial", "ref")
    _serial: int

    def __init__(self) -> None:
        self.ref: Term | None = None

    @property
    def serial(self) -> int:
        """A number to order and name the variable by, given when first needed."""
        try:
            return self._serial
        except AttributeError:
            self._serial = next(_serials)
            return self._serial


@final
@dataclass(frozen=True, slots=True)
class Variable:
    """A variable by name: in a rule's text, or left unbound in an answer."""

    name: str

    @property
    def anonymous(self) -> bool:
        """Written `_`, or made by the reader. Such names hold a `#`, which no written name can."""
        return "#" in self.name

    def __str__(self) -> str:
        return "_" if self.anonymous else self.name


Atomic: TypeAlias = str | int | Boxed
Compound: TypeAlias = tuple[Any, ...]
"""`(functor, *arguments)`. Its arguments are terms in a term, and patterns in a pattern."""
Term: TypeAlias = Atomic | Compound | Var
"""What the Prolog machine works on. It may hold live variables."""
Pattern: TypeAlias = Atomic | Compound | Variable
"""A term of the program's text. Its variables are names, and are never bound."""
TermOrPattern: TypeAlias = Term | Pattern
_Leaf = TypeVar("_Leaf")
_Tail = TypeVar("_Tail", bound=TermOrPattern)


class CyclicTermError(Error):
    """A traversal met a term that contains itself."""

    def __init__(self) -> None:
        super().__init__(
            "a term contains itself", hint="A variable was bound to a term that holds it: X = f(X)."
        )


@overload
def deref(term: Term) -> Term: ...  # type: ignore[overload-overlap]
@overload
def deref(term: Pattern) -> Pattern: ...
@overload
def deref(term: TermOrPattern) -> TermOrPattern: ...
def deref(term: TermOrPattern) -> TermOrPattern:
    while type(term) is Var and term.ref is not None:
        term = term.ref
    return term


def key_of(term: TermOrPattern) -> Key:
    """The name and arity of an atom or compound."""
    return (term[0], len(term) - 1) if type(term) is tuple else (term, 0)  # type: ignore[return-value]


def args_of(term: TermOrPattern) -> tuple[Any, ...]:
    """The arguments of a compound, and none for anything else."""
    return term[1:] if type(term) is tuple else ()


def type_of(term: object) -> type:
    """The Python type of a value, boxed or not."""
    return term[0] if type(term) is Boxed else type(term)


def indicator(key: Key) -> str:
    return f"{key[0]}/{key[1]}"


def make_term(name: str, args: Sequence[TermOrPattern]) -> str | Compound:
    return (name, *args) if args else name


@overload
def make_list(items: Sequence[TermOrPattern]) -> str | Compound: ...
@overload
def make_list(items: Sequence[TermOrPattern], tail: _Tail) -> _Tail | Compound: ...
def make_list(items: Sequence[TermOrPattern], tail: TermOrPattern = NIL) -> TermOrPattern:
    for item in reversed(items):
        tail = (CONS, item, tail)
    return tail


@overload
def split_list(term: Term) -> tuple[list[Term], Term]: ...  # type: ignore[overload-overlap]
@overload
def split_list(term: Pattern) -> tuple[list[Pattern], Pattern]: ...
@overload
def split_list(term: TermOrPattern) -> tuple[list[Any], TermOrPattern]: ...
def split_list(term: TermOrPattern) -> tuple[list[Any], TermOrPattern]:
    """A list's items (not dereferenced) and its tail, which is NIL for a proper list."""
    items: list[Any] = []
    term = deref(term)
    landmark, until_next = None, 64
    while type(term) is tuple and len(term) == 3 and term[0] == CONS:
        items.append(term[1])
        # Brent's method: a cycle comes back to the landmark before the next one is set.
        if term is landmark:
            raise CyclicTermError
        if not (until_next := until_next - 1):
            landmark, until_next = term, len(items)
        term = term[2]
        if type(term) is Var:
            term = deref(term)
    return items, term


_OPEN = object()


def fold(
    root: Any,
    children: Callable[[Any], Iterable[Any] | None],
    leaf: Callable[[Any], Any],
    branch: Callable[[Any, list[Any]], Any],
) -> Any:
    """Rebuild a tree from its leaves up. `children` gives None for a leaf.

    Bound variables are followed, a shared subtree is rebuilt once, and a cycle is an error.
    """
    root = deref(root)
    below = children(root)
    if below is None:
        return leaf(root)
    done: dict[int, Any] = {id(root): _OPEN}
    stack: list[tuple[Any, Iterator[Any], list[Any]]] = [(root, iter(below), [])]
    while True:
        node, rest, parts = stack[-1]
        for child in rest:
            if type(child) is Var:
                child = deref(child)
            if id(child) in done:
                if done[id(child)] is _OPEN:
                    raise CyclicTermError
                parts.append(done[id(child)])
            elif (below := children(child)) is None:
                parts.append(leaf(child))
            else:
                done[id(child)] = _OPEN
                stack.append((child, iter(below), []))
                break
        else:
            result = done[id(node)] = branch(node, parts)
            stack.pop()
            if not stack:
                return result
            stack[-1][2].append(result)


def arguments(term: TermOrPattern) -> tuple[Any, ...] | None:
    """A compound's arguments, or None for any other term."""
    return term[1:] if type(term) is tuple else None


def map_leaves(term: TermOrPattern, leaf: Callable[[Any], _Leaf]) -> _Leaf | Compound:
    """The term with `leaf` applied to each atomic part and unbound variable."""
    mapped: _Leaf | Compound = fold(term, arguments, leaf, lambda node, parts: (node[0], *parts))
    return mapped


def resolve(term: TermOrPattern) -> Term:
    """A copy that holds the bindings themselves, and so outlives backtracking."""
    return map_leaves(term, lambda leaf: leaf)


_ATOMIC = frozenset({int, str})
_FLAT = _ATOMIC | {Variable}


def variables(term: TermOrPattern) -> list[Any]:
    """The unbound Vars of a term, or the Variables of a pattern, each once, left to right."""
    if type(term) is tuple and _ATOMIC.issuperset(map(type, term)):
        return []
    found: dict[Any, None] = {}
    seen: set[int] = set()
    stack = [term]
    while stack:
        term = deref(stack.pop())
        if type(term) is tuple:
            if id(term) not in seen:
                seen.add(id(term))
                stack += term[:0:-1]
        elif type(term) is Var or type(term) is Variable:
            found[term] = None
    return list(found)


def instantiate(pattern: Pattern, bindings: dict[Variable, Term]) -> Term:
    """The pattern as a term. A Variable that `bindings` lacks is added to it as a fresh Var."""

    def leaf(part: Pattern) -> Term:
        if type(part) is not Variable:
            return part
        if part not in bindings:
            bindings[part] = Var()
        return bindings[part]

    if type(pattern) is tuple and _FLAT.issuperset(map(type, pattern)):
        return (pattern[0], *map(leaf, pattern[1:]))
    return map_leaves(pattern, leaf)


def refuse_cycles(term: TermOrPattern) -> None:
    fold(term, arguments, lambda leaf: None, lambda node, parts: None)
