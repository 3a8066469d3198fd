"""Band joins in a first derivation: two relations that comparisons tie together are merged.

The join's first two loops become one call of `store/merge_join.py`, and the steps after them run on
each pair. If there are none, and no head can come twice, the pairs are the derived relation.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

from thusly.compiler.absences import closing_absence
from thusly.compiler.function_writer import tuple_text
from thusly.compiler.join_order import outer_variables
from thusly.compiler.range_bounds import RangeBound, SortKey
from thusly.compiler.range_scans import key_value, operator_name, plain_column, reading_row
from thusly.compiler.ranges import Range, range_of
from thusly.compiler.steps import JoinStep, Scan, by_name, is_loop, is_test
from thusly.core import limits
from thusly.core.terms import Pattern, Variable
from thusly.datalog.emitters import WholeEmitter
from thusly.store import Columns
from thusly.store.factorised import FactorisedRelation, FactorisedRows
from thusly.store.merge_join import MergeKey, MergeLimit, MergeSide, merge_join
from thusly.syntax.analysis.binding import binds, mentioned, variables_of
from thusly.syntax.conditions import Evaluate, Match
from thusly.syntax.model import Definition, Rules
from thusly.syntax.records import Record

# Making rows later is not held to any budget, so there must not be far more than were read.
_PENDING_FOR_A_ROW = 32


class Band(NamedTuple):
    """A join as the steps for its outer rows, a range of `inner` for each, and the steps after."""

    outer: Sequence[JoinStep]
    known: set[Variable]
    inner: Scan
    limits: Range
    rest: list[JoinStep]


def band_of(rules: Rules, steps: Sequence[JoinStep]) -> Band | None:
    """The steps as a band, if the first loop gives the second limits on one key."""
    loops = [at for at, each in enumerate(steps) if is_loop(each) and not _is_single(each)]
    if len(loops) < 2 or not isinstance(inner := steps[loops[1]], Scan):
        return None
    outer, later = steps[: loops[1]], steps[loops[1] + 1 :]
    known = set[Variable]().union(*(outer_variables(each.condition) for each in outer))
    conditions = [each.condition for each in later]
    found = range_of(rules, inner.condition, known, conditions)
    if found is None or not any(variables_of(each.value) for each in found.bounds):
        return None
    if len({each.key for each in found.bounds}) > 1 or found.bounds[0].key.unless:
        return None
    if closing_absence(rules, inner.condition, known, found, conditions):
        return None
    rest = [each for each in later if not (is_test(each) and found.answers(each.condition))]
    return Band(outer, known, inner, found, rest)


def _without_unread(steps: Sequence[JoinStep], wanted: set[Variable], band: Band) -> list[JoinStep]:
    """The steps, but for each `is` that only named a part of the limits."""
    named = set[Variable]().union(*(mentioned(each.condition) for each in band.limits.bounds))
    named -= wanted | band.known | binds(band.inner.condition)
    readers = Counter(variable for each in steps for variable in outer_variables(each.condition))

    def is_unread(step: JoinStep) -> bool:
        target = step.condition.target if isinstance(step.condition, Evaluate) else None
        return type(target) is Variable and target in named and readers[target] == 1

    return list(filterfalse(is_unread, steps))


def _is_single(step: JoinStep) -> bool:
    return isinstance(step, Scan) and step.single


def pending(
    pairs: FactorisedRows, layout: Columns, mark: int, rows_read: int, record: Record | None
) -> FactorisedRelation | None:
    """The pairs as a relation, if they can stay factorised. They must fit `record` as they are."""
    if pairs.size > min(_PENDING_FOR_A_ROW * rows_read, limits.TABLE_SIZE.value):
        return None
    if record and not record.fit_as_they_are([pairs.columns[at] for at in layout]):
        return None
    return FactorisedRelation(pairs, layout, mark) if pairs.are_distinct() else None


class BandEmitter(WholeEmitter):
    """Writes a whole join as a merge, and as the usual loops for values that cannot be merged.

    The function returns a relation in place of marking `found`, if it has one that is pending.
    """

    def body(
        self, definition: Definition, steps: Sequence[JoinStep], mark_head: Callable[[], None]
    ) -> None:
        band = band_of(self.rules, steps)
        assert band is not None
        self.module.meters[self.name] = lambda local: sum(
            len(local.get(name) or ()) for name in ("found", "relation")
        )
        known, own = band.known, binds(band.inner.condition) - band.known
        heads = list(dict.fromkeys(definition.args))
        rest = _without_unread(band.rest, variables_of(*heads), band)
        is_head_kept = not rest and all(
            variables_of(arg) <= known or variables_of(arg) <= own for arg in heads
        )
        wanted: Sequence[Pattern] = heads
        if not is_head_kept:
            used = variables_of(*heads).union(*(outer_variables(s.condition) for s in rest))
            wanted = by_name(used & (known | own))
        outside = [each for each in wanted if variables_of(each) <= known]
        inside = [each for each in wanted if each not in outside]
        kept = [*outside, *inside]
        self.span = band.inner.condition.span
        self._merge(band, outside, inside)
        with self.block("if pairs is None:"):
            self.join(steps, mark_head)
        if is_head_kept:
            layout = tuple(map(kept.index, definition.args))
            record = self.constant(self.converting(definition))
            arguments = f"pairs, {layout}, mark, len(outer.rows) + len(inner.rows), {record}"
            with self.block(f"elif relation := {self.constant(pending, 'pending')}({arguments}):"):
                self.line("return relation")
        with self.block("else:"), self.scope():
            self.loop_over(kept, f"pairs.rows({tuple(range(len(kept)))})")
            self.join(rest, mark_head)

    def _merge(self, band: Band, outside: list[Pattern], inside: list[Pattern]) -> None:
        bounds, key = band.limits.bounds, band.limits.bounds[0].key
        equal = by_name(binds(band.inner.condition) & band.known)
        compared = variables_of(key.pattern, *(each.value for each in bounds))
        outer = self._side("outer", band.outer, equal, outside, compared & band.known)
        scan = replace(band.inner, columns=())
        inner = self._side("inner", [scan], equal, inside, compared - band.known)
        self.line(f"key = {self._key(key, inner)}")
        self.line("limits = []")
        for bound in bounds:
            self.line(f"limits.append({self._limit(bound, outer, inner)})")
        merge = self.constant(merge_join, "merge_join")
        self.line(f"pairs = {merge}(outer, inner, key, limits, budget)")

    def _side(
        self,
        name: str,
        steps: Sequence[JoinStep],
        equal: Sequence[Variable],
        kept: Sequence[Pattern],
        compared: set[Variable],
    ) -> Match:
        """Write a `MergeSide` into the local `name`, and give the form of its rows."""
        cells = tuple(dict.fromkeys([*equal, *kept, *by_name(compared)]))
        first = steps[0]
        if len(steps) == 1 and isinstance(first, Scan) and _has_as_columns(first.condition, cells):
            form, rows = first.condition, self.rows(first.condition.key)
        else:
            form, rows = Match((name, len(cells)), cells, first.condition.span), self.fresh("rows")
            self.line(f"{rows} = []")
            self.join(steps, lambda: self.line(f"{rows}.append({self.row(cells)})"))
        columns = [tuple_text(str(form.args.index(x)) for x in each) for each in (equal, kept)]
        self.line(f"{name} = {self.constant(MergeSide, 'MergeSide')}({rows}, {', '.join(columns)})")
        return form

    def _key(self, key: SortKey, form: Match) -> str:
        with reading_row(self, form):
            function = f"lambda row: {key_value(self, key)}"
        return f"{self.constant(MergeKey, 'MergeKey')}({function}, {plain_column(key, form)})"

    def _limit(self, bound: RangeBound, outer: Match, inner: Match) -> str:
        value = self._key(bound.key._replace(pattern=bound.value), outer)
        parts = [operator_name(self, bound.operator), value]
        if bound.rearranged and bound.test:
            with reading_row(self, outer, "other"), reading_row(self, inner):
                parts += f"lambda other, row: {self.test(bound.test)}", self.constant(bound.trusted)
        return f"{self.constant(MergeLimit, 'MergeLimit')}({', '.join(parts)})"


def _has_as_columns(match: Match, cells: Sequence[Pattern]) -> bool:
    """Whether every row fits the match, and holds these as it is."""
    are_free = all(type(arg) is Variable for arg in match.args)
    return are_free and len({*match.args}) == len(match.args) and {*cells} <= {*match.args}
