"""The Prolog machine of one knowledge base: its clauses, flags, streams and running query."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from time import monotonic
from typing import TYPE_CHECKING, Any, cast

from thusly.core.arithmetic import evaluate
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Boxed, Key, Pattern, Term, Variable
from thusly.core.thrown import PrologError
from thusly.prolog import snapshot
from thusly.prolog.builtins.arguments import functions_of
from thusly.prolog.builtins.numbers import generator
from thusly.prolog.code import PrologCode
from thusly.prolog.constraints.attributes import Attributes, Constrained
from thusly.prolog.constraints.residuals import copy_in, copy_out, residuals, shown_goals
from thusly.prolog.consulting import directive_goal
from thusly.prolog.copying import copy_term, sharing_ground_parts
from thusly.prolog.database import Database
from thusly.prolog.definitions import GoalTranslation
from thusly.prolog.frames import Action, ChoicePoint, Frame, Step
from thusly.prolog.integer_sums import integer_value
from thusly.prolog.linking import Linker
from thusly.prolog.mutation import allow_mutation, may_mutate
from thusly.prolog.predicates import entry_of_row
from thusly.prolog.protocol import Tracer
from thusly.prolog.resolution import Resolution, start_waking
from thusly.prolog.snapshot import PrologState
from thusly.prolog.tabling import Variant
from thusly.prolog.unification import Binder, Unifier
from thusly.store import Store
from thusly.syntax.conditions import Condition
from thusly.syntax.model import Clause, Directive
from thusly.syntax.sorting import KEEP_GOING

if TYPE_CHECKING:
    from thusly.prolog.builtins.streams import Streams


class Machine:
    """Solves goals against a program's clauses and a store's facts.

    Several searches may be open at once. The one that is running lends the machine its `trail`,
    `choices`, `budget`, `unify` and `refused`, so that a step reaches each in one look-up.
    """

    search: Resolution
    trail: list[Any]
    choices: list[ChoicePoint]
    budget: Budget
    unify: Unifier
    refused: Binder
    copy_solution: Callable[[Term], Term | Constrained]
    list_copies: Callable[[list[Any], Term], Term]

    def __init__(self, code: PrologCode, store: Store, *, allow_files: bool = False) -> None:
        rules = code.rules
        self.code = code
        self.allow_files = allow_files
        self.flags = dict(rules.flags)
        self.operators = rules.operators.copy()
        self.functions = rules.functions
        self.globals: dict[Any, Any] = {}
        self.inferences = 0
        self.alarm: float | None = None
        """When the innermost `call_with_time_limit/2` runs out."""
        self.left_choices = False
        """Whether the latest solution left a choice, and so may not be the last."""
        self.tracer: Tracer | None = None
        self.running: Resolution | None = None
        self.reader: Variant | None = None
        """The tabled call that is being solved, which rests on whatever is called."""
        self.linker = Linker(self)
        self.entries = self.linker.entries
        self.system_entries = self.linker.system_entries
        self.database = Database(code, store, self.linker.redefined)
        self._streams: Streams | None = None
        if code.mutates:
            allow_mutation(self)

    def notice_mutation(self, goal: str) -> None:
        """Prepare for a goal that may change terms in place."""
        if may_mutate(goal):
            allow_mutation(self)

    def solve(self, goal: Term, budget: Budget) -> Iterator[None]:
        """Bind the goal's variables to each solution in turn. They are unbound after the last."""
        return self._advancing(Resolution(self, goal, budget))

    def solve_from(self, start: Step, budget: Budget) -> Iterator[None]:
        """As `solve`, beginning with a step and not with a goal."""
        return self._advancing(Resolution(self, "true", budget, start))

    def answers(self, goal: Term, shown: Term, budget: Budget) -> Iterator[Sequence[Term]]:
        """As `solve`, giving with each solution the constraints that are pending on `shown`."""
        search = Resolution(self, goal, budget)
        for _ in self._advancing(search):
            pending: Sequence[Term] = ()
            if search.attributes is not None:
                outer = self.switch_to(search)
                try:
                    pending = shown_goals(self, shown)
                finally:
                    self.switch_to(outer)
                self.left_choices = len(search.choices) > 1
            yield pending

    def _advancing(self, search: Resolution) -> Iterator[None]:
        try:
            while search.advance():
                self.left_choices = len(search.choices) > 1
                yield
        finally:
            if type(search.choices) is not list:
                outer = self.switch_to(search)
                try:
                    search.drop_choices()
                finally:
                    self.switch_to(outer)

    def solutions(self, goal: Term, budget: Budget) -> Iterator[Term]:
        """A copy of the goal for each solution. The goal itself is left as it is."""
        goal = copy_term(goal)
        for _ in self.solve(goal, budget):
            yield copy_term(goal)

    def goal_of(self, conditions: Sequence[Condition], bound: Iterable[Variable] = ()) -> Pattern:
        return GoalTranslation(self.code.rules).goal(conditions, frozenset(bound), ())

    def run_directives(self, budget: Budget, only: Sequence[Directive] | None = None) -> None:
        for directive in self.code.rules.directives if only is None else only:
            try:
                next(self.solve(directive_goal(directive, self.code.rules.keeps_going), budget))
            except Error as error:
                if not isinstance(error, LimitError):
                    error.locate(directive.span)
                if isinstance(error, PrologError) and not self.code.rules.has_rule_syntax:
                    error.add_note(KEEP_GOING)
                raise

    def fork(self, store: Store, *, allow_files: bool | None = None) -> Machine:
        """A machine with the same clauses, flags and global values, over a fork of the store."""
        may_use_files = self.allow_files if allow_files is None else allow_files
        clone = Machine(self.code, store, allow_files=may_use_files)
        clone.resume(self.state())
        return clone

    def state(self) -> PrologState:
        return snapshot.state_of(self)

    def resume(self, state: PrologState | None) -> None:
        """Go on from this state or, with None, from the program's own."""
        snapshot.resume(self, state or snapshot.initial_state(self.code.rules))

    def share_streams(self, other: Machine) -> None:
        self._streams = other._streams

    @property
    def version(self) -> int:
        """0 at first; it changes with each change of clauses that the store does not see."""
        return self.database.version

    @property
    def streams(self) -> Streams:
        if self._streams is None:
            from thusly.prolog.builtins.streams import Streams

            self._streams = Streams()
        return self._streams

    def is_users(self, key: Key) -> bool:
        return self.database.find(key) is not None

    def knows(self, key: Key) -> bool:
        return self.is_users(key) or self.code.shadows(key) or key[0] in self.functions

    def names(self) -> list[Key]:
        return self.database.names()

    def clauses(self, key: Key) -> Sequence[Clause]:
        """The clauses that a user's predicate has now. One that was not read has no span."""
        predicate = self.database.find(key)
        return () if predicate is None else predicate.clauses()

    def is_dynamic(self, key: Key) -> bool:
        predicate = self.database.find(key)
        return predicate is not None and predicate.dynamic

    def add_fact(self, key: Key, row: Row) -> bool:
        """Add a fact after the predicate's clauses, unless it is among them."""
        predicate, entry = self.database.find(key) or self.database.create(key), entry_of_row(row)
        is_new = not predicate.facts_like(entry)
        if is_new:
            try:
                predicate.add(entry)
            except BaseException:
                predicate.mend()
                raise
        return is_new

    def remove_fact(self, key: Key, row: Row) -> bool:
        predicate = self.database.find(key)
        if predicate is None or not (found := predicate.facts_like(entry_of_row(row))):
            return False
        try:
            for entry in found:
                predicate.remove(entry)
        except BaseException:
            predicate.mend()
            raise
        return True

    def trace(self, tracer: Tracer | None) -> None:
        self.tracer = tracer
        self.linker.drop_tables()
        self.linker.unlink_all()

    def seed_random(self, seed: int | None) -> None:
        """As `set_random(seed(Seed))`. With None, only see that it has a generator of its own."""
        own = generator(self)
        if seed is not None:
            own.seed(str(seed))

    def check_alarm(self) -> None:
        if self.alarm is not None and monotonic() > self.alarm:
            self.alarm = None
            raise PrologError("time_limit_exceeded")

    def copy(self, term: Term) -> Term:
        is_plain = self.search.attributes is None
        made = copy_term(term) if is_plain else self.copy_in([self.copy_out(term)])[0]
        return sharing_ground_parts(term, made) if self.database.copies_terms else made

    def mark(self) -> int:
        return len(self.trail)

    def undo(self, mark: int) -> None:
        trail = self.trail
        while len(trail) > mark:
            trail.pop().ref = None

    def on_backtrack(self, action: Callable[[], object]) -> None:
        self.search.has_actions = True
        self.trail.append(Action(action, None))

    def arithmetic(self) -> Mapping[Key, Callable[..., Any]]:
        return functions_of(self)

    def value(self, expression: Term) -> Any:
        if type(expression) is int:
            return expression
        if type(expression) is Boxed and expression[0] is float:
            return expression[1]
        if not self.functions and (found := integer_value(expression)) is not None:
            return found
        return evaluate(expression, self.functions, functions_of(self))

    def switch_to(self, search: Resolution | None) -> Resolution | None:
        """Let a search run, and give the one that was running."""
        outer, self.running = self.running, search
        if outer is not None:
            outer.reader = self.reader
        namespace = self.linker.namespace
        if search is None:
            # Nothing may keep a finished search's terms alive.
            self.search = self.trail = self.choices = self.unify = self.refused = cast(Any, None)
            namespace["trail"] = namespace["choices"] = None
            namespace["unify"] = namespace["refused"] = self.reader = None
            namespace["copy_solution"] = self.copy_solution = copy_term
            return outer
        self.search, self.budget, self.reader = search, search.budget, search.reader
        self.trail = namespace["trail"] = search.trail
        self.choices = namespace["choices"] = search.choices
        self.unify = namespace["unify"] = search.unify
        self.refused = namespace["refused"] = search.refused
        namespace["burst"] = search.burst
        self.linker.specialiser.room = 0
        self.copy_solution = namespace["copy_solution"] = search.copy_solution
        self.list_copies = namespace["list_copies"] = search.list_copies
        self.database.notice_new_relations()
        return outer

    def use_choices(self, choices: list[ChoicePoint]) -> None:
        self.choices = self.search.choices = self.linker.namespace["choices"] = choices

    @property
    def attributes(self) -> Attributes:
        """The running search's attributed variables. From its first use, bindings are watched."""
        search = self.search
        if search.attributes is None:
            search.watch_bindings({})
            self.switch_to(search)
        return cast(Attributes, search.attributes)

    def waking(self, then: Frame) -> Frame:
        """How a control built-in goes on after it has put an attribute that may wake goals."""
        self.linker.allow_waking()
        return then if self.search.is_waking else (start_waking, then)

    def defer(self, mark: int, goal: Term) -> bool:
        """Whether bindings since `mark` woke a goal. If so, `goal` runs in their place."""
        if not self.search.woken:
            return False
        self.undo(mark)
        self.attributes.wake(goal)
        return True

    def copy_out(self, term: Term) -> Term | Constrained:
        return copy_out(self.search.attributes, term)

    def copy_in(self, copies: Iterable[Term | Constrained]) -> list[Term]:
        return copy_in(self, copies)

    def pending(self, term: Term) -> list[Term]:
        return [each.goal for each in residuals(self.search.attributes, term)]
