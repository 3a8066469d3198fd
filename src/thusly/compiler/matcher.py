"""Conditions and expressions compiled to plain functions, for callers that emit no code."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.join_order import calls_prolog
from thusly.compiler.module import Module
from thusly.compiler.steps import steps_of
from thusly.core.cells import Cell, Row
from thusly.core.source import Span
from thusly.core.terms import Pattern, Variable
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import Condition, Match
from thusly.syntax.model import Rules

__all__ = ["calls_prolog", "evaluator", "matcher"]


def matcher(
    rules: Rules,
    conditions: Sequence[Condition],
    bound: Sequence[Variable],
    wanted: Sequence[Pattern],
    *,
    seed: Match | None = None,
    snapshot: bool = False,
    indexed: bool = False,
) -> Callable[..., Iterator[Row]]:
    """A generator `f(relations, solver, budget, *bound)` of the cells of `wanted` in each match.

    A row may come again if `wanted` leaves variables out. With a `seed`, the rows that it ranges
    over come before `bound`. With `snapshot`, relations may change between matches. With
    `indexed` they must have ordered indexes, and matches come in no set order.
    """
    module = Module()
    emitter = JoinEmitter(module, rules, "matches", bound, ["seeds"] if seed else [])
    emitter.snapshot = snapshot or calls_prolog(conditions)
    emitter.remembers_groups, emitter.summarises, emitter.indexed = True, True, indexed
    steps = steps_of(rules, conditions, bound, variables_of(*wanted), seed)
    emitter.join(steps, lambda: emitter.line(f"yield {emitter.row(wanted)}"))
    emitter.finish()
    matches: Callable[..., Iterator[Row]] = module.load()["matches"]
    return matches


def evaluator(
    rules: Rules, expression: Pattern, bound: Sequence[Variable], span: Span | None = None
) -> Callable[..., Cell]:
    """A function from the cells of `bound` to the cell of an arithmetic expression."""
    module = Module()
    emitter = JoinEmitter(module, rules, "value", bound)
    emitter.span = span
    emitter.line(f"return {emitter.computed(expression)}")
    emitter.finish()
    return partial(module.load()["value"], None, None, None)
