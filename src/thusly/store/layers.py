"""Copy-on-write for relations: one side's changes, laid over rows that it shares with its forks.

The changes are relations themselves, so a fork of a fork shares them in the same way. That gives
levels of falling size, as in a log-structured merge tree (O'Neil and others, 1996).
"""

from __future__ import annotations

from collections.abc import Collection, ItemsView, Iterable, Iterator, MutableMapping
from itertools import chain, filterfalse
from typing import TYPE_CHECKING, Any

from thusly.core.cells import Row
from thusly.store.ordered import Found, Ordering, Overlay

if TYPE_CHECKING:
    from thusly.store.relation import Columns, Relation

# A write counts as this many reads, so that a layer is merged at an eighth of its base's size.
READS_IN_A_WRITE = 8
_LISTED_WHOLE = 32


class Layer(MutableMapping[Row, int]):
    """A relation's `rows`: those of `base` that are not `gone`, and then those `added`.

    `base` never changes; `marks` holds the new marks of its rows. Going through a layer is slower
    than reading a dict, so once that has cost as much as a copy would, the `owner` is flattened.
    A join may still hold the layer then, and is passed on to the owner.
    """

    __slots__ = ("added", "base", "credit", "gone", "marks", "owner")

    def __init__(
        self, owner: Relation, base: Relation, added: Relation, gone: Relation, marks: Relation
    ) -> None:
        self.owner = owner
        self.base = base
        self.added = added
        self.gone = gone
        self.marks = marks
        self.credit = len(base)

    def copy_for(self, owner: Relation) -> Layer:
        return Layer(owner, self.base, self.added.copy(), self.gone.copy(), self.marks.copy())

    def is_live(self, cost: int = 1) -> bool:
        """Pay for some work, and say whether the owner still keeps its rows here."""
        self.credit -= cost
        if self.credit < 0 and self.owner.layer is self:
            self.owner.flatten()
        return self.owner.layer is self

    def __len__(self) -> int:
        if self.owner.layer is not self:
            return len(self.owner)
        return len(self.base.rows) - len(self.gone.rows) + len(self.added.rows)

    def __contains__(self, row: Any) -> bool:
        if not self.is_live():
            return row in self.owner.rows
        return row in self.added.rows or (row in self.base.rows and row not in self.gone.rows)

    def get(self, row: Row, default: Any = None) -> Any:
        if not self.is_live():
            return self.owner.rows.get(row, default)
        if row in self.added.rows:
            return self.added.rows[row]
        if row in self.gone.rows:
            return default
        return (self.marks if row in self.marks.rows else self.base).rows.get(row, default)

    def __getitem__(self, row: Row) -> int:
        mark: int | None = self.get(row)
        if mark is None:
            raise KeyError(row)
        return mark

    def __iter__(self) -> Iterator[Row]:
        if not self.is_live(1 + len(self.gone.rows)):
            return iter(self.owner)
        return chain(self.remaining(self.base), self.added)

    def __reversed__(self) -> Iterator[Row]:
        if not self.is_live(1 + len(self.gone.rows)):
            return reversed(self.owner)
        return chain(reversed(self.added), self.remaining(reversed(self.base)))

    def items(self) -> Any:
        """Unlike a plain mapping's, these can be reversed."""
        return _Items(self)

    def remaining(self, rows: Iterable[Row]) -> Iterable[Row]:
        """Those of the base's rows that are not gone."""
        return filterfalse(self.gone.rows.__contains__, rows) if self.gone.rows else rows

    def __setitem__(self, row: Row, mark: int) -> None:
        if not self.is_live(READS_IN_A_WRITE):
            part = self.owner
        elif row in self.base.rows and row not in self.gone.rows:
            part = self.marks
        else:
            part = self.added
        part.prepare_to_write()
        if row in part.rows:
            part.rows[row] = mark
        else:
            part.add(row, mark)

    def __delitem__(self, row: Row) -> None:
        if not self.is_live(READS_IN_A_WRITE):
            self.owner.remove(row)
        elif row in self.added.rows:
            self.added.remove(row)
        elif row in self.base.rows and row not in self.gone.rows:
            self.gone.add(row)
        else:
            raise KeyError(row)

    def merge_into(self, rows: MutableMapping[Row, int]) -> None:
        """Make a copy of the base's rows the same as these."""
        rows.update(self.marks.rows)
        for row in self.gone:
            del rows[row]
        rows.update(self.added.rows)

    def bucket(self, columns: Columns, wanted: Any, of_base: Collection[Row]) -> Collection[Row]:
        """The rows with some values, given the base's."""
        added = self.added.index(columns).get(wanted, ()) if self.added.rows else ()
        gone = self.gone.index(columns).get(wanted, ()) if of_base and self.gone.rows else ()
        self.credit -= len(gone)
        if len(gone) == len(of_base):
            return added
        if not (added or gone):
            return of_base
        if len(of_base) + len(added) <= _LISTED_WHOLE:
            return [*self.remaining(of_base), *added]
        return _LayeredBucket(self, columns, wanted, of_base, added)


class _Items(ItemsView[Row, int]):
    """A layer's rows with their marks."""

    _mapping: Layer

    def __reversed__(self) -> Iterator[tuple[Row, int]]:
        return ((row, self._mapping[row]) for row in reversed(self._mapping))


class _LayeredBucket(Collection[Row]):
    """A large bucket of the base, with a layer's changes to it."""

    __slots__ = ("_added", "_columns", "_layer", "_of_base", "_wanted")

    def __init__(
        self, layer: Layer, columns: Columns, wanted: Any, of_base: Any, added: Any
    ) -> None:
        self._layer = layer
        self._columns = columns
        self._wanted = wanted
        self._of_base = of_base
        self._added = added

    def __len__(self) -> int:
        gone = self._layer.gone.index(self._columns).get(self._wanted, ())
        return len(self._of_base) - len(gone) + len(self._added)

    def __contains__(self, row: Any) -> bool:
        return row in self._added or (row in self._of_base and row not in self._layer.gone)

    def __iter__(self) -> Iterator[Row]:
        return chain(self._layer.remaining(self._of_base), self._added)

    def __reversed__(self) -> Iterator[Row]:
        return chain(reversed(self._added), self._layer.remaining(reversed(self._of_base)))


class LayeredIndex:
    """An index of a layered relation. The base's own index serves every fork."""

    __slots__ = ("_columns", "_layer", "_of_base")

    def __init__(self, layer: Layer, columns: Columns) -> None:
        self._layer = layer
        self._columns = columns
        self._of_base = layer.base.index(columns)

    def get(self, wanted: Any, default: Any = None) -> Any:
        layer = self._layer
        if not layer.is_live():
            return layer.owner.index(self._columns).get(wanted, default)
        return layer.bucket(self._columns, wanted, self._of_base.get(wanted, ())) or default

    def __contains__(self, wanted: Any) -> bool:
        return self.get(wanted) is not None

    def __getitem__(self, wanted: Any) -> Any:
        if (bucket := self.get(wanted)) is None:
            raise KeyError(wanted)
        return bucket

    def _whole(self) -> Any:
        """Whoever reads all of an index can afford a copy."""
        self._layer.owner.flatten()
        return self._layer.owner.index(self._columns)

    def __iter__(self) -> Iterator[Any]:
        index: dict[Any, Any] = self._whole()
        return iter(index)

    def __len__(self) -> int:
        return len(self._whole())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._whole(), name)


class LayeredOrder:
    """An ordered index of a layered relation. The base's own index serves every fork."""

    __slots__ = ("_layer", "_ordering")

    def __init__(self, layer: Layer, ordering: Ordering) -> None:
        self._layer = layer
        self._ordering = ordering

    def find(self, values: Any, above: str, lower: Any, below: str, upper: Any) -> Found:
        layer, ordering = self._layer, self._ordering
        if layer.is_live(READS_IN_A_WRITE + len(layer.gone.rows)):
            base, added = layer.base.ordered(ordering), layer.added.ordered(ordering.eager)
            is_gone = layer.gone.rows.__contains__ if layer.gone.rows else None
            find = Overlay(base, is_gone, added).find
        else:
            find = layer.owner.ordered(ordering).find
        return find(values, above, lower, below, upper)
