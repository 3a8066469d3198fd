"""The three steps, end to end: ground, compile, infer."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from thusly.core import limits
from thusly.core.budget import Budget, collector_paused
from thusly.core.cells import Cell, freeze
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key
from thusly.probability.compile.circuit import Circuit, through
from thusly.probability.compile.least_model import least_model
from thusly.probability.compile.simplify import Model, simplify
from thusly.probability.compile.unit_propagation import Contradiction
from thusly.probability.compile.unsat_core import impossible
from thusly.probability.ground.bodies import NeedsDerivations
from thusly.probability.ground.grounder import GroundingCode, GroundingRequest, ground
from thusly.probability.ground.program import FALSE
from thusly.probability.ground.recorder import Recorder
from thusly.probability.infer.model_counting import count
from thusly.probability.infer.mpe import most_probable_world
from thusly.probability.infer.smc import TooFewWorlds
from thusly.probability.infer.variable_elimination import TooWide
from thusly.probability.proof_search import ProofSearch
from thusly.probability.proof_steps import ProofSteps
from thusly.results.odds import Odds
from thusly.results.proof import Explanation, Failure, Proof
from thusly.results.world import Likeliest
from thusly.store import Store
from thusly.syntax import Rules
from thusly.syntax.model import Clause

_Result = TypeVar("_Result")
_FEW_ROWS = 200


class OddsProblem(NamedTuple):
    """A program, its facts and a question about their odds.

    `clauses` replace the program's own. `cache` keeps compiled code between calls without them.
    """

    rules: Rules
    store: Store
    question: GroundingRequest
    budget: Budget
    allow_files: bool
    cache: dict[Any, Any]
    clauses: Mapping[Key, Sequence[Clause]]


class _Compiled(NamedTuple):
    """A ground program as a circuit, with the literals of its evidence and queries."""

    circuit: Circuit
    formula: dict[int, int]
    evidence: list[int]
    queries: dict[str, int]


class Steps:
    """A model at each step. As text, `ground` and `simplified` are programs of the same odds."""

    def __init__(self, problem: OddsProblem, explaining: bool = False) -> None:
        self._budget = problem.budget
        with collector_paused():
            self._recorder = _ground(problem, explaining)
        self.ground = self._recorder.program

    def _compile(self, with_tables: bool) -> _Compiled:
        program = self.ground
        observed = [seen.literal for seen in program.observations]
        wanted = [*observed, *program.queries.values()]
        circuit, formula = least_model(program, wanted, self._budget, with_tables)
        queries = {goal: through(formula, literal) for goal, literal in program.queries.items()}
        for goal in program.optional:
            if queries[goal] == FALSE:
                del queries[goal]
        return _Compiled(circuit, formula, [through(formula, n) for n in observed], queries)

    @cached_property
    def _with_tables(self) -> _Compiled:
        return self._compile(with_tables=True)

    @cached_property
    def _with_gates(self) -> _Compiled:
        return self._compile(False) if self._with_tables.circuit.tables else self._with_tables

    @cached_property
    def simplified(self) -> Model:
        return self._infer(self._with_gates, lambda model: model)

    def _infer(self, compiled: _Compiled, method: Callable[[Model], _Result]) -> _Result:
        circuit, _, evidence, queries = compiled
        try:
            return method(simplify(circuit, evidence, queries))
        except Contradiction:
            raise impossible(circuit, self.ground.observations, evidence, self._budget) from None

    def _without_impossible_lists(self, chances: Mapping[str, float]) -> Mapping[str, float]:
        """`findall` tries every subset of the proofs, though most may exclude each other."""
        if not self._recorder.has_uncertain_lists:
            return chances
        optional = self.ground.optional
        return {
            goal: chance
            for goal, chance in chances.items()
            if chance or goal not in optional or "[" not in goal
        }

    def _exactly(
        self, method: Callable[[Model, Budget], _Result], refusal: Callable[[TooWide], LimitError]
    ) -> _Result:
        """Conditional tables suit a network. Gates may still do where most is rules."""
        try:
            return self._infer(self._with_tables, lambda model: method(model, self._budget))
        except TooWide as wide:
            circuit = self._with_tables.circuit
            rows = [row for table in circuit.tables.values() for row in table]
            uncertain = sum(len(row.weights) > 1 for row in rows)
            if rows and uncertain <= max(len(circuit.gates), len(rows) // 2, _FEW_ROWS):
                with suppress(TooWide):
                    return self._infer(self._with_gates, lambda model: method(model, self._budget))
            raise refusal(wide) from None


def _ground(problem: OddsProblem, explaining: bool) -> Recorder:
    rules, store, question, budget, allow_files, cache, clauses = problem
    cache = {} if clauses else cache

    def attempt(with_derivations: bool) -> Recorder:
        if (key := (with_derivations, explaining)) not in cache:
            cache[key] = GroundingCode(rules, clauses, *key)
        return ground(cache[key], store, question, budget, allow_files)

    # Few programs need the copies for `findall`, and making them would double the rewriting.
    try:
        return attempt((True, explaining) in cache)
    except NeedsDerivations:
        return attempt(True)


def _width_message(wide: TooWide, task: str) -> str:
    return (
        f"the model is too wide for {task}: {int(wide.width)} or more yes-or-no variables"
        " depend on each other at once, so its tables would pass the limit of"
        f" {limits.ODDS_TABLE.value:,} rows"
    )


def _too_wide_for_a_world(wide: TooWide) -> LimitError:
    hint = "`odds` with `samples` estimates each goal."
    return LimitError(_width_message(wide, "its likeliest world"), hint=hint)


def _too_wide(wide: TooWide) -> LimitError:
    from thusly.probability.infer import sdd

    limit = limits.ODDS_TABLE
    hint = f"For estimates, give `samples` (--samples 10000). {limit.variable} raises the limit."
    if wide.suits_diagrams and not sdd.is_installed():
        hint += " The `sdd` extra reaches a little further."
    return LimitError(_width_message(wide, "exact odds"), hint=hint)


def odds(problem: OddsProblem, samples: int | None, seed: int | None) -> Odds:
    """Exact odds, or with `samples` estimates."""
    if samples is not None and (type(samples) is not int or samples < 1):
        raise Error(f"`samples` must be a whole number, one or more, not {samples!r}")
    if seed is not None and type(seed) is not int:
        raise Error(f"`seed` must be a whole number, not {seed!r}")
    with collector_paused():
        steps = Steps(problem)
        if samples is None:
            return Odds(steps._without_impossible_lists(steps._exactly(count, _too_wide)))
        from thusly.probability.infer.sampling import estimate

        chosen = secrets.randbelow(10**6) if seed is None else seed
        method = partial(estimate, samples=samples, seed=chosen, budget=problem.budget)
        try:
            return steps._infer(steps._with_tables, method)
        except TooFewWorlds:
            # Among gates, a world that misses unlikely evidence can be moved until it fits.
            if steps._with_gates is steps._with_tables:
                raise
            return steps._infer(steps._with_gates, method)


def likeliest(problem: OddsProblem) -> Likeliest:
    with collector_paused():
        steps = Steps(problem._replace(question=problem.question._replace(all_chances=True)))
        return Likeliest(*steps._exactly(most_probable_world, _too_wide_for_a_world))


def likeliest_proof(problem: OddsProblem, explain: Callable[[Cell], Explanation]) -> Explanation:
    """The likeliest proof of the one query's likeliest answer. `explain` proves certain goals."""
    steps, budget = Steps(problem, explaining=True), problem.budget
    chances = steps._exactly(count, _too_wide)
    text = max(chances, key=chances.__getitem__, default="")
    if not chances.get(text):
        given = " that fits the evidence" if steps.ground.observations else ""
        goal = freeze(problem.question.queries[0].goal)
        return Failure("chance", goal, note=f"holds in no world{given}")
    circuit, formula, evidence, _ = steps._with_tables
    answer, bodies = steps._recorder.asked[text]

    def weigh(literals: list[int]) -> float:
        try:
            return count(simplify(circuit, evidence, {text: circuit.all_of(literals)}), budget)[
                text
            ]
        except TooWide as wide:
            raise _too_wide(wide) from None

    program = steps.ground
    top = program.add_atom()
    program.rules[top], formula[top] = (
        dict.fromkeys(bodies),
        through(formula, program.queries[text]),
    )
    proof = ProofSearch(program, circuit, formula, evidence, weigh, budget).best(top)
    assert proof is not None
    goal, support = steps._recorder.reasons[answer, proof.bodies[top]]
    step = ProofSteps(steps._recorder, proof, explain).of(goal, support)
    which = "its likeliest proof" if proof.is_best else "the likeliest proof found"
    note = f"odds {chances[text]:.8g}; {which} has {proof.probability:.8g}"
    return Proof("odds", goal, step.because if step.kind == "conjunction" else (step,), note)
