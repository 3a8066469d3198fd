"""Why a goal holds, and why it does not, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from thusly.core.budget import collector_paused
from thusly.core.cells import Cell, Struct
from thusly.core.values import Term, from_cell
from thusly.results.proof_terms import spell

if TYPE_CHECKING:
    from thusly.syntax.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Explanation:
    """One step: a goal, how it was settled (`kind`), and the steps it rests on (`because`).

    Steps are shared, so an explanation is a graph. It has no cycles.
    """

    holds: ClassVar[bool]

    kind: str
    _goal: Cell
    """Kept as a cell, so that the steps down a long list share it and do not each copy it."""
    because: tuple[Explanation, ...] = ()
    note: str = ""
    file: str | None = None
    line: int | None = None
    rule: str | int | None = None
    firing: int | None = None
    _label: str | None = None
    _bindings: tuple[tuple[str, Cell], ...] = ()
    _vocabulary: Vocabulary | None = field(default=None, init=False)
    height: int = field(init=False)
    """How many levels of steps lie below this one."""

    def __post_init__(self) -> None:
        height = 1 + max([step.height for step in self.because], default=-1)
        object.__setattr__(self, "height", height)

    @property
    def goal(self) -> Term:
        goal = from_cell(self._goal)
        return goal if isinstance(goal, Term) else Term(str(goal))

    @property
    def name(self) -> str:
        """The goal's name, which unlike `goal` costs nothing however long its arguments are."""
        return self._goal.functor if type(self._goal) is Struct else str(self._goal)

    @property
    def text(self) -> str:
        """The goal in the program's own words, with field names and values."""
        return spell(self._goal) if self._label is None else self._label

    @property
    def bindings(self) -> dict[str, Any]:
        """The values of the rule's variables."""
        return {name: from_cell(cell) for name, cell in self._bindings}

    def walk(self) -> Iterator[Explanation]:
        """This step and every step below it, each once, from the top down."""
        seen: set[int] = set()
        stack = [self]
        while stack:
            step = stack.pop()
            if id(step) not in seen:
                seen.add(id(step))
                yield step
                stack += reversed(step.because)

    def to_text(self, depth: int | None = None) -> str:
        """A tree `depth` levels deep or, by default, folded to about a screen."""
        from thusly.results.proof_text import text_of

        return text_of(self, depth)

    def reasons(self) -> list[str]:
        """The sentences that `wording` gives to the deepest worded steps that decide this one."""
        from thusly.results.proof_words import reasons_of

        return reasons_of(self)

    def to_words(self, depth: int | None = None) -> str:
        """An outline in plain sentences, without files, lines or variables; by default, whole."""
        from thusly.results.proof_words import words_of

        return words_of(self, depth)

    def to_json(self, depth: int | None = None) -> dict[str, Any]:
        from thusly.results.proof_text import json_of

        return json_of(self, depth)

    def to_html(self, depth: int | None = None) -> str:
        from thusly.results.proof_markup import html_of

        return html_of(self, depth)

    def to_svg(self, depth: int | None = None) -> str:
        from thusly.results.proof_markup import svg_of

        return svg_of(self, depth)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {spell(self._goal)}>"

    def __bool__(self) -> bool:
        return self.holds

    def __eq__(self, other: object) -> bool:
        with collector_paused():
            return isinstance(other, Explanation) and _flatten(self) == _flatten(other)

    def __hash__(self) -> int:
        return hash((self.kind, self._goal))

    def __reduce__(self) -> tuple[Any, ...]:
        with collector_paused():
            return _unflatten, (_flatten(self), self._vocabulary)


class Proof(Explanation):
    """Why a goal holds."""

    __slots__ = ()
    holds = True


class Failure(Explanation):
    """Why a goal does not hold. `because` has Proofs of what held, and Failures of what did not."""

    __slots__ = ()
    holds = False


def with_vocabulary(
    root: Explanation,
    vocabulary: Vocabulary | None,
    note_on: Callable[[Explanation], str | None] = lambda step: None,
) -> Explanation:
    """Finish an explanation that nobody has seen yet, with its program's words and later notes."""
    for step in root.walk() if vocabulary else ():
        object.__setattr__(step, "_vocabulary", vocabulary)
        if (note := note_on(step)) is not None:
            object.__setattr__(step, "note", note)
    return root


_Entry = tuple[type | None, Any, tuple[int, ...]]
"""A step or cell: its class (None if atomic), its own data, and its parts' places in the table."""


def _flatten(root: Explanation) -> list[_Entry]:
    """A table with one entry for each distinct step and cell, parts first, to compare or pickle."""
    places: dict[_Entry, int] = {}
    place_of: dict[int, int] = {}
    stack: list[Any] = [root]
    while stack:
        node = stack[-1]
        if id(node) in place_of:
            stack.pop()
            continue
        kind, data, parts = _take_apart(node)
        if waiting := [part for part in parts if id(part) not in place_of]:
            stack += waiting
        else:
            entry = (kind, data, tuple([place_of[id(part)] for part in parts]))
            place_of[id(stack.pop())] = places.setdefault(entry, len(places))
    return list(places)


def _take_apart(node: Any) -> tuple[type | None, Any, tuple[Any, ...]]:
    if type(node) is Struct:
        return Struct, node.functor, node.args
    if not isinstance(node, Explanation):
        return None, node, ()
    names = tuple([name for name, _ in node._bindings])
    data = (node.kind, names, node.note, node.file, node.line, node.rule, node.firing, node._label)
    return type(node), data, (node._goal, *[cell for _, cell in node._bindings], *node.because)


def _unflatten(table: list[_Entry], vocabulary: Vocabulary | None = None) -> Any:
    built: list[Any] = []
    for maker, data, places in table:
        parts = tuple([built[place] for place in places])
        if maker is None:
            built.append(data)
        elif maker is Struct:
            built.append(Struct(data, parts))
        else:
            kind, names, *details = data
            bindings = tuple(zip(names, parts[1:], strict=False))
            built.append(maker(kind, parts[0], parts[1 + len(names) :], *details, bindings))
    return with_vocabulary(built[-1], vocabulary)
