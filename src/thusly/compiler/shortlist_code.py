"""The generated functions that keep the matches of a core (see `shortlist_plan.py`)."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.function_writer import tuple_text
from thusly.compiler.matcher import matcher
from thusly.compiler.module import Module
from thusly.compiler.range_scans import key_value
from thusly.compiler.ranked_join_plan import has_age
from thusly.compiler.ranked_scans import ChangeKind
from thusly.compiler.shortlist_limits import limit_test
from thusly.compiler.shortlist_plan import Core
from thusly.compiler.steps import by_name
from thusly.core.cells import Row
from thusly.core.terms import Pattern, Variable
from thusly.store import Columns
from thusly.syntax.analysis.binding import binds, variables_of, walk
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import Condition, Match, Not
from thusly.syntax.model import Rules


class _PartnerWatch(NamedTuple):
    """A change that may give a match partners, if its row has in `columns` what is `awaited`.

    `awaited` joins the partners ahead of this one, and so works for `B is A - 1 and not job(B)`.
    """

    kind: ChangeKind
    columns: Columns
    awaited: Callable[..., Iterator[Row]]


def _watches(
    rules: Rules, partners: Sequence[Condition], given: Sequence[Variable]
) -> Iterator[_PartnerWatch]:
    ordered, known = order(partners, given), set(given)
    for at, condition in enumerate(ordered):
        for fact in walk([condition]):
            if isinstance(fact, Match):
                args = {c: arg for c, arg in enumerate(fact.args) if variables_of(arg) <= known}
                awaited = matcher(rules, ordered[:at], given, list(args.values()), indexed=True)
                yield _PartnerWatch((fact.key, fact is condition), tuple(args), awaited)
        known |= binds(condition)


def _witnesses(
    rules: Rules, absences: Sequence[Not], given: Sequence[Variable]
) -> Iterator[_PartnerWatch]:
    """For each `not`, the removal of one whole row. `awaited` gives the rows that block a match."""
    for absence in absences:
        (fact,) = (each for each in absence.conditions if isinstance(each, Match))
        blockers = matcher(rules, absence.conditions, given, fact.args, indexed=True)
        yield _PartnerWatch((fact.key, False), tuple(range(len(fact.args))), blockers)


class CoreCode:
    """The functions of one core. A match has cells for `variables`; a bucket, for `grouping`.

    `given` are the context's variables and then the match's `own`.
    """

    def __init__(self, rules: Rules, core: Core, context: Sequence[Variable]) -> None:
        self.core = core
        bound = set[Variable]().union(*map(binds, core.facts))
        self.grouping = tuple(each for each in context if each in bound)
        self.bucket_places = [context.index(each) for each in self.grouping]
        self.own = by_name(bound.difference(context))
        self.variables = variables = (*self.grouping, *self.own)
        self.given = (*context, *self.own)
        self.fill = matcher(rules, core.facts, self.grouping, variables)
        self.from_rows = [
            (fact.key, matcher(rules, core.facts, (), variables, seed=fact)) for fact in core.facts
        ]
        self.partners = matcher(rules, core.partners, variables, (), indexed=True)
        self.limits = [(each.is_lower, limit_test(rules, each, self.given)) for each in core.limits]
        self.witnesses = list(_witnesses(rules, core.witnessed, variables))
        self.watches = [*self.witnesses, *_watches(rules, core.partners, variables)]
        self.aged = sum(has_age(rules, fact) for fact in core.facts)
        self.loose = [variables.index(each) for each in core.loose]
        self.split = [variables.index(each) for each in by_name(core.split)]
        function = partial(value_function, rules, variables)
        self.marks = function(self._marks)
        self.key = function(lambda out: key_value(out, core.limits[0].key) if core.limits else "0")
        self.terms = function(partial(_numbers, core.weight.terms))
        own_factors = [each for each in core.weight.factors if variables_of(each) <= bound]
        # Where one of these is zero, all weights give the same priority.
        self.own_factors = function(partial(_numbers, own_factors))
        self.offsets = value_function(rules, context, partial(_numbers, core.weight.offsets))
        self.factors = value_function(rules, self.given, partial(_numbers, core.weight.factors))

    def _marks(self, out: JoinEmitter) -> str:
        return tuple_text(
            f"{out.rows(fact.key)}.get({out.row(fact.args)})"
            if has_age(out.rules, fact)
            else f"({out.row(fact.args)} in {out.rows(fact.key)})"
            for fact in self.core.facts
        )


def _numbers(expressions: Sequence[Pattern], out: JoinEmitter) -> str:
    return tuple_text(map(out.number, expressions))


def value_function(
    rules: Rules, bound: Sequence[Variable], value: Callable[[JoinEmitter], str]
) -> Callable[..., Any]:
    """`f(relations, solver, budget, *bound)`, which gives the expression that `value` writes."""
    module = Module()
    out = JoinEmitter(module, rules, "value", bound)
    out.line(f"return {value(out)}")
    out.finish()
    function: Callable[..., Any] = module.load()["value"]
    return function
