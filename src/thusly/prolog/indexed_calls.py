"""Calling a predicate through its index: one that is dynamic, or too large to compile whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from thusly.compiler.loader import load
from thusly.core.terms import Term, Var, args_of, deref
from thusly.prolog.clause_index import WHOLE, ClauseEntry, may_match
from thusly.prolog.control import interpret
from thusly.prolog.copying import copy_term
from thusly.prolog.frames import Frame, Site, Step
from thusly.prolog.predicates import Predicate, StoredPredicate
from thusly.prolog.stable_code import StableCode
from thusly.prolog.stored import row_scanner

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

# Compiling a clause costs about as much as interpreting it this many times.
_HOT = 50
_WIDEST_SCANNER = 30


def indexed_step(m: Machine, predicate: Predicate) -> Step:
    code = predicate.code = predicate.code or StableCode(m, predicate, predicate.clause_of)

    def call_any(frame: Frame) -> Frame | None:
        if m.reader is not None:
            predicate.note_reader(m.reader)
        if predicate.is_listed and m.tracer is None and (step := code.step()):
            if not m.linker.tables:
                code.run_as_static()
            return step(frame) if code.is_of_facts else (step, *frame[1:])
        args = tuple(map(deref, frame[2:]))
        candidates = predicate.candidates(args)
        entry = next_match(args, candidates)
        if entry is None:
            return None
        return try_entry((try_entry, frame[1], m, predicate, args, candidates), entry)

    arity = predicate.key[1]
    if arity > _WIDEST_SCANNER:
        return call_any
    if isinstance(predicate, StoredPredicate) and predicate.is_in_place():
        return _in_place_step(m, predicate, call_any)
    scanners = _Scanners(m, predicate)
    return _dispatcher(arity, in_place=False)(m, predicate, predicate.entries, call_any, scanners)


def _in_place_step(m: Machine, predicate: StoredPredicate, call_any: Step) -> Step:
    listed: list[Step] = []

    def call_listed(frame: Frame) -> Frame | None:
        """The predicate now has a list of clauses. Whoever still holds this step is passed on."""
        if not listed:
            listed.append(indexed_step(m, predicate))
            m.linker.relink(predicate.key)
        return listed[0](frame)

    make = _dispatcher(predicate.key[1], in_place=True)
    return make(m, predicate, call_listed, call_any, _RowScanners(m, predicate))


def next_match(args: Sequence[Term], candidates: Iterator[ClauseEntry]) -> ClauseEntry | None:
    for entry in candidates:
        if may_match(args, entry):
            return entry
    return None


def try_entry(frame: Frame, entry: ClauseEntry) -> Frame | None:
    _, then, m, predicate, args, candidates = frame
    height = len(m.choices)
    if (following := next_match(args, candidates)) is not None:
        m.choices.append((len(m.trail), frame, following))
    own, body = entry.args, entry.body
    if body is not None:
        if entry.step is not None and m.tracer is None:
            frame = (entry.step, then, height, *args)
            return entry.step(frame) if body == "true" else frame
        entry.calls += 1
        if entry.calls == _HOT:
            entry.step = m.linker.clause_step(predicate, entry)
        fresh: dict[Any, Var] = {}
        own = args_of(copy_term(("", *own), fresh))
    if not all(map(m.unify, own, args)):
        return None
    if body is None or body == "true":
        return cast(Frame, then)
    return (interpret, then, m, copy_term(body, fresh), height, Site(predicate.key, entry.clause))


class _Scanners(dict[int, Step]):
    """For each set of bound columns, as bits, the function that looks facts up by them."""

    def __init__(self, m: Machine, predicate: Predicate) -> None:
        self._machine = m
        self._entries = predicate.entries

    def __missing__(self, mode: int) -> Step:
        entries = self._entries
        plan = tuple((column, WHOLE) for column in range(entries.arity) if mode >> column & 1)
        buckets = entries.index(plan).buckets if plan else None
        scanner = self[mode] = _scanner(entries.arity, mode)(self._machine, entries, buckets)
        return scanner


class _RowScanners(dict[int, Step]):
    """The same for a relation that is read in place."""

    def __init__(self, m: Machine, predicate: StoredPredicate) -> None:
        self._arguments = m, predicate, predicate.relation
        self._arity = predicate.key[1]

    def __missing__(self, mode: int) -> Step:
        scanner = self[mode] = row_scanner(self._arity, mode)(*self._arguments)
        return scanner


@cache
def _dispatcher(arity: int, *, in_place: bool) -> Callable[..., Step]:
    """Makes the step that sends a call on facts, with no compound argument, to its scanner."""
    args = "".join(f", a{at}" for at in range(arity))
    if in_place:
        lines = [
            "def make(m, predicate, call_listed, call_any, scanners):",
            " relation = predicate.relation",
            " def call(frame):",
            "  if predicate.detours or relation.rows_set_aside or predicate.is_irregular:",
            "   if not predicate.is_in_place(): return call_listed(frame)",
        ]
    else:
        lines = [
            "def make(m, predicate, entries, call_any, scanners):",
            " def call(frame):",
            "  if entries.rules: return call_any(frame)",
            "  if m.reader is not None: predicate.readers.add(m.reader)",
            "  if not entries.chain[2]: return None",
        ]
    lines += [f"  _, k{args} = frame", "  mode = 0"]
    for at in range(arity):
        lines += [
            f"  t = type(a{at})",
            f"  while t is Var and a{at}.ref is not None: a{at} = a{at}.ref; t = type(a{at})",
            "  if t is tuple: return call_any(frame)",
            f"  if t is not Var: mode += {1 << at}",
        ]
    return _maker([*lines, f"  return scanners[mode](k{args})", " return call"])


@cache
def _scanner(arity: int, mode: int) -> Callable[..., Step]:
    """Makes a scanner. Every fact in its bucket matches, so it only binds the free arguments."""
    bound = [f"a{at}" for at in range(arity) if mode >> at & 1]
    free = [at for at in range(arity) if not mode >> at & 1]
    unbound = "".join(f", a{at}" for at in free)
    binding = []
    for at in free:
        # Only the first is sure to be unbound still: a variable may fill two columns.
        binding += [
            f"  if a{at}.ref is None:",
            f"   a{at}.ref = args[{at}]",
            f"   if m.refused(a{at}): return None",
            f"  elif not m.unify(a{at}, args[{at}]): return None",
        ]
    return _maker(
        [
            "def make(m, entries, buckets):",
            " def scan(frame, cell):",
            f"  _, k, now{unbound} = frame",
            "  entry, cell = cell",
            "  args = entry.args",
            "  while cell is not None and cell[0].order <= now:",
            "   if cell[0].died > now:",
            "    m.choices.append((len(m.trail), frame, cell))",
            "    break",
            "   cell = cell[1]",
            *binding,
            "  return k",
            f" def first(k{''.join(f', a{at}' for at in range(arity))}):",
            f"  chain = buckets.get(({', '.join(bound)}))" if bound else "  chain = entries.chain",
            "  if chain is None: return None",
            f"  if chain[2] > 1: return scan((scan, k, entries.clock{unbound}), chain[0])",
            "  args = chain[0][0].args" if free else "",
            *binding,
            "  return k",
            " return first",
        ]
    )


def _maker(lines: list[str]) -> Callable[..., Step]:
    make: Callable[..., Step] = load("\n".join(lines), {"Var": Var}, name="facts")["make"]
    return make
