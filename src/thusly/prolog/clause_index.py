"""Clauses, indexed on whichever arguments a call binds, under the logical update view.

Clauses are kept in chains of cells `[entry, next]`. A call holds its cell and the time it began,
and sees the entries that were alive then. Cells are never unlinked: the chain's start moves past
dead ones, and a chain that is mostly dead is replaced. So adding and removing take constant time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeAlias

from thusly.core.cells import Row
from thusly.core.terms import Term, Var, args_of, deref
from thusly.prolog.copying import copy_term, variant_key

if TYPE_CHECKING:
    from thusly.prolog.frames import Step
    from thusly.syntax.model import Clause

ALIVE = 1 << 62

Chain: TypeAlias = list[Any]
"""`[first cell, last cell, living entries, dead entries]`. The first cell is alive."""
IndexPaths: TypeAlias = tuple[tuple[int, int], ...]
"""The columns of an index, each with how deep it looks."""

NOTHING, FUNCTOR, FIRST_ARGUMENT, WHOLE = range(4)
_SAMPLE = 200
_WORTH_INDEXING = 4


class ClauseEntry:
    """A clause with variables of its own, which are never bound. A ground fact has no `body`.

    `order` is the time at which it was added, negated if it was put in front.
    """

    __slots__ = ("args", "body", "calls", "clause", "died", "order", "row", "step")
    calls: int
    order: int
    step: Step | None

    def __init__(
        self,
        args: tuple[Term, ...],
        body: Term | None = None,
        row: Row | None = None,
        clause: Clause | None = None,
    ) -> None:
        self.args = args
        self.body = body
        self.row = row
        self.clause = clause
        self.died = ALIVE
        if body is not None:
            self.calls = 0
            self.step = None


class _CopiedFact(ClauseEntry):
    """A ground fact that gives each reader compounds of its own, which it may change in place."""

    __slots__ = ()

    @property
    def args(self) -> tuple[Term, ...]:  # type: ignore[override]
        return args_of(copy_term(("", *vars(ClauseEntry)["args"].__get__(self))))


def _have_copied(entry: ClauseEntry) -> None:
    if entry.body is None and tuple in map(type, entry.args):
        entry.__class__ = _CopiedFact


def key_at(term: Term, depth: int) -> Any:
    """What an index of this depth files a term under, or None if it is not bound that deep."""
    if type(term) is not tuple:
        return None if type(term) is Var else term
    if depth == FUNCTOR:
        return term[0], len(term)
    if depth == FIRST_ARGUMENT:
        inner = key_at(deref(term[1]), FUNCTOR)
        return None if inner is None else (term[0], len(term), inner)
    variables: dict[Var, tuple[int]] = {}
    key = variant_key(term, variables)
    return None if variables else key


def _new_chain(entries: Sequence[ClauseEntry]) -> Chain:
    if not entries:
        return [None, None, 0, 0]
    last: list[Any] = [entries[-1], None]
    cell = last
    for entry in entries[-2::-1]:
        cell = [entry, cell]
    return [cell, last, len(entries), 0]


def _link(chain: Chain, entry: ClauseEntry) -> None:
    if not chain[2]:
        chain[:] = _new_chain([entry])
        return
    if entry.order < 0:
        chain[0] = [entry, chain[0]]
    else:
        chain[1][1] = chain[1] = [entry, None]
    chain[2] += 1


def _bury(chain: Chain) -> None:
    """Count one entry of the chain as dead."""
    cell, _, living, dead = chain
    dead += 1
    while cell is not None and cell[0].died != ALIVE:
        cell = cell[1]
        dead -= 1
    chain[0], chain[2], chain[3] = cell, living - 1, dead
    if dead >= living:
        chain[:] = _new_chain(list(_visible(cell, ALIVE - 1)))


def _visible(cell: Any, now: int) -> Iterator[ClauseEntry]:
    while cell is not None:
        entry, following = cell
        if entry.order > now:
            return
        if entry.died > now:
            yield entry
        cell = following


def _merged(one: Iterator[ClauseEntry], other: Iterator[ClauseEntry]) -> Iterator[ClauseEntry]:
    waiting = next(other, None)
    for entry in one:
        while waiting is not None and waiting.order < entry.order:
            yield waiting
            waiting = next(other, None)
        yield entry
    if waiting is not None:
        yield waiting
        yield from other


class ClauseIndex:
    """Entries by key. Those that are not bound deeply enough to have one are `loose`."""

    __slots__ = ("buckets", "key_of", "loose")

    def __init__(self, plan: IndexPaths, entries: Iterable[ClauseEntry]) -> None:
        self.buckets: dict[Any, Chain] = {}
        self.loose = _new_chain(())
        self.key_of = _keying(plan)
        self.extend(entries)

    def extend(self, entries: Iterable[ClauseEntry]) -> None:
        buckets, key_of = self.buckets, self.key_of
        for entry in entries:
            key = key_of(entry.args)
            if key is None:
                _link(self.loose, entry)
            elif (chain := buckets.get(key)) is None:
                cell = [entry, None]
                buckets[key] = [cell, cell, 1, 0]
            else:
                _link(chain, entry)

    def remove(self, entry: ClauseEntry) -> None:
        key = self.key_of(entry.args)
        if key is None:
            _bury(self.loose)
        elif self.buckets[key][2] == 1:
            del self.buckets[key]
        else:
            _bury(self.buckets[key])


def _keying(plan: IndexPaths) -> Callable[[Sequence[Term]], Any]:
    if len(plan) == 1:
        ((column, depth),) = plan
        return lambda args: key_at(args[column], depth)
    select = itemgetter(*(column for column, _ in plan))
    depths = [depth for _, depth in plan]

    def key_of(args: Sequence[Term]) -> Any:
        terms = select(args)
        for term in terms:
            if type(term) is tuple or type(term) is Var:
                keys = tuple(map(key_at, terms, depths))
                return None if None in keys else keys
        return terms

    return key_of


class ClauseList:
    """A predicate's clauses in order, with indexes that are made just in time.

    `rules` counts the entries that are not ground facts.
    """

    __slots__ = ("_depths", "_indexes", "_plan_again", "arity", "chain", "clock", "copies", "rules")

    def __init__(self, arity: int, entries: Sequence[ClauseEntry] = ()) -> None:
        self.arity = arity
        self.clock = self.rules = 0
        self.copies = False
        for self.clock, entry in enumerate(entries, 1):
            entry.order = self.clock
            if entry.body is not None:
                self.rules += 1
        self.chain = _new_chain(entries)
        self._indexes: dict[IndexPaths, ClauseIndex] = {}
        self._depths: list[int] = []
        self._plan_again = 0

    def __len__(self) -> int:
        return int(self.chain[2])

    def __iter__(self) -> Iterator[ClauseEntry]:
        return _visible(self.chain[0], self.clock)

    def copy_terms(self) -> None:
        """From now on, let no two readers share a compound of a fact."""
        self.copies = True
        for entry in self:
            entry.step = None
            _have_copied(entry)

    def add(self, entry: ClauseEntry, in_front: bool = False) -> None:
        if self.copies:
            _have_copied(entry)
        self.clock += 1
        entry.order = -self.clock if in_front else self.clock
        try:
            if entry.body is not None:
                self.rules += 1
            _link(self.chain, entry)
            for index in self._indexes.values():
                index.extend((entry,))
        except BaseException:
            self.rebuild()
            raise

    def remove(self, entry: ClauseEntry) -> None:
        self.clock += 1
        try:
            entry.died = self.clock
            if entry.body is not None:
                self.rules -= 1
            _bury(self.chain)
            for index in self._indexes.values():
                index.remove(entry)
        except BaseException:
            self.rebuild()
            raise

    def rebuild(self) -> None:
        """Make counts and indexes agree with the entries, after Ctrl-C cut a change short."""
        entries = list(self)
        self.chain[:] = _new_chain(entries)
        self.rules = sum(entry.body is not None for entry in entries)
        for index in self._indexes.values():
            index.buckets.clear()
            index.loose = _new_chain(())
            index.extend(_for_linking(entries))

    def index(self, plan: IndexPaths) -> ClauseIndex:
        index = self._indexes.get(plan)
        if index is None:
            index = self._indexes[plan] = ClauseIndex(plan, _for_linking(list(self)))
        return index

    def candidates(self, args: Sequence[Term]) -> Iterator[ClauseEntry]:
        """In order, the entries alive now that may match these dereferenced arguments."""
        now = self.clock
        if self.chain[2] < _WORTH_INDEXING:
            return _visible(self.chain[0], now)
        if now >= self._plan_again:
            self._choose_depths()
        plan, keys = [], []
        for column, depth in enumerate(self._depths):
            term = args[column]
            if depth and type(term) is not Var:
                while (key := key_at(term, depth)) is None:
                    depth -= 1
                plan.append((column, depth))
                keys.append(key)
        if not plan:
            return _visible(self.chain[0], now)
        index = self.index(tuple(plan))
        chain = index.buckets.get(keys[0] if len(keys) == 1 else tuple(keys))
        if chain is None:
            return _visible(index.loose[0], now)
        if index.loose[0] is None:
            return _visible(chain[0], now)
        return _merged(_visible(chain[0], now), _visible(index.loose[0], now))

    def _choose_depths(self) -> None:
        """For each column, the greatest depth to which nearly all entries are bound."""
        self._plan_again = self.clock + max(16, len(self))
        if not self.rules:
            self._depths = [WHOLE] * self.arity
            return
        sample = list(islice(self, 0, None, len(self) // _SAMPLE + 1))

        def loose(column: int, depth: int) -> int:
            return sum(key_at(entry.args[column], depth) is None for entry in sample)

        # The second try is for predicates in which no column is well bound.
        for most in (len(sample) // 8, len(sample) * 3 // 4):
            self._depths = [
                next((d for d in (WHOLE, FIRST_ARGUMENT, FUNCTOR) if loose(at, d) <= most), NOTHING)
                for at in range(self.arity)
            ]
            if any(self._depths):
                return


def _for_linking(entries: list[ClauseEntry]) -> list[ClauseEntry]:
    """The entries in an order that gives this one when each is linked at its own end."""
    if not entries or entries[0].order > 0:
        return entries
    return sorted(entries, key=lambda entry: abs(entry.order))


def may_match(args: Sequence[Term], entry: ClauseEntry) -> bool:
    """Whether no argument clashes at its outermost part."""
    arg: Any
    own: Any
    for arg, own in zip(args, entry.args, strict=False):
        kind = type(arg)
        if kind is Var or type(own) is Var:
            continue
        if kind is not type(own) or (arg[0] != own[0] if kind is tuple else arg != own):
            return False
    return True
