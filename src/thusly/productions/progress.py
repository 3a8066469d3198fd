"""How far the productions of a knowledge base have got, as plain data.

Forks, transactions and files all hold this. It speaks of rules, facts and times, and says nothing
of how the agenda finds or ranks matches. A time is a version of the store.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

from thusly.compiler.effects import KeyedRow
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.productions.compiled_rules import Instantiation
from thusly.productions.history import History

Status: TypeAlias = Literal["complete", "halted", "limit"]


class Pending(NamedTuple):
    """Matches of a rule that may be waiting: those that hold and have not fired since `time`.

    `cause` says which: `all` of them, the one `match` in `row`, or those that were made true when
    `row` was `added` to `relation` or `removed` from it.
    """

    rule: int
    cause: Literal["all", "match", "added", "removed"]
    relation: Key | None
    row: Row
    time: int


Change: TypeAlias = tuple[Key, Row, bool, int, int]
"""A relation, a row, whether it was added, when, and the event (a firing or a call) that did it."""


class Backlog(NamedTuple):
    """The changes whose effects on the definitions that productions read are not yet pending.

    `time` and `event` are those of the change before them. With `has_baseline`, all that was
    derived before them has been accounted for. That can be derived again, unless the definitions
    call Prolog, which sees only the present: then it is in `baseline`.
    """

    changes: Sequence[Change]
    time: int
    event: int
    has_baseline: bool
    baseline: Mapping[Key, Sequence[Row]] | None = None


class Progress(NamedTuple):
    """What has fired and what may yet. `pending` is None before the first run.

    `fired` is for refraction: when each match last fired, for as long as it may be pending.
    `strategy` and `status` are the latest run's.
    """

    pending: Sequence[Pending] | None
    fired: dict[Instantiation, int]
    backlog: Backlog | None
    history: History
    strategy: str | None
    status: Status | None


class RunRecorder(Protocol):
    """A listener that is told enough of each run to replay it without searching."""

    def run_began(self, strategy: str) -> None: ...

    def before_handler(self) -> None: ...

    def fired(
        self,
        number: int,
        match: Instantiation,
        chosen_at: int,
        removals: list[KeyedRow],
        additions: list[KeyedRow],
    ) -> None:
        """Called before the firing's changes are made, and after Ctrl-C perhaps once more."""

    def run_ended(self, status: Status | None) -> None:
        """`status` is None if it ended with an error."""
