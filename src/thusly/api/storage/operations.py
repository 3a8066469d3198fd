"""What callers do with a file: save, restore, open, look back and forget; and pickling."""

from __future__ import annotations

from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from itertools import chain
from time import time_ns
from typing import TYPE_CHECKING, Any

from thusly.api.engines import Engines
from thusly.api.storage.checkpoints import read_snapshot, write_snapshot
from thusly.api.storage.database import StateFile
from thusly.api.storage.journal import Journal, JournalPosition
from thusly.api.storage.migration import migrated
from thusly.api.storage.recovery import Recovery
from thusly.api.storage.rules import SavedRules
from thusly.api.storage.values import Codec
from thusly.core.budget import Budget, collector_paused
from thusly.core.errors import Error

if TYPE_CHECKING:
    from thusly.api.program import Program

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def save(program: Program, engines: Engines, path: str) -> None:
    """Replace all that the file holds, in one transaction."""
    with closing(StateFile(path, writes=True)) as database:
        _put_state(database, program, engines, None)


def restore(program: Program, path: str, budget: Budget) -> Engines:
    with closing(StateFile(path, writes=False)) as database:
        recovery = _latest(database)
    return _under(program, recovery, budget)


def open_file(program: Program, path: str, budget: Budget) -> tuple[Engines, Journal]:
    database = StateFile(path, writes=True)

    def recover() -> tuple[Engines, JournalPosition]:
        recovery = _latest(database)
        return recovery.engines(program._code), recovery.position

    try:
        if database.is_empty:
            engines = program._started_engines(budget, None)
            position = _put_state(database, program, engines, None)
        else:
            recovery = _latest(database)
            engines, position = _under(program, recovery, budget), recovery.position
            if not recovery.rules.are_those_of(program):
                position = _put_state(database, program, engines, position)
        database.use_log()
        header = SavedRules.of(program).written()
        return engines, Journal(database, position, engines, header, recover)
    except BaseException:
        database.close()
        raise


def as_of(program: Program, database: StateFile, time: object) -> tuple[Program, Engines]:
    """The rules and the state after the last change that was made no later than `time`."""
    recovery = Recovery.of(database, _microseconds(time))
    if recovery is None:
        with database.reporting("read"):
            first = (_EPOCH + database.first_time() * _MICROSECOND).astimezone()
        raise Error(
            f"{database.path} has no history as early as {time}",
            hint=f"Its history begins at {first}.",
        )
    then = recovery.rules.program(program, database.path)
    return then, recovery.engines(then._code)


def forget(program: Program, database: StateFile, before: object) -> None:
    """Make the state at that time the first checkpoint."""
    recovery = Recovery.of(database, _microseconds(before))
    if recovery is None:
        return
    code, (entry, time, _, _) = (
        recovery.rules.program(program, database.path)._code,
        recovery.position,
    )
    snapshot = recovery.engines(code).snapshot(is_lent=True)
    with collector_paused(), database.transaction("written"):
        parts = write_snapshot(snapshot, code.rules, Codec())
        database.put_checkpoint(entry, chain([recovery.rules.written()], parts))
        database.drop_before(entry, time)
    database.shrink()


def pickled(engines: Engines) -> tuple[list[Any], list[Any]]:
    """The parts of a checkpoint, and the values in it that only `pickle` can hold."""
    objects: list[Any] = []
    with collector_paused():
        return [
            *write_snapshot(engines.snapshot(is_lent=True), engines.code.rules, Codec(objects))
        ], objects


def unpickled(program: Program, parts: list[Any], objects: list[Any]) -> Engines:
    with collector_paused():
        return Engines.resume(program._code, read_snapshot(parts, program._code, Codec(objects)))


def _latest(database: StateFile) -> Recovery:
    if (recovery := Recovery.of(database)) is None:
        raise database.damaged("its journal is empty")
    return recovery


def _under(program: Program, recovery: Recovery, budget: Budget) -> Engines:
    """The saved state, moved to the program's rules if they have changed."""
    path = recovery.database.path
    saved = recovery.rules.program(program, path)
    engines = recovery.engines(saved._code)
    return engines if saved is program else migrated(engines, program._code, path, budget)


def _put_state(
    database: StateFile, program: Program, engines: Engines, last: JournalPosition | None
) -> JournalPosition:
    """Write a checkpoint as the entry after `last`, or else as all that the file holds."""
    entry, time = (last.entry + 1, last.time) if last else (1, 0)
    time = max(time, time_ns() // 1000)
    with collector_paused(), database.transaction("written"):
        if last is None:
            database.clear()
        database.append(entry, time, "[]")
        parts = write_snapshot(engines.snapshot(is_lent=True), engines.code.rules, Codec())
        size = database.put_checkpoint(entry, chain([SavedRules.of(program).written()], parts))
    return JournalPosition(entry, time, size, 0)


def _microseconds(time: object) -> int:
    """Without a zone it is local. A date stands for its start, and a number for `time.time()`."""
    try:
        moment = datetime.fromisoformat(time) if isinstance(time, str) else time
        if isinstance(moment, int | float) and not isinstance(moment, bool):
            moment = datetime.fromtimestamp(moment, UTC)
        elif isinstance(moment, date) and not isinstance(moment, datetime):
            moment = datetime(moment.year, moment.month, moment.day)
        if isinstance(moment, datetime):
            if moment.utcoffset() is None:
                # The local zone is not known for the first and last days that Python allows.
                is_usual = 1 < moment.year < 9999
                moment = moment.astimezone() if is_usual else moment.replace(tzinfo=UTC)
            return (moment - _EPOCH) // _MICROSECOND
    except (ValueError, OverflowError, OSError):
        pass
    raise Error(
        f"expected a time, not {time!r:.40}", hint="Give a `datetime`, such as datetime.now()."
    )
