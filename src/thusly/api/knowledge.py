"""A knowledge base: one set of facts, and the four ways to reason from them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, TextIO

from thusly.api import bulk, explaining, merged_rows, queries, updates
from thusly.api.arguments import one_of, path_of, text_of
from thusly.api.engines import Engines
from thusly.api.names import require_name
from thusly.api.rows import field_cells, named_row
from thusly.api.transactions import Transactional, changes, reads
from thusly.core.budget import Budget, collector_paused
from thusly.core.decoding import stated_encoding
from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.files import read_source
from thusly.core.terms import Key, key_of
from thusly.results.answers import Answer, Answers, Facts
from thusly.syntax import Query
from thusly.syntax.queries import read_facts
from thusly.syntax.reader import known_strategy
from thusly.syntax.records import Record

if TYPE_CHECKING:
    from datetime import date, datetime

    from thusly.api.consultations import Consultation
    from thusly.api.fact_files import DateOrder, DecimalMark
    from thusly.api.planning import Move
    from thusly.api.program import Program
    from thusly.probability import OddsProblem, Steps
    from thusly.results.comparison import Comparison
    from thusly.results.odds import Odds
    from thusly.results.plan import Plan, Replay
    from thusly.results.profile import Profile
    from thusly.results.proof import Explanation
    from thusly.results.question import Question
    from thusly.results.resolution_tree import ResolutionTree
    from thusly.results.run import Run
    from thusly.results.world import Likeliest
    from thusly.syntax.conditions import Condition

Direction = Literal["backward", "forward"]
FilePath = str | os.PathLike[str]


class KnowledgeBase(Transactional):
    """The facts of one case, and all that follows from them. Made by `Program.start`.

    Every call that reasons takes `max_steps` and `timeout` (seconds). When they are spent, `run`
    and `plan` end with the status `limit`, and the others raise `LimitError`.
    """

    __slots__ = ("_asker", "_handlers", "_merged", "program")

    def __init__(self, program: Program, engines: Engines) -> None:
        super().__init__(engines)
        self.program = program
        self._handlers: dict[str, Callable[..., object]] = {}
        self._asker: Callable[[Question], Any] | None = None
        # Warnings of equal rows, which wait for a goal that aggregates their relation.
        self._merged: Mapping[Key, Problem] = {}

    @reads
    def fork(self) -> KnowledgeBase:
        """A copy for a what-if, with the same handlers. Neither sees the other's changes."""
        return self._holding(self._engines.fork())

    def profile(self) -> AbstractContextManager[Profile]:
        """A context whose `Profile` lists, when it ends, the rules by their time and rows in it."""
        from thusly.api.profiling import profiled

        return profiled(self.program._code.rules)

    @reads
    def write_to(self, stream: TextIO) -> None:
        """Send what the rules write to this stream, in place of standard output."""
        if not callable(getattr(stream, "write", None)):
            raise Error(f"`write_to` needs a text stream, such as a StringIO, not {stream!r:.40}")
        self._engines.write_to(stream)

    def _holding(self, engines: Engines) -> KnowledgeBase:
        clone = KnowledgeBase(self.program, engines)
        clone._handlers, clone._asker = dict(self._handlers), self._asker
        clone._merged = self._merged
        return clone

    def __copy__(self, _memo: object = None) -> KnowledgeBase:
        return self.fork()

    __deepcopy__ = __copy__

    @reads
    def __reduce__(self) -> tuple[Any, ...]:
        from thusly.api.storage import pickled

        return _unpickled, (self.program, *pickled(self._engines))

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {self.program!r}>"

    # The calls that take only microseconds spell out `@reads` or `@changes`, which would add a
    # tenth to their time.

    # Facts

    @changes
    def tell(self, text: str) -> int:
        """Add facts that are written in the rule language, and say how many are new."""
        return updates.tell_facts(
            self._engines, read_facts(text_of(text), self._engines.code.rules)
        )

    def add(self, name: str, /, *values: Any, **fields: Any) -> bool:
        """Add a fact from its values, or a record from its fields, and say whether it is new."""
        key, row = named_row(self._engines.code.names, name, self._record(name), values, fields)
        with self._lock:
            if self._observers is None and not self._readers:
                return updates.tell_one(self._engines, key, row)
            return self._change(updates.tell_one, key, row)

    @changes
    def add_all(self, name: str, rows: Any) -> int:
        """Add tuples, dicts, dataclasses, pydantic models or a data frame: all of them, or none."""
        return self._noting(bulk.add_rows(self._engines, name, self._record(name), rows))

    @changes
    def add_file(
        self,
        name: str,
        path: FilePath,
        *,
        decimal: DecimalMark | None = None,
        dates: DateOrder | None = None,
        header: bool | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> int:
        """Add the rows of a CSV, TSV, JSON or JSON Lines file, or of a workbook's `sheet`.

        The options settle ambiguities. `encoding` is that of a file that is not Unicode.
        """
        from thusly.api.fact_files import Conventions

        record, stated = self._record(name), Conventions(decimal, dates, header, sheet)
        with stated_encoding(encoding):
            return self._noting(bulk.add_file(self._engines, name, record, path_of(path), stated))

    def _noting(self, added: bulk.Added) -> int:
        if added.merged:
            self._merged = {**self._merged, **added.merged}
        return added.new

    def remove(self, name: str, /, *values: Any, **fields: Any) -> bool:
        """Remove a told fact, or all rows with the given fields, and say whether there was any."""
        record = self._record(name)
        if record is None or not fields or values:
            key, row = named_row(self._engines.code.names, name, record, values, fields)
            with self._lock:
                if self._observers is None and not self._readers:
                    return updates.untell_one(self._engines, key, row)
                return self._change(updates.untell_one, key, row)
        with self._lock:
            return self._change(updates.untell_all, record.key, field_cells(record, fields))

    def update(self, name: str, /, **fields: Any) -> None:
        """Change the given fields of the told record that has the given key."""
        record = self._record(name)
        if record is None or not record.key_columns:
            with self._lock:
                self._engines.code.names.existing(name, self._engines.told_keys())
            raise Error(f"`update` needs a record with a key, and `{name}` is none")
        cells = field_cells(record, fields)
        with self._lock:
            if self._observers is None and not self._readers:
                return updates.update(self._engines, record, cells)
            return self._change(updates.update, record, cells)

    def facts(
        self, name: str, *, max_steps: int | None = None, timeout: float | None = None
    ) -> Facts:
        """The told and derived rows of `name` or `name/arity`; named tuples for a record."""
        record = self._record(name)
        with self._lock, collector_paused():
            engines = self._engines
            names = engines.code.names
            keys = [record.key] if record else names.by_name.get(name)
            keys = keys or names.existing(name, engines.told_keys())
            if len(keys) == 1:
                return queries.rows_of(engines, keys[0], max_steps, timeout)
            parts = map(
                partial(queries.rows_of, engines, max_steps=max_steps, timeout=timeout), keys
            )
            return Facts(chain.from_iterable(parts))

    def write_file(self, name: str, path: FilePath) -> None:
        """Write a relation as CSV, TSV, JSON or JSON Lines, by the path's ending."""
        from thusly.api.fact_files import warn_of_lost_types, write_table

        rows, record = self.facts(name), self._engines.code.names.record(name)
        # What rules conclude is written for people and other programs, and not to be read back.
        if any(name.partition("/")[0] == told for told, _ in [*self._engines.told]):
            warn_of_lost_types(path_of(path), name, rows, record)
        write_table(path_of(path), rows, record)

    @reads
    def watch(self, name: str, function: Callable[[Facts, Facts], object]) -> Callable[[], None]:
        """Call `function(added, removed)` after each call or transaction that changes a relation.

        The relation may be told or derived. The result is a function that ends the watch.
        """
        from thusly.api.watching import Watches, watched_keys

        keys, observers = watched_keys(self._engines, name, function), self._observed()
        if self._depth:
            raise Error("a watch cannot begin inside a transaction, a handler or a watcher")
        watches = observers.watches = observers.watches or Watches(self._engines)
        return partial(watches.remove, watches.add(keys, function))

    # Storage

    @reads
    def save(self, path: FilePath) -> None:
        """Write the whole state to a file, for `Program.restore` or `Program.open`."""
        from thusly.api.storage import save

        save(self.program, self._engines, path_of(path))

    @reads
    def as_of(self, time: datetime | date | float | str) -> KnowledgeBase:
        """A read-only view of a durable knowledge base as it was then, under the rules it had."""
        from thusly.api.storage import as_of

        view = KnowledgeBase(*as_of(self.program, self._journal("as_of").database, time))
        hint = "For a what-if, change its `fork()`."
        view._observed().refusal = "a view of the past cannot be changed", hint
        return view

    @reads
    def forget(self, before: datetime | date | float | str) -> None:
        """Drop the history that `as_of` needs for times before this one. Present facts stay."""
        from thusly.api.storage import forget

        if self._depth:
            raise Error("history cannot be forgotten inside a transaction, a handler or a watcher")
        forget(self.program, self._journal("forget").database, before)

    # Asking

    def ask(
        self,
        goal: str,
        /,
        *,
        direction: Direction = "backward",
        seed: int | None = None,
        max_steps: int | None = None,
        timeout: float | None = None,
        **values: Any,
    ) -> Answers:
        """The answers to a goal, lazily. Other keywords give values to the goal's variables."""
        is_forward = one_of("direction", direction, ("backward", "forward")) == "forward"
        with self._lock:
            query = self._query(goal)
            rules = self._engines.code.rules
            given = queries.given_values(rules, [query], values)
            answers = self._solve(query, given, Budget(max_steps, timeout), is_forward, seed)
        names = [each.name for each in query.variables]
        return Answers(names, answers, query.operators or rules.operators, self._lock)

    def _solve(
        self,
        query: Query,
        given: queries.Bindings,
        budget: Budget,
        is_forward: bool = False,
        seed: int | None = None,
        *,
        may_change: bool = False,
    ) -> Iterator[Answer]:
        code = self._engines.code
        ask = queries.ask_forward if is_forward else partial(queries.ask_backward, seed=seed)
        if self._asker is not None and not is_forward and code.may_ask(query):
            from thusly.api.consultations import ask_consulting

            ask, may_change = partial(ask_consulting, self._asker, seed=seed), True
        may_change = may_change or code.may_change(query)
        return self._answers(lambda engines: ask(engines, query, given, budget), may_change)

    @reads
    def on_ask(self, function: Callable[[Question], Any] | None) -> None:
        """Have `ask` and `holds` call `function` for each askable that they need and nothing told.

        It returns True, False, None for unknown, or a value. With None, nothing more is asked.
        """
        if function is not None and not callable(function):
            raise Error(f"`on_ask` needs a function, not {function!r:.40}")
        self._asker = function

    def consult(
        self,
        goal: str,
        replies: Iterable[Any] = (),
        /,
        *,
        limit: int | None = None,
        **options: Any,
    ) -> Consultation:
        """Answer a goal on a fork with these replies, in order, up to the first open question.

        A text is read as if it were typed. The other keywords are those of `ask`.
        """
        from thusly.api.consultations import replay

        most = None if limit is None else explaining.positive("limit", limit)
        return replay(self, goal, replies, most, options)

    def holds(self, goal: str, /, **options: Any) -> bool:
        """Whether the goal has an answer. It takes the same keywords as `ask`."""
        with self._lock:
            return next(self.ask(goal, **options), None) is not None

    @reads
    def why(
        self,
        goal: str | int,
        /,
        *,
        answer: int | None = None,
        seed: int | None = None,
        evidence: str | Sequence[str] = (),
        max_steps: int | None = None,
        timeout: float | None = None,
        **values: Any,
    ) -> Explanation:
        """A `Proof` of the goal or, if it does not hold, the `Failure` that says why not.

        `answer` numbers, from 1, the answer to prove, as `ask` gives them with this `seed`.
        `evidence` is as for `odds`.
        """
        if (
            by_chance := explaining.by_chance(
                self._engines, goal, evidence, values, Budget(max_steps, timeout)
            )
        ) is not None:
            return explaining.in_words(self._engines, by_chance)
        query, given = explaining.goal_and_values(self._engines, self._query, goal, values)
        proof = explaining.why(
            self._engines, query, given, Budget(max_steps, timeout), answer, seed
        )
        return explaining.in_words(self._engines, proof)

    @reads
    def why_not(
        self,
        goal: str | int,
        /,
        *,
        evidence: str | Sequence[str] = (),
        max_steps: int | None = None,
        timeout: float | None = None,
        **values: Any,
    ) -> Explanation:
        """Why the goal does not hold, or the named production did not fire; else its `Proof`."""
        if (
            by_chance := explaining.by_chance(
                self._engines, goal, evidence, values, Budget(max_steps, timeout)
            )
        ) is not None:
            return explaining.in_words(self._engines, by_chance)
        query, given = explaining.goal_and_values(self._engines, self._query, goal, values)
        explainer = explaining.explainer_of(self._engines)
        failure = explainer.why_not(query, given, Budget(max_steps, timeout))
        return explaining.in_words(self._engines, failure)

    @reads
    def resolution_tree(
        self,
        goal: str,
        /,
        *,
        limit: int | None = None,
        max_nodes: int = 1000,
        seed: int | None = None,
        max_steps: int | None = None,
        timeout: float | None = None,
        **values: Any,
    ) -> ResolutionTree:
        """Prolog's search for the goal, up to `limit` answers. Like `why`, it runs on a copy."""
        query = self._query(goal)
        given = queries.given_values(self._engines.code.rules, [query], values)
        return explaining.resolution_tree(
            self._engines, query, given, limit, max_nodes, seed, max_steps, timeout
        )

    # Running

    @reads
    def on(self, action: str, handler: Callable[..., object]) -> None:
        """Call `handler` with the action's arguments each time a run fires that action."""
        productions = self._engines.code.rules.productions
        actions = {key_of(each.action)[0] for each in productions if each.action is not None}
        if not isinstance(action, str) or action not in actions:
            raise Error(
                f"no rule has the action `{action}`", hint=did_you_mean(str(action), actions)
            )
        if not callable(handler):
            raise Error(f"the handler of `{action}` must be a function, not {handler!r:.40}")
        self._handlers[action] = handler

    @changes
    def run(
        self,
        *,
        strategy: str | None = None,
        seed: int | None = None,
        trace: bool = False,
        max_steps: int | None = None,
        timeout: float | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Run:
        """Fire productions until none matches. Now and then `progress` is told the steps taken."""
        engines = self._engines
        rules = engines.code.rules
        engines.require_fit_to_fire()
        return engines.runner().run(
            strategy=known_strategy(strategy or rules.strategy or "order"),
            seed=seed,
            trace=trace,
            handlers=self._handlers,
            budget=Budget(max_steps, timeout, progress),
        )

    # Planning

    @reads
    def plan(
        self,
        goal: str | None = None,
        *,
        direction: Direction = "forward",
        strategy: str = "shortest",
        max_steps: int | None = None,
        timeout: float | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Plan:
        """Moves from the present facts to the goal, by default the program's. Nothing changes."""
        from thusly.api.planning import plan

        conditions, budget = self._plan_goal(goal), Budget(max_steps, timeout, progress)
        is_forward = one_of("direction", direction, ("forward", "backward")) == "forward"
        return plan(self._engines, conditions, is_forward, strategy, budget)

    @reads
    def compare(
        self, strategies: str | Iterable[str], goal: str | None = None, **options: Any
    ) -> Comparison:
        """Plan with each strategy. The options are those of `plan`, and each gets the budget."""
        from thusly.api.planning import compare

        return compare(strategies, lambda name: self.plan(goal, strategy=name, **options))

    @reads
    def moves(self, *, max_steps: int | None = None, timeout: float | None = None) -> list[Move]:
        """The moves that are open now, in the order that `first` tries them. Nothing changes."""
        from thusly.api.planning import moves

        return moves(self._engines, Budget(max_steps, timeout), self._holding)

    @reads
    def validate(
        self,
        path: FilePath,
        goal: str | None = None,
        *,
        max_steps: int | None = None,
        timeout: float | None = None,
        encoding: str | None = None,
    ) -> Replay:
        """Replay the plan in a file, and name the first step that fails."""
        engines, budget = self._engines, Budget(max_steps, timeout)
        with stated_encoding(encoding):
            source = read_source(path_of(path))
        return engines.code.planner.validate(
            engines.store,
            engines.solver_for,
            self._plan_goal(goal),
            source,
            budget,
        )

    # Odds

    @reads
    def odds(
        self,
        *goals: str,
        evidence: str | Sequence[str] = (),
        samples: int | None = None,
        seed: int | None = None,
        max_steps: int | None = None,
        timeout: float | None = None,
        **values: Any,
    ) -> Odds:
        """The probability of each answer to the goals, by default the program's `query` facts."""
        from thusly.probability import odds

        problem = self._odds_problem(goals, evidence, values, Budget(max_steps, timeout))
        return odds(problem, samples, seed)

    @reads
    def likeliest(
        self,
        *,
        evidence: str | Sequence[str] = (),
        max_steps: int | None = None,
        timeout: float | None = None,
    ) -> Likeliest:
        """The most probable world given the evidence: the program's, and any more goals."""
        from thusly.probability import likeliest

        return likeliest(self._odds_problem((), evidence, {}, Budget(max_steps, timeout)))

    @reads
    def odds_steps(
        self,
        *goals: str,
        evidence: str | Sequence[str] = (),
        max_steps: int | None = None,
        timeout: float | None = None,
        **values: Any,
    ) -> Steps:
        """The model behind `odds`, to look at: `.ground` and `.simplified`."""
        from thusly.probability import Steps

        return Steps(self._odds_problem(goals, evidence, values, Budget(max_steps, timeout)))

    def _odds_problem(
        self,
        goals: Sequence[str],
        evidence: str | Sequence[str],
        values: Mapping[str, Any],
        budget: Budget,
    ) -> OddsProblem:
        from thusly.api.probability_model import odds_problem

        return odds_problem(self._engines, [*map(text_of, goals)], evidence, values, budget)

    def _plan_goal(self, goal: str | None) -> tuple[Condition, ...]:
        engines = self._engines
        query = engines.code.rules.goal if goal is None else self._query(goal)
        if query is None:
            hint = "Give one (--goal), or state it in the rules: `:- goal(at(harbour)).`"
            raise Error("there is no goal to plan for", hint=hint)
        engines.require_fit_to_fire()
        return queries.known_conditions(engines, query, {})

    def _query(self, goal: object) -> Query:
        code = self._engines.code
        query = self._engines.query(text_of(goal))
        self._engines.require_known(code.needed_by(query), query.span)
        if self._merged:
            for key in self._merged.keys() & code.counted.by_query(query):
                problem = self._merged[key]
                self._merged = {k: each for k, each in self._merged.items() if k != key}
                merged_rows.warn(problem)
        return query

    def _record(self, name: str) -> Record | None:
        try:
            return self._engines.code.names.records.get(name)
        except TypeError:
            require_name(name)
            raise


def _unpickled(program: Program, parts: list[Any], objects: list[Any]) -> KnowledgeBase:
    from thusly.api.storage import unpickled

    return KnowledgeBase(program, unpickled(program, parts, objects))
