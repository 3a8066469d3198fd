"""A snapshot as a sequence of JSON parts, and back. Long tables are cut into parts, by column."""

from __future__ import annotations

from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from thusly.api.code import Code
from thusly.api.snapshot import FactFile, Snapshot
from thusly.api.storage.clauses import PrologCodec
from thusly.api.storage.values import Codec, Unstorable, refusal, require_storable
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.productions.history import BatchFiring, Fired, History
from thusly.productions.progress import Backlog, Pending, Progress
from thusly.prolog.snapshot import initial_state
from thusly.syntax.model import Rules

_ROWS_IN_A_PART = 100_000


def write_snapshot(snapshot: Snapshot, rules: Rules, codec: Codec) -> Iterator[list[Any]]:
    store = snapshot.facts
    yield ["store", store.version, sorted(snapshot.told), write_files(snapshot.fact_files)]
    for key in store.keys():  # noqa: SIM118 - a store is not a mapping.
        aged = store.told(key).rows
        rows, ages = iter(aged), iter(aged.values())
        while part := list(islice(rows, _ROWS_IN_A_PART)):
            try:
                table = codec.write_table(part)
            except Unstorable:
                require_storable(rules.records.get(key), key, part)
                raise
            yield ["facts", *key, _write_ascending(list(islice(ages, len(part)))), table]
    try:
        removals = [[*key, codec.write_row(row), *times] for key, row, *times in store.removals]
        yield ["removals", removals]
        if snapshot.prolog is not None:
            states = initial_state(rules), snapshot.prolog
            yield ["prolog", PrologCodec(rules, codec).difference(*states, snapshot.told)]
        if snapshot.productions is not None:
            yield from _write_progress(snapshot.productions, codec)
    except Unstorable as error:
        raise refusal("the record of removed facts and of firings", error) from None


def write_files(files: Iterable[FactFile]) -> list[Any]:
    return [[age, name, _write_ascending(lines)] for age, name, lines in files]


def read_files(written: Iterable[Any]) -> tuple[FactFile, ...]:
    return tuple((age, name, array("I", _read_ascending(lines))) for age, name, lines in written)


def _write_ascending(numbers: Sequence[int]) -> Any:
    """Numbers that follow on without a gap are written as the first and the last."""
    if numbers and list(numbers) == list(range(numbers[0], numbers[-1] + 1)[: len(numbers) + 1]):
        return {"from": numbers[0], "to": numbers[-1]}
    return list(numbers)


def _read_ascending(written: Any) -> Sequence[int]:
    return range(written["from"], written["to"] + 1) if type(written) is dict else list(written)


def _write_progress(progress: Progress, codec: Codec) -> Iterator[list[Any]]:
    history, row = progress.history, codec.write_row
    yield ["runs", progress.strategy, progress.status, history.count, history.forgotten]
    if progress.pending is not None:
        waiting = progress.pending
        yield ["pending", [[*each[:3], row(each.row), each.time] for each in waiting]]
    for matches in _by_rule([(*match, time) for match, time in progress.fired.items()]):
        yield ["refraction", codec.write_table(matches)]
    if (backlog := progress.backlog) is not None:
        changes = [[*key, row(cells), *rest] for key, cells, *rest in backlog.changes]
        yield ["backlog", changes, backlog.time, backlog.event, backlog.has_baseline]
        for key, rows in (backlog.baseline or {}).items():
            yield ["baseline", *key, codec.write_table(rows)]
    removers = (fired for removal in history.removals for fired in removal[3:5])
    kept = chain(history.writers.values(), history.last.values(), history.recent, removers)
    by_number = {fired[1]: fired for fired in kept if fired}
    for firings in _by_rule([(*match, *times) for match, *times in by_number.values()]):
        yield ["firings", codec.write_table(firings)]
    for batch in history.batches:
        columns = [codec.write_column(batch.cells[at :: batch.width]) for at in range(batch.width)]
        place = batch.version, batch.count_before
        yield ["batch", *place, batch.key, _write_ascending(batch.writers), [len(batch), *columns]]
    numbers = [fired[1] for fired in history.writers.values()]
    yield ["writers", _write_ascending(list(history.writers)), _write_ascending(numbers)]
    counts = [[rule, count, history.last[rule][1]] for rule, count in history.counts.items()]
    removals = [
        [*key, row(cells), age, writer and writer[1], remover and remover[1], serial]
        for key, cells, age, writer, remover, serial in history.removals
    ]
    yield ["history", counts, [fired[1] for fired in history.recent], removals]


def _by_rule(matches: list[tuple[Any, ...]]) -> Iterator[list[Row]]:
    """Tables of rows that each start with a rule's number, and so are of one length."""
    tables: dict[int, list[Row]] = defaultdict(list)
    for match in matches:
        tables[match[0]].append(match)
    for rows in tables.values():
        for start in range(0, len(rows), _ROWS_IN_A_PART):
            yield rows[start : start + _ROWS_IN_A_PART]


def read_snapshot(parts: Iterable[list[Any]], code: Code, codec: Codec) -> Snapshot:
    store = code.empty_store()
    snapshot = Snapshot(store, set(), (), None, None)
    runs = _ProgressReader(codec)
    for part in parts:
        match part:
            case ["store", version, told, files]:
                store.version, snapshot.fact_files = version, read_files(files)
                snapshot.told = {(name, arity) for name, arity in told}
            case ["facts", name, arity, ages, table]:
                aged = zip(codec.read_table(table), _read_ascending(ages), strict=True)
                store.told((name, arity)).add_all(dict(aged))
            case ["removals", removals]:
                store.recall_removals(
                    ((name, arity), codec.read_row(row), age, time)
                    for name, arity, row, age, time in removals
                )
            case ["prolog", changes]:
                state = initial_state(code.rules)
                snapshot.prolog = PrologCodec(code.rules, codec).applied(state, changes)
            case _:
                runs.read(part)
    snapshot.productions = runs.progress
    return snapshot


class _ProgressReader:
    """Builds the progress of productions from its parts, in the order they were written."""

    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._firings: dict[int, Fired] = {}
        self.progress: Progress | None = None

    def read(self, part: list[Any]) -> None:
        if part[0] == "runs":
            history = History()
            _, strategy, status, history.count, history.forgotten = part
            self.progress = Progress(None, {}, None, history, strategy, status)
        elif self.progress is None:
            raise ValueError(part[0])
        elif part[0] in ("pending", "refraction", "backlog", "baseline"):
            self.progress = self._with_waiting(self.progress, part)
        else:
            self._read_history(self.progress.history, part)

    def _with_waiting(self, progress: Progress, part: list[Any]) -> Progress:
        row, table = self._codec.read_row, self._codec.read_table
        match part:
            case ["pending", waiting]:
                pending = [
                    Pending(rule, cause, _key(key), row(cells), time)
                    for rule, cause, key, cells, time in waiting
                ]
                return progress._replace(pending=pending)
            case ["refraction", matches]:
                rows: Iterable[tuple[Any, ...]] = table(matches)
                progress.fired.update((each[:-1], each[-1]) for each in rows)
                return progress
            case ["backlog", written, *rest]:
                changes = [
                    ((name, arity), row(cells), added, time, event)
                    for name, arity, cells, added, time, event in written
                ]
                return progress._replace(backlog=Backlog(changes, *rest))
            case ["baseline", name, arity, derived] if progress.backlog is not None:
                baseline = {**(progress.backlog.baseline or {}), (name, arity): [*table(derived)]}
                return progress._replace(backlog=progress.backlog._replace(baseline=baseline))
        raise ValueError(part[0])

    def _read_history(self, history: History, part: list[Any]) -> None:
        firings, codec = self._firings, self._codec
        match part:
            case ["firings", table]:
                rows: Iterable[tuple[Any, ...]] = codec.read_table(table)
                firings.update((each[-2], (each[:-2], each[-2], each[-1])) for each in rows)
            case ["batch", version, count_before, key, writers, table]:
                cells: list[Any] = [*chain.from_iterable(codec.read_table(table))]
                shape = cells[0], len(table) - 1
                places = _read_ascending(writers)
                batch = BatchFiring(*shape, version, count_before, cells, _key(key), [], places)
                history.batches.append(batch)
            case ["writers", ages, numbers]:
                writers = map(firings.__getitem__, _read_ascending(numbers))
                history.writers = dict(zip(_read_ascending(ages), writers, strict=True))
            case ["history", counts, recent, removals]:
                history.counts = {rule: count for rule, count, _ in counts}
                history.last = {rule: firings[last] for rule, _, last in counts}
                history.recent.extend(map(firings.__getitem__, recent))
                history.removals = deque(
                    ((name, arity), codec.read_row(row), age, firings.get(by), firings.get(to), at)
                    for name, arity, row, age, by, to, at in removals
                )
            case _:
                raise ValueError(part[0])


def _key(written: Sequence[Any] | None) -> Key | None:
    return None if written is None else (written[0], written[1])
