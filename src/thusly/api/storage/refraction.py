"""What has fired, carried over to changed rules. A rule is the same rule if its text is."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from thusly.api.engines import Engines
from thusly.api.storage.schema import SchemaChange
from thusly.core.budget import Budget
from thusly.core.cells import Cell
from thusly.core.errors import Error
from thusly.core.terms import Pattern, Variable, variables
from thusly.productions.compiled_rules import CompiledProduction, Instantiation
from thusly.productions.history import BatchFiring, Fired, History
from thusly.productions.progress import Backlog, Pending, Progress
from thusly.syntax.analysis.binding import mentioned, walk
from thusly.syntax.conditions import Match


class _Kept(NamedTuple):
    """A rule in both programs. For each new variable: its old place in a match, or its value."""

    old: CompiledProduction
    new: CompiledProduction
    places: list[int | None]
    fillers: list[Cell | None]


def carry_over(old: Engines, new: Engines, schema: SchemaChange) -> None:
    """Give `new`, which holds the same facts, the history and refraction of the rules it kept.

    All the matches of every rule become pending, and those that had fired are held back.
    """
    if old.started_runner is None or not old.started_runner.memory.agenda.has_begun:
        return
    before, after, budget = old.started_runner.memory, new.runner().memory, Budget()
    kept = {
        each.old.number: each
        for each in _kept_rules(before.code.productions, after.code.productions, schema)
        if before.history.times_fired(each.old.number)
    }
    pending = [Pending(rule.number, "all", None, (), 0) for rule in after.code.productions]
    is_derived = kept and after.code.watched.definitions
    backlog = Backlog((), new.store.version, 0, has_baseline=False) if is_derived else None
    history = _Translator(kept, schema).history(before.history)
    after.resume(Progress(pending, {}, backlog, history, before.strategy, before.status))
    if not kept:
        return
    before.catch_up(budget)
    after.catch_up(budget)
    for rule in kept.values():
        waiting = set(before.agenda.waiting(rule.old, budget))
        shared = [(at, place) for at, place in enumerate(rule.places, 1) if place is not None]
        fired = {
            tuple([schema.cell(match[place]) for _, place in shared])
            for match in before.matches(rule.old, budget)
            if match not in waiting
        }
        for match in after.matches(rule.new, budget):
            if tuple([match[at] for at, _ in shared]) in fired:
                after.agenda.fired[match] = new.store.version


def _kept_rules(
    old: list[CompiledProduction], new: list[CompiledProduction], schema: SchemaChange
) -> Iterator[_Kept]:
    by_text: dict[str, deque[CompiledProduction]] = defaultdict(deque)
    for rule in old:
        by_text[_text(rule)].append(rule)
    for rule in new:
        if earlier := by_text[_text(rule)]:
            yield _paired(earlier.popleft(), rule, schema)


def _text(rule: CompiledProduction) -> str:
    """Without the layout of its lines."""
    return " ".join(filter(None, map(str.strip, rule.production.span.text.splitlines())))


def _paired(old: CompiledProduction, new: CompiledProduction, schema: SchemaChange) -> _Kept:
    """A named variable is paired by its name. A `_` or a left-out field is paired by its place."""
    sources = {each: each for each in old.variables if not each.anonymous}
    fillers: dict[Variable, Cell] = {}
    conditions = walk(old.production.conditions), walk(new.production.conditions)
    for before, now in zip(*conditions, strict=False):
        pairs: list[tuple[Pattern, Pattern]] = []
        if not (isinstance(before, Match) and isinstance(now, Match)):
            if not any(isinstance(each, Match) for each in walk([before, now])):
                own = [sorted(mentioned(each), key=_in_order_made) for each in (before, now)]
                pairs = [*zip(*own, strict=True)] if len(own[0]) == len(own[1]) else []
        elif schema.is_reshaped(before.key):
            layout = schema.layout(before.key)
            for arg, column, filler in zip(now.args, *layout[1:], strict=True):
                if column is not None:
                    pairs.append((before.args[column], arg))
                elif type(arg) is Variable:
                    fillers[arg] = filler
        else:
            pairs = [*zip(before.args, now.args, strict=False)]
        for earlier, later in pairs:
            if len(were := variables(earlier)) == len(are := variables(later)):
                sources = dict(zip(are, were, strict=True)) | sources
    place_of = {each: at for at, each in enumerate(old.variables, 1)}
    places = [place_of.get(sources[v]) if v in sources else None for v in new.variables]
    return _Kept(old, new, places, [fillers.get(each) for each in new.variables])


def _in_order_made(variable: Variable) -> tuple[bool, int, str]:
    return variable.anonymous, len(variable.name), variable.name


class _Translator:
    """Firings of the old rules as firings of the new. Those of a rule that has changed are lost."""

    def __init__(self, kept: dict[int, _Kept], schema: SchemaChange) -> None:
        self._schema = schema
        self._kept = {
            number: rule
            for number, rule in kept.items()
            if (None, None) not in zip(rule.places, rule.fillers, strict=True)
        }
        self._numbers = {number: rule.new.number for number, rule in kept.items()}

    def _match(self, match: Instantiation) -> Instantiation:
        rule, cell = self._kept[match[0]], self._schema.cell
        pairs = zip(rule.places, rule.fillers, strict=True)
        return rule.new.number, *[filler if at is None else cell(match[at]) for at, filler in pairs]

    def _fired(self, fired: Fired | None) -> Fired | None:
        if fired is None or fired[0][0] not in self._kept:
            return None
        return self._match(fired[0]), fired[1], fired[2]

    def history(self, old: History) -> History:
        new, fired, schema = History(), self._fired, self._schema
        new.count, new.forgotten = old.count, old.forgotten
        new.counts = {self._numbers[n]: old.counts[n] for n in old.counts if n in self._numbers}
        new.last = {each[0][0]: each for each in map(fired, old.last.values()) if each}
        new.recent.extend(filter(None, map(fired, old.recent)))
        new.writers = {age: now for age, each in old.writers.items() if (now := fired(each))}
        new.batches = [self._batch(each) for each in old.batches if each.rule in self._kept]
        for key, row, age, writer, remover, serial in old.removals:
            try:
                fact = schema.key(key), schema.row(key, row)
            except Error:
                new.forgotten = serial
            else:
                new.removals.append((*fact, age, fired(writer), fired(remover), serial))
        return new

    def _batch(self, old: BatchFiring) -> BatchFiring:
        rule = self._kept[old.rule].new
        cells: list[Any] = [cell for at in range(len(old)) for cell in self._match(old.match(at))]
        shape, place = (rule.number, len(rule.variables) + 1), (old.version, old.count_before)
        return BatchFiring(*shape, *place, cells, None, [], old.writers)
