"""The three steps, end to end: ground, simplify, count."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from thusly.core import limits
from thusly.core.budget import Budget, collector_paused
from thusly.core.cells import Cell
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key, Variable
from thusly.probability.compile.circuit import Circuit, through
from thusly.probability.compile.least_model import least_model
from thusly.probability.compile.simplify import Model, simplify
from thusly.probability.compile.unit_propagation import Contradiction
from thusly.probability.compile.unsat_core import impossible
from thusly.probability.ground.grounder import GroundingCode, ground
from thusly.probability.ground.program import FALSE, GroundProgram
from thusly.probability.infer.model_counting import count
from thusly.probability.infer.variable_elimination import TooWide
from thusly.results.odds import Odds
from thusly.store import Store
from thusly.syntax import Query, Rules
from thusly.syntax.model import Clause


class Steps:
    """A model at each step. As text, `ground` and `simplified` are programs of the same odds."""

    def __init__(self, ground: GroundProgram, budget: Budget) -> None:
        self.ground = ground
        self._budget = budget

    @cached_property
    def _without_cycles(self) -> tuple[Circuit, list[int], dict[str, int]]:
        program = self.ground
        observed = [seen.literal for seen in program.observations]
        circuit, formula = least_model(
            program, [*observed, *program.queries.values()], self._budget
        )
        queries = {goal: through(formula, literal) for goal, literal in program.queries.items()}
        for goal in program.optional:
            if queries[goal] == FALSE:
                del queries[goal]
        return circuit, [through(formula, literal) for literal in observed], queries

    @cached_property
    def simplified(self) -> Model:
        with self._naming_clashes():
            return simplify(*self._without_cycles)

    def _count(self) -> Odds:
        try:
            with self._naming_clashes():
                return Odds(count(self.simplified, self._budget))
        except TooWide as wide:
            raise _too_wide(wide) from None

    def _estimate(self, samples: int, seed: int) -> Odds:
        from thusly.probability.infer.sampling import estimate

        with self._naming_clashes():
            return estimate(self.simplified, samples, seed, self._budget)

    @contextmanager
    def _naming_clashes(self) -> Iterator[None]:
        try:
            yield
        except Contradiction:
            circuit, evidence, _ = self._without_cycles
            raise impossible(circuit, self.ground.observations, evidence, self._budget) from None


def _too_wide(wide: TooWide) -> LimitError:
    from thusly.probability.infer import sdd

    limit = limits.ODDS_TABLE
    message = (
        f"the model is too wide for exact odds: {int(wide.width)} or more yes-or-no variables"
        f" depend on each other at once, so its tables would pass the limit of {limit.value:,} rows"
    )
    hint = f"For estimates, give `samples` (--samples 10000). {limit.variable} raises the limit."
    if wide.suits_diagrams and not sdd.is_installed():
        hint += " The `sdd` extra reaches a little further."
    return LimitError(message, hint=hint)


def steps(
    rules: Rules,
    store: Store,
    queries: Sequence[Query],
    *,
    budget: Budget,
    given: Mapping[Variable, Cell] | None = None,
    allow_files: bool = False,
    cache: dict[Any, Any] | None = None,
    clauses: Mapping[Key, Sequence[Clause]] | None = None,
) -> Steps:
    """Ground the queries, or with none those that the program states.

    `given` are values for the queries' variables. `clauses` replace the program's own. `cache`
    keeps compiled code between calls without them.
    """
    cache = {} if cache is None or clauses else cache
    with collector_paused():
        if GroundingCode not in cache:
            cache[GroundingCode] = GroundingCode(rules, clauses or {})
        program = ground(cache[GroundingCode], store, queries, given or {}, budget, allow_files)
        return Steps(program, budget)


def odds(
    rules: Rules,
    store: Store,
    queries: Sequence[Query],
    *,
    samples: int | None = None,
    seed: int | None = None,
    **options: Any,
) -> Odds:
    """Exact odds, or with `samples` estimates. The `options` are those of `steps`."""
    if samples is not None and (type(samples) is not int or samples < 1):
        raise Error(f"`samples` must be a whole number, one or more, not {samples!r}")
    if seed is not None and type(seed) is not int:
        raise Error(f"`seed` must be a whole number, not {seed!r}")
    with collector_paused():
        model = steps(rules, store, queries, **options)
        if samples is None:
            return model._count()
        return model._estimate(samples, secrets.randbelow(10**6) if seed is None else seed)
