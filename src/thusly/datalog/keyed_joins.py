"""Joins along keys: those in which one row decides all the others, so that none can blow up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from thusly.core.terms import Key
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import Compare, Condition, Evaluate, Match, Unify
from thusly.syntax.records import Record


def is_keyed(ordered: Sequence[Condition], records: Mapping[Key, Record]) -> bool:
    """Whether, in this order, the join never has more partial matches than a relation has rows."""
    if not all(isinstance(each, Match | Compare | Unify | Evaluate) for each in ordered):
        return False
    matches = [each for each in ordered if isinstance(each, Match)]
    prefixes = (matches[:end] for end in range(2, len(matches) + 1))
    return all(any(_decides(root, prefix, records) for root in prefix) for prefix in prefixes)


def _decides(root: Match, matches: list[Match], records: Mapping[Key, Record]) -> bool:
    """Whether a row of `root` leaves each of the matches one row at most."""
    known = variables_of(*root.args)
    rest = [each for each in matches if each is not root]
    while rest:
        for match in rest:
            record = records.get(match.key)
            columns = (record and record.key_columns) or range(len(match.args))
            if variables_of(*(match.args[column] for column in columns)) <= known:
                known = known | variables_of(*match.args)
                rest.remove(match)
                break
        else:
            return False
    return True
