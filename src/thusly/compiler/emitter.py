"""The code generator for joins: each step of a plan becomes a nested Python loop or a test."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import length_hint

from thusly.compiler import runtime
from thusly.compiler.absences import closing_absence
from thusly.compiler.aggregates import AGGREGATES
from thusly.compiler.function_writer import tuple_text
from thusly.compiler.intersections import Rival, rivals_of, write_intersection
from thusly.compiler.join_order import calls_prolog
from thusly.compiler.loops import LoopWriter
from thusly.compiler.range_aggregates import parted, write_summary
from thusly.compiler.range_bounds import columns_of
from thusly.compiler.range_scans import in_range_order, write_lookup
from thusly.compiler.ranges import Range, range_of
from thusly.compiler.steps import (
    AntiJoin,
    Bind,
    Count,
    Either,
    Exists,
    Filter,
    GroupAggregate,
    JoinStep,
    Scan,
    Solve,
    by_name,
    is_loop,
    is_test,
    steps_of,
)
from thusly.core.terms import Key, Variable
from thusly.store import Columns, ordered
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import (
    NUMERIC_AGGREGATES,
    PARTIAL_AGGREGATES,
    Condition,
    Evaluate,
    Match,
    Member,
)

# CPython refuses more than 20 nested blocks, so a longer join starts in a second function.
_LOOPS_IN_A_FUNCTION = 12
_NESTED_TESTS = 4


class JoinEmitter(LoopWriter):
    """Writes one function that runs a join plan.

    A seed's rows are the parameter `seeds`. With `snapshot`, each loop copies its rows first, so
    that relations may change while it runs. `carried` are locals that every inner function gets.
    With `remembers_groups`, a call of the function takes an aggregate once for each group.

    With `indexed`, scans use ordered indexes and intersections, and so give rows in no set order.
    With `summarises` too, it keeps partial aggregates of their ranges for the length of a call.
    """

    indexed = False
    carried: Sequence[str] = ()
    snapshot = False
    remembers_groups = False
    summarises = False
    _nesting = 0
    _gathered: GroupAggregate | None = None
    _earlier: Sequence[Match] = ()

    def rows(self, key: Key) -> str:
        return self.hoist(f"relations[{self.module.key(key)}].rows", "rows")

    def index(self, key: Key, columns: Columns) -> str:
        return self.hoist(f"relations[{self.module.key(key)}].index({columns})", "index")

    def join(self, steps: Sequence[JoinStep], innermost: Callable[[], object]) -> None:
        """Write the steps, and inside them what `innermost` writes. Joins may follow each other."""
        outer = self._in_loop, self._open_ifs
        self._in_loop, self._open_ifs = False, 0
        with self.scope():
            loops = [at for at, step in enumerate(steps) if is_loop(step)]
            if len(loops) > _LOOPS_IN_A_FUNCTION:
                split = loops[-_LOOPS_IN_A_FUNCTION]
                self._start_elsewhere(steps[:split])
                steps = steps[split:]
            span = self.span
            answered: dict[Condition, str] = {}
            for at, step in enumerate(steps):
                self.span = step.condition.span
                if self.indexed and isinstance(step, Scan):
                    self._earlier = [each.condition for each in steps[:at] if type(each) is Scan]
                    later = [each.condition for each in steps[at + 1 :]]
                    answered |= self.indexed_scan(step, later)
                elif step.condition in answered and is_test(step):
                    self.require(f"({answered[step.condition]} or {self.holds(step)})")
                else:
                    self.step(step)
            self.span = span
            innermost()
        self._in_loop, self._open_ifs = outer

    def _start_elsewhere(self, steps: Sequence[JoinStep]) -> None:
        given = list(self.locals)
        names: dict[Variable, str] = {}
        found: list[str] = []

        def hand_over() -> None:
            names.update(self.names)
            found.extend(self.locals[len(given) :])
            self.line(f"yield {tuple_text(found)}")

        with self.function("start", given) as start:
            self.join(steps, hand_over)
        self.names = names
        self.locals += found
        self.loop(tuple_text(found), f"{start}({', '.join(given)})")

    def step(self, step: JoinStep) -> None:
        """Write one step. Its block stays open to the end of the scope."""
        if is_test(step):
            self.require(self.holds(step))
            return
        match step:
            case Scan():
                self.scan(step)
            case Bind():
                self._bind(step)
            case Count():
                self._count(step)
            case Either():
                self._either_branch(step)
            case GroupAggregate():
                result = self.fresh("result")
                self.line(f"{result} = {self.aggregate(step)}")
                if step.condition.function in PARTIAL_AGGREGATES:
                    self.require(f"({result} is not None)")
                self.destructure(step.condition.result, result)
            case Solve():
                self.loop_over(step.outputs, self._solutions(step))

    def bucket(self, step: Scan) -> str:
        """The expression for the rows that may match."""
        match = step.condition
        if step.is_seed:
            return "seeds"
        if not step.columns:
            return self.rows(match.key)
        return f"{self.index(match.key, step.columns)}.get({self.wanted(step)}, ())"

    def wanted(self, step: Scan | Exists) -> str:
        """The expression that the step looks up in its index."""
        patterns = [step.condition.args[column] for column in step.columns]
        return self.cell(patterns[0]) if len(patterns) == 1 else self.row(patterns)

    def scan(self, step: Scan) -> None:
        self._loop_over_rows(step, self.bucket(step))

    def _loop_over_rows(self, step: Scan, rows: str) -> None:
        args = [None if c in step.columns else arg for c, arg in enumerate(step.condition.args)]
        self.loop_over(args, f"list({rows})" if self.snapshot else rows, burns=not step.single)

    def indexed_scan(self, step: Scan, later: Sequence[Condition]) -> dict[Condition, str]:
        """Write a scan that passes over rows which the later conditions would refuse.

        Gives the conditions that need no test while a local is true, each with that local.
        """
        has_many = not (step.is_seed or step.single)
        limits = self._range(step, later) if has_many else None
        rivals = rivals_of(step, self.names.keys(), later) if has_many else []
        if not (limits or rivals):
            if has_many and self.names and not step.columns:
                self.module.scans.add(step.condition.span)
            rows = self.bucket(step)
            if not (self.names or self._nesting or step.columns):
                rows = in_range_order(self, step.condition, rows, later)
            self._loop_over_rows(step, rows)
            return {}
        rows, exact = self.fresh("rows"), self.fresh("exact")
        stop = self._stop(step, limits, later) if limits else ""
        if step.columns:
            self.line(f"{rows}, {exact} = {self.bucket(step)}, False")
            self._narrow_bucket(step, rivals, limits, stop, rows, exact)
        elif limits:
            found = write_lookup(self, step.condition, (), "()", limits, stop)
            self.line(f"{rows}, {exact} = {found}")
        if limits and (gathered := self._gathered) and gathered.steps[:1] == (step,):
            self._summarise(gathered, limits, rows, exact)
        self._loop_over_rows(step, rows)
        return {each: exact for each in later if limits and limits.answers(each)}

    def _range(self, step: Scan, later: Sequence[Condition]) -> Range | None:
        """Fixed limits are worth an index only on a whole relation that is read many times."""
        limits = range_of(self.rules, step.condition, self.names.keys(), later, self._earlier)
        if limits and any(variables_of(each.value) for each in limits.bounds):
            return limits
        return limits if self.names and not step.columns else None

    def _stop(self, step: Scan, limits: Range, later: Sequence[Condition]) -> str:
        """The test that ends an open range, if a `not` does, as in "no row lies between"."""
        absence = closing_absence(self.rules, step.condition, self.names.keys(), limits, later)
        if absence is None:
            return ""
        (test,) = steps_of(self.rules, [absence], absence.shared, ())
        passed = self._passed()
        with self.function("is_open", [*passed, "row"]) as is_open:
            for variable, column in columns_of(step.condition).items():
                if variable not in self.names:
                    self.names[variable] = self.fresh("v")
                    self.line(f"{self.names[variable]} = row[{column}]")
            self.line(f"return {self.holds(test)}")
        return f"lambda row: {is_open}({', '.join([*passed, 'row'])})"

    def _summarise(self, step: GroupAggregate, limits: Range, rows: str, exact: str) -> None:
        if summary := write_summary(self, step, limits, partial(self.template, step)):
            few = f"(few := {summary}.cells({rows}, cells))"
            self.line(f"if {exact} and {few} is not None: return few")

    def _narrow_bucket(
        self,
        step: Scan,
        rivals: list[Rival],
        limits: Range | None,
        stop: str,
        rows: str,
        exact: str,
    ) -> None:
        is_large = f"if {self.constant(length_hint, 'size')}({rows}) > {ordered.WORTH_SORTING}:"
        for rival in rivals:
            with self.block(is_large):
                write_intersection(self, step, rival, rows)
        if limits:
            with self.block(is_large):
                wanted = self.wanted(step)
                found = write_lookup(self, step.condition, step.columns, wanted, limits, stop)
                self.line(f"{rows}, {exact} = {found}")

    def _bind(self, step: Bind) -> None:
        condition = step.condition
        if isinstance(condition, Evaluate):
            target, value = condition.target, self.computed(condition.expression)
        elif self.is_bound(condition.right):
            target, value = condition.left, self.cell(condition.right)
        else:
            target, value = condition.right, self.cell(condition.left)
        cell = self.fresh("v")
        self.line(f"{cell} = {value}")
        self.destructure(target, cell)

    def _member(self, member: Member) -> None:
        item, items = self.fresh("v"), self.members(member)
        if member.position is None:
            self.loop(item, f"dict.fromkeys({items})")
        else:
            self.loop(f"{(position := self.fresh('v'))}, {item}", f"enumerate({items})")
            self.destructure(member.position, position)
        self.burn()
        self.destructure(member.element, item)

    def _count(self, step: Count) -> None:
        if isinstance(step.condition, Member):
            self._member(step.condition)
            return
        low, high, target = step.condition.low, step.condition.high, step.condition.target
        bounds = f"{self.number(low)}, {self.number('inf' if high == 'infinite' else high)}"
        if self.is_bound(target):
            is_between = self.constant(runtime.is_between, "is_between")
            self.require(f"{is_between}({bounds}, {self.cell(target)}, {step.is_strict})")
        else:
            number = self.fresh("v")
            self.loop(number, f"{self.constant(runtime.between, 'between')}({bounds}, budget)")
            self.burn()
            self.destructure(target, number)

    def _solutions(self, step: Solve) -> str:
        solve = self.constant(runtime.solve, "solve")
        return f"{solve}({self.constant(step)}, {self.row(step.inputs)}, solver, budget)"

    @contextmanager
    def _inside(self, shared: Iterable[Variable]) -> Iterator[None]:
        """Within a `not`, an `or` or an aggregate, which see only the variables they share."""
        with self.scope():
            self.names = {each: self.names[each] for each in by_name(shared) if each in self.names}
            self._nesting += 1
            yield
            self._nesting -= 1

    def _passed(self) -> list[str]:
        return list(dict.fromkeys([*self.names.values(), *self.carried]))

    def _either_branch(self, step: Either) -> None:
        def give() -> None:
            self.line(f"yield {tuple_text(self.names.get(each, 'None') for each in step.outputs)}")

        with self._inside(step.condition.shared):
            passed = self._passed()
            with self.function("either", passed) as either:
                for branch in step.branches:
                    self.join(branch, give)
                if not step.branches:
                    self.line("return ()")
        self.loop_over(step.outputs, f"dict.fromkeys({either}({', '.join(passed)}))")

    def aggregate(self, step: GroupAggregate) -> str:
        """The expression for an aggregate's result, which is None where it does not hold."""
        function = step.condition.function
        gather, passed = self.gatherer(step)
        result_of = self.constant(AGGREGATES[function], f"{function}_of")
        result = f"{result_of}({gather}({', '.join(passed)}))"
        if not self.remembers_groups:
            return result
        # Many matches may ask about one group: each order about its customer's total.
        known, group = self.table("groups"), self.row(by_name(step.condition.shared))
        return (
            f"({known}[{group}] if {group} in {known} else {known}.setdefault({group}, {result}))"
        )

    def gatherer(self, step: GroupAggregate) -> tuple[str, list[str]]:
        """An inner function that lists what an aggregate is taken over, and its arguments."""
        with self._inside(step.condition.shared):
            passed = self._passed()
            with self.function("gather", passed) as gather:
                self.line("cells = []")
                may_summarise = self.indexed and self.summarises and not self.snapshot
                for part in parted(self.rules, step) if may_summarise else [step]:
                    self._gathered = part if may_summarise else None
                    self.join(part.steps, lambda: self.line(f"cells.append({self.template(step)})"))
                self.line("return cells")
        return gather, passed

    def template(self, step: GroupAggregate) -> str:
        function, template = step.condition.function, step.condition.template
        if function == "count" or template is None:
            return "1"
        return self.computed(template) if function in NUMERIC_AGGREGATES else self.cell(template)

    def holds(self, step: JoinStep) -> str:
        """The expression for a step that binds nothing."""
        match step:
            case Exists(condition=match):
                if len(step.columns) == len(match.args):
                    return f"({self.row(match.args)} in {self.rows(match.key)})"
                if not step.columns:
                    return f"bool({self.rows(match.key)})"
                return f"({self.wanted(step)} in {self.index(match.key, step.columns)})"
            case Filter():
                return self.test(step.condition)
            case AntiJoin():
                with self._inside(step.condition.shared):
                    return f"(not {self._some_match(step.steps)})"
            case Either():
                with self._inside(step.condition.shared):
                    return f"({' or '.join(map(self._some_match, step.branches)) or False})"
            case Solve():
                return f"(next({self._solutions(step)}, None) is not None)"
        raise TypeError(f"{type(step).__name__} is not a test")

    def _some_match(self, steps: Sequence[JoinStep]) -> str:
        if all(map(is_test, steps)) and self._nesting % _NESTED_TESTS:
            tests = [self.holds(step) for step in steps]
            return tests[0] if len(tests) == 1 else f"({' and '.join(tests) or True})"
        passed = self._passed()
        # It ends before its caller can change a fact, so only its own Prolog goals need copies.
        snapshot = self.snapshot
        self.snapshot &= calls_prolog([step.condition for step in steps])
        with self.function("exists", passed) as exists:
            self.join(steps, lambda: self.line("return True"))
        self.snapshot = snapshot
        return f"{exists}({', '.join(passed)})"
