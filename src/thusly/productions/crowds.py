"""Seeds that compete for the same rows, parked behind one search of their whole rule.

When a thousand new jobs all want the first idle worker, each firing sends them all to look for the
next. Parked, a seed goes back on the agenda only when its turn has come.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from thusly.core.errors import Error, LimitError
from thusly.productions.compiled_rules import RankedMatch, Trigger, following
from thusly.productions.restarts import code_of, search_by_priority
from thusly.productions.search_state import SearchState
from thusly.productions.seeds import Seed


class Crowd:
    """Seeds of one trigger, each a told row that was added, and so known by its age.

    None of them has a better match than the one that the search of the rule last gave.
    """

    def __init__(
        self, trigger: Trigger, seeds: Iterable[Seed], state: SearchState, newest: bool
    ) -> None:
        rule, fact = trigger.rule, trigger.sought.seed
        assert fact is not None
        self._rule, self._newest = rule, newest
        self._by_age = {seed[2]: seed for seed in seeds}
        # Under `recent`, seeds rank by their rows' ages ahead of all other ages.
        conditions = sorted(rule.conditions, key=lambda each: newest and each is not fact)
        self._place = [each for each in conditions if each in rule.aged_facts].index(fact)
        whole = replace(rule.everything.sought, conditions=tuple(conditions))
        self._search = search_by_priority(
            code_of(trigger, newest, whole), state._replace(fired={}), (), state.joins.store.version
        )
        self._best: RankedMatch | None = None
        self.bound: tuple[Any, int, tuple[Any, ...]] | None = None
        """That match's negated priority, the age of its row, and a rank that is no worse."""

    def __bool__(self) -> bool:
        return bool(self._by_age)

    @property
    def seeds(self) -> list[Seed]:
        return list(self._by_age.values())

    def due(self) -> list[Seed]:
        """Called when the crowd is first on the agenda: move `bound` on, or give the seeds to try.

        They stay here until `release`, so that Ctrl-C cannot lose them.
        """
        try:
            found = next(self._search, None)
            if found is not None and found == self._best:
                if (seed := self._by_age.get(abs(found[0][self._place]))) is not None:
                    return [seed]
                found = following(self._search)
            if found is None:
                self._by_age.clear()
            else:
                rank, match = self._best = found
                priority = self._rule.negated_priority(match)
                age = abs(rank[self._place])
                # A seed that was released must go ahead of the crowd, or all its matches are tried.
                age -= age not in self._by_age
                self.bound = priority, age, () if self._newest else rank
        except LimitError:
            raise
        except Error:
            return self.seeds  # It may lie in a match that none of them has.
        return []

    def release(self, seeds: Iterable[Seed]) -> None:
        for _, _, age in seeds:
            del self._by_age[age]
