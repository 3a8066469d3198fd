"""The seeds and firings that removals have made pointless. Unless they go, a long run leaks."""

from __future__ import annotations

from collections.abc import Iterable

from thusly.compiler.runtime import Relations
from thusly.productions.code import ProductionCode
from thusly.productions.searches import Searches
from thusly.productions.seeds import AgendaEntry


def is_dead(entry: AgendaEntry, relations: Relations) -> bool:
    """Whether its seed is a row that was added, and has gone since."""
    trigger, row, time = entry.seed
    if (fact := trigger.sought.seed) is None or not trigger.adds or row is None:
        return False
    rows = relations[fact.key].rows
    if fact.key in trigger.rule.watched.definitions:
        return row not in rows
    return bool(rows.get(row) != time)


def is_of_use(entry: AgendaEntry, searches: Searches) -> bool:
    if entry.trigger.adds:
        return not is_dead(entry, searches.relations)
    return entry.trigger is entry.trigger.rule.everything or searches.may_match(*entry.seed)


def forget_firings(
    code: ProductionCode, entries: Iterable[AgendaEntry], searches: Searches
) -> None:
    """Keep for refraction only the matches that still hold, and that some seed could find."""
    earliest: dict[int, int] = {}
    for entry in entries:
        number = entry.trigger.rule.number
        earliest[number] = min(earliest.get(number, entry.time), entry.time)
    later = searches.joins.store.version + 1
    for match, time in list(searches.fired.items()):
        is_in_reach = time >= earliest.get(match[0], later)
        if not (is_in_reach and searches.may_match(code.rule_of(match).recheck, match, later)):
            del searches.fired[match]
