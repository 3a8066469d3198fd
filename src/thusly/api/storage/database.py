"""The SQLite file of a knowledge base: its two tables, their checksums, and the writer's lock."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from thusly.core.errors import Error

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"Thus", "big")
_TABLES = (
    """CREATE TABLE journal (
        entry INTEGER PRIMARY KEY, time INTEGER NOT NULL,
        events TEXT NOT NULL, checksum INTEGER NOT NULL)""",
    """CREATE TABLE checkpoints (
        entry INTEGER NOT NULL, part INTEGER NOT NULL,
        data TEXT NOT NULL, checksum INTEGER NOT NULL, PRIMARY KEY (entry, part))""",
)
_SECONDS_TO_WAIT = 30
_OTHER_WRITER = "Close it there, or read it with `program.restore`."

as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class StateFile:
    """An open file that is known to be ours, or empty. With `writes`, it holds the lock.

    An entry of the journal has a number, a time in microseconds since 1970, and a list of events.
    A checkpoint is the whole state after the entry with its number.
    """

    def __init__(self, path: str, *, writes: bool) -> None:
        self.path = path
        self._real_path = os.path.realpath(path)
        self._lock: sqlite3.Connection | None = None
        self._connection: sqlite3.Connection | None = None
        self._has_log = False
        self._is_ours_to_remove = writes and not os.path.lexists(path)
        if os.path.isdir(path):
            raise Error(f"{path} is a folder, not a file")
        if not os.path.exists(os.path.dirname(self._real_path) if writes else path):
            raise Error(f"there is no folder for {path}" if writes else f"there is no file {path}")
        try:
            with self.reporting("opened"):
                if writes:
                    self._take_lock()
                self._connection = _connect(self._real_path, "rwc" if writes else "rw")
                self._check(may_be_empty=writes)
        except BaseException:
            self._is_ours_to_remove &= self._lock is not None
            self.close()
            raise

    def _take_lock(self) -> None:
        """A transaction on a second, empty file, which the system ends if the process dies."""
        lock = _connect(f"{self._real_path}-lock", "rwc", wait=0)
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            lock.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise self._in_use() from None
            raise
        self._lock = lock

    def _in_use(self) -> Error:
        return Error(f"{self.path} is open for writing already", hint=_OTHER_WRITER)

    def _check(self, *, may_be_empty: bool) -> None:
        application, version = self._one("PRAGMA application_id"), self._one("PRAGMA user_version")
        self.is_empty = not (application or version or self._one("PRAGMA schema_version"))
        if application != _APPLICATION_ID and not (self.is_empty and may_be_empty):
            raise self._foreign()
        if version > FORMAT_VERSION:
            raise Error(
                f"{self.path} has format version {version}, and this release reads up to "
                f"version {FORMAT_VERSION}",
                hint="Open it with a newer release of Thusly.",
            )
        if self._one("PRAGMA quick_check(1)") != "ok":
            raise self.damaged("its pages do not fit together")
        self._execute("PRAGMA synchronous = FULL")

    def _foreign(self) -> Error:
        return Error(f"{self.path} is not a knowledge base that Thusly saved")

    def damaged(self, how: str) -> Error:
        return Error(f"{self.path} is damaged: {how}", hint="Go back to a backup of it.")

    @contextmanager
    def reporting(self, verb: str) -> Iterator[None]:
        """Turn what SQLite raises into an error that names the file."""
        try:
            yield
        except sqlite3.Error as error:
            raise self._explained(error, verb) from None
        except UnicodeDecodeError:
            raise self.damaged("the names of its tables cannot be read") from None

    def _explained(self, error: sqlite3.Error, verb: str) -> Error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            return self._foreign()
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            return self.damaged(f"{error!s:.80}")
        if code == sqlite3.SQLITE_CONSTRAINT:
            return self._in_use()
        return Error(f"{self.path} cannot be {verb}: {error}")

    def _execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        if self._connection is None:
            raise Error(f"{self.path} is closed", hint="Open it again with `program.open`.")
        return self._connection.execute(statement, values)

    def _one(self, statement: str, *values: object) -> Any:
        rows = self._execute(statement, *values).fetchall()
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, verb: str) -> Iterator[None]:
        with self.reporting(verb):
            try:
                self._execute("BEGIN")
                yield
                self._execute("COMMIT")
            except BaseException:
                if self._connection is not None:
                    self._connection.rollback()
                raise

    def close(self) -> None:
        if self._connection is not None:
            if self._has_log:
                # At rest it is one file. While others read, the last of them folds the log in.
                with suppress(sqlite3.Error):
                    self._execute("PRAGMA busy_timeout = 0")
                    self._execute("PRAGMA journal_mode = DELETE")
            self._connection.close()
            self._connection = None
        with suppress(OSError):
            if self._is_ours_to_remove and not os.path.getsize(self._real_path):
                os.remove(self._real_path)
        if self._lock is not None:
            # Before it is released, or it might be another's by then.
            with suppress(OSError):
                os.remove(f"{self._real_path}-lock")
            self._lock.close()
            self._lock = None

    # Reading, inside a transaction

    def last_entry(self, until: int | None = None) -> tuple[int, int] | None:
        """The number and time of the last entry, or of the last that is no later than `until`."""
        query = "SELECT entry, time FROM journal WHERE ?1 IS NULL OR time <= ?1 ORDER BY entry DESC"
        found: list[tuple[int, int]] = self._execute(f"{query} LIMIT 1", until).fetchall()
        return found[0] if found else None

    def first_time(self) -> int:
        return int(self._one("SELECT time FROM journal ORDER BY entry LIMIT 1"))

    def texts(self, entry: int) -> tuple[list[str], list[str]]:
        """The parts of the last checkpoint up to this entry, and the events from there to it."""
        start = self._one("SELECT max(entry) FROM checkpoints WHERE entry <= ?", entry)
        if start is None:
            raise self.damaged("it has no checkpoint")
        query = "SELECT * FROM checkpoints WHERE entry = ? ORDER BY part"
        parts = [self._verified(*row) for row in self._execute(query, start).fetchall()]
        query = "SELECT * FROM journal WHERE entry BETWEEN ? AND ? ORDER BY entry"
        events = [self._verified(*row) for row in self._execute(query, start, entry).fetchall()]
        if len(events) != entry - start + 1 or parts[-1] != as_json(["end", len(parts) - 1]):
            raise self.damaged("a part of it is missing")
        return parts[:-1], events[1:]

    def _verified(self, entry: int, number: int, text: object, checksum: int) -> str:
        if not isinstance(text, str) or _checksum(entry, number, text) != checksum:
            raise self.damaged(f"entry {entry} does not match its checksum")
        return text

    # Writing

    def append(self, entry: int, time: int, events: str) -> None:
        """Add an entry. Outside a transaction it is on disk when this returns."""
        try:
            self._execute(
                "INSERT INTO journal VALUES (?, ?, ?, ?)",
                entry, time, events, _checksum(entry, time, events),
            )  # fmt: skip
        except sqlite3.Error as error:
            raise self._explained(error, "written") from None

    def use_log(self) -> None:
        """Write ahead to a log, so that a commit is one sync and readers do not hold it up."""
        if not self._has_log:
            with self.reporting("written"):
                self._one("PRAGMA journal_mode = WAL")
                self._has_log = True
                # This makes the log's index, which reading back after a full disk will need.
                self.last_entry()

    def clear(self) -> None:
        """Make it ours and empty, inside a transaction."""
        for table, creation in zip(("journal", "checkpoints"), _TABLES, strict=True):
            self._execute(f"DROP TABLE IF EXISTS {table}")
            self._execute(creation)
        self._execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        self._execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def put_checkpoint(self, entry: int, parts: Iterable[Any]) -> int:
        """Write the state after an entry, inside a transaction, and give its size."""
        self._execute("DELETE FROM checkpoints WHERE entry = ?", entry)
        count = size = 0
        for count, part in enumerate(parts, 1):
            size += self._put_part(entry, count, part)
        return size + self._put_part(entry, count + 1, ["end", count])

    def _put_part(self, entry: int, number: int, part: Any) -> int:
        text = as_json(part)
        checksum = _checksum(entry, number, text)
        self._execute("INSERT INTO checkpoints VALUES (?, ?, ?, ?)", entry, number, text, checksum)
        return len(text)

    def drop_before(self, entry: int, time: int) -> None:
        """Drop all that led up to the checkpoint of this entry, inside a transaction."""
        self._execute("DELETE FROM checkpoints WHERE entry < ?", entry)
        self._execute("DELETE FROM journal WHERE entry <= ?", entry)
        self.append(entry, time, "[]")

    def shrink(self) -> None:
        """Give free pages back. That takes room for a copy, and may wait until there is some."""
        with suppress(sqlite3.OperationalError):
            self._execute("VACUUM")
            self._one("PRAGMA wal_checkpoint(TRUNCATE)")


def _connect(path: str, mode: str, wait: float = _SECONDS_TO_WAIT) -> sqlite3.Connection:
    # The knowledge base's lock keeps threads apart.
    address = f"{Path(path).as_uri()}?mode={mode}"
    return sqlite3.connect(
        address, timeout=wait, isolation_level=None, check_same_thread=False, uri=True
    )


def _checksum(entry: int, number: int, text: str) -> int:
    """SQLite checks how its pages fit together, but not what is written in them."""
    return crc32(text.encode(), crc32(f"{entry} {number} ".encode()))
