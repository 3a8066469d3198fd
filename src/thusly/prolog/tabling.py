"""SLG tabling (Chen and Warren, 1996): each variant of a call is solved once, to completion.

A call that meets an incomplete table is suspended as a consumer. It keeps its continuation and the
bindings made since its evaluation began, and is resumed for each answer. Tables that depend on each
other complete together, when the oldest has no consumer left with answers to read. Scheduling is
local, and suspension copies the trail, as in CAT (Demoen and Sagonas, 1998).
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from thusly.core.terms import Key, Term, Var, args_of, indicator
from thusly.core.thrown import standard_error
from thusly.prolog.constraints.attributes import Constrained
from thusly.prolog.control import needs_all_solutions
from thusly.prolog.copying import copy_term, variant_key
from thusly.prolog.frames import FAILING, ChoicePoint, Frame, Step, fail

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


class AnswerTable:
    """The answers to one variant of a call.

    An answer holds a value for each variable of the call. `position` is None once complete.
    """

    __slots__ = ("answers", "call", "has_variables", "idle", "position", "seen", "tabled")

    def __init__(self, tabled: Tabled, call: tuple[Any, ...], position: int) -> None:
        self.tabled = tabled
        self.call = call
        self.position: int | None = position
        self.answers: list[tuple[Term, ...]] = []
        self.has_variables = False
        self.seen: Any = set()
        self.idle: Any = []


class Consumer:
    """A call that is suspended on an incomplete table, and how many answers it has read."""

    __slots__ = ("bindings", "height", "owner", "read", "table", "then", "variables")

    def __init__(self, m: Machine, table: AnswerTable, then: Frame, variables: list[Var]) -> None:
        evaluation = m.search.tabling.evaluations[-1]
        self.table = table
        self.then = then
        self.variables = variables
        self.owner = evaluation.working_for
        self.bindings = [(entry, entry.ref) for entry in m.trail[evaluation.mark :]]
        self.height = len(m.choices)
        self.read = 0


class Evaluation:
    """The solving of one table, on a stack of choices of its own, and the caller that waits.

    `oldest` is the position of the oldest incomplete table that it has been seen to depend on.
    """

    __slots__ = (
        "agenda_mark",
        "choices",
        "mark",
        "oldest",
        "position",
        "reader",
        "table",
        "then",
        "variables",
        "working_for",
    )

    def __init__(self, m: Machine, table: AnswerTable, then: Frame, variables: list[Var]) -> None:
        tabling = m.search.tabling
        self.table = self.working_for = table
        self.then = then
        self.variables = variables
        self.position = self.oldest = len(tabling.incomplete)
        self.agenda_mark = len(tabling.agenda)
        self.mark = len(m.trail)
        self.choices = m.choices
        self.reader = m.reader


class Tabling:
    """The unfinished tabling of one search. `agenda` holds the consumers with answers to read."""

    def __init__(self) -> None:
        self.evaluations: list[Evaluation] = []
        self.incomplete: dict[tuple[Tabled, tuple[Any, ...]], AnswerTable] = {}
        self.agenda: list[Consumer] = []
        self.outdated: set[Tabled] = set()
        self.answer_count = 0

    def leave(self, m: Machine) -> Evaluation:
        """Go back to the caller of the latest evaluation."""
        evaluation = self.evaluations.pop()
        m.use_choices(evaluation.choices)
        m.reader = evaluation.reader
        if not self.evaluations:
            self.answer_count = 0
            while self.outdated:
                self.outdated.pop().outdate()
        return evaluation

    def abandon(self, m: Machine) -> Frame:
        """Give up the latest evaluation and its tables, and give its caller's continuation."""
        evaluation = self.evaluations[-1]
        while len(self.incomplete) > evaluation.position:
            self.incomplete.popitem()[1].position = None
        del self.agenda[evaluation.agenda_mark :]
        return self.leave(m).then


class Tabled:
    """A tabled predicate. `readers` are those whose tables rest on this one's."""

    def __init__(self, m: Machine, key: Key) -> None:
        self.m = m
        self.key = key
        self.clauses: Step = fail
        self.complete: dict[tuple[Any, ...], AnswerTable] = {}
        self.readers: set[Tabled] = set()
        self.by_key: dict[Any, Any] = {}
        """For a defined record, each derived row and its definition, by the record's key."""

    def outdate(self) -> None:
        """Drop the tables, and all that rest on them, once no evaluation is using them."""
        search = self.m.running
        if search is not None and search.tabling.evaluations:
            search.tabling.outdated.add(self)
            return
        dropped, stack = {self}, [self]
        while stack:
            tabled = stack.pop()
            tabled.complete.clear()
            tabled.by_key.clear()
            stack += tabled.readers - dropped
            dropped |= tabled.readers
        for tabled in dropped:
            tabled.readers.clear()

    def call(self, frame: Frame) -> Frame | None:
        m = self.m
        if m.reader is not None:
            self.readers.add(m.reader)
        numbers: dict[Var, tuple[int]] = {}
        call, is_flat = _variant(frame[2:], numbers)
        variables = list(numbers)
        table = self.complete.get(call)
        if table is not None:
            return _answer(m, table, frame[1], variables)
        tabling = m.search.tabling
        table = tabling.incomplete.get((self, call))
        if table is not None:
            _suspend(m, table, frame[1], variables)
            return None

        table = AnswerTable(self, call, len(tabling.incomplete))
        evaluation = Evaluation(m, table, frame[1], variables)
        tabling.evaluations.append(evaluation)
        tabling.incomplete[self, call] = table
        m.use_choices([(evaluation.mark, (_complete, None, m, evaluation), 0)])
        m.reader = self
        # The clauses run on a copy, which outlives the caller's bindings.
        fresh = [Var() for _ in variables]
        if is_flat:
            args = tuple([fresh[part[0]] if type(part) is tuple else part for part in call])
        else:
            args = args_of(copy_term(("", *frame[2:]), dict(zip(variables, fresh, strict=True))))
        return (self.clauses, (_record, None, tabling, table, fresh), *args)


def _variant(terms: Any, numbers: dict[Var, tuple[int]]) -> tuple[tuple[Any, ...], bool]:
    """The variant key of some terms, and whether none of them is a compound."""
    key = []
    for term in terms:
        kind = type(term)
        while kind is Var and term.ref is not None:
            term = term.ref
            kind = type(term)
        if kind is Var:
            term = numbers.setdefault(term, (len(numbers),))
        elif kind is tuple:
            return variant_key(("", *terms), numbers), False
        key.append(term)
    return tuple(key), True


def _record(frame: Frame) -> None:
    _, _, tabling, table, variables = frame
    numbers: dict[Var, tuple[int]] = {}
    answer, is_flat = _variant(variables, numbers)
    if numbers and (pending := table.tabled.m.pending(("", *variables))):
        answer = (answer, frozenset([variant_key(goal, numbers) for goal in pending]))
    if answer in table.seen:
        return
    table.seen.add(answer)
    if numbers or not is_flat:
        copy = table.tabled.m.copy_solution(("", *variables))
        answer = copy if isinstance(copy, Constrained) else args_of(copy)
        table.has_variables |= bool(numbers)
    table.answers.append(answer)
    tabling.answer_count += 1
    if table.idle:
        tabling.agenda += table.idle
        table.idle = []


def _suspend(m: Machine, table: AnswerTable, then: Frame, variables: list[Var]) -> None:
    _refuse_if_unstratified(m, table, then)
    tabling = m.search.tabling
    evaluation = tabling.evaluations[-1]
    evaluation.oldest = min(evaluation.oldest, table.position or 0)
    (tabling.agenda if table.answers else table.idle).append(Consumer(m, table, then, variables))


def _refuse_if_unstratified(m: Machine, table: AnswerTable, frame: Frame) -> None:
    while frame is not None:
        routine = m.linker.routine_of(frame)
        if routine.tentative if routine else needs_all_solutions(frame):
            key = table.tabled.key
            raise standard_error(
                ("permission_error", "negate", "incomplete_table", ("/", *key)),
                f"the tabled `{indicator(key)}` depends on itself through a negation, "
                "the condition of an if-then-else, or an aggregate",
                "Its answers are not all known there. Move that goal out of the recursion.",
            )
        frame = frame[1]


def _complete(frame: Frame) -> Frame | None:
    """Run when an evaluation has no choice left: resume a consumer, or go back to the caller."""
    _, _, m, evaluation = frame
    tabling = m.search.tabling
    if evaluation.oldest < evaluation.position:
        tabling.leave(m)
        caller = tabling.evaluations[-1]
        caller.oldest = min(caller.oldest, evaluation.oldest)
        _suspend(m, evaluation.table, evaluation.then, evaluation.variables)
        return None
    while len(tabling.agenda) > evaluation.agenda_mark:
        consumer = tabling.agenda.pop()
        if consumer.owner.position is not None:
            m.choices.append((evaluation.mark, frame, 0))
            return _resume(m, evaluation, consumer)
    while len(tabling.incomplete) > evaluation.position:
        table = tabling.incomplete.popitem()[1]
        table.position = table.seen = table.idle = None
        table.tabled.complete[table.call] = table
    tabling.leave(m)
    return _answer(m, evaluation.table, evaluation.then, evaluation.variables)


def _resume(m: Machine, evaluation: Evaluation, consumer: Consumer) -> Frame:
    for entry, value in consumer.bindings:
        entry.ref = value
        m.trail.append(entry)
    # The continuation may cut to any height that the stack had when it was suspended.
    padding: ChoicePoint = (len(m.trail), FAILING, 0)
    m.choices.extend([padding] * (consumer.height - 1))
    evaluation.working_for = consumer.owner
    m.reader = consumer.owner.tabled
    return (_feed, consumer.then, m, consumer)


def _feed(frame: Frame) -> Frame | None:
    _, then, m, consumer = frame
    table = consumer.table
    if consumer.read == len(table.answers):
        table.idle.append(consumer)
        return None
    m.choices.append((len(m.trail), frame, 0))
    consumer.read += 1
    return then if _bind(m, table, consumer.variables, table.answers[consumer.read - 1]) else None


def _answer(m: Machine, table: AnswerTable, then: Frame, variables: list[Var]) -> Frame | None:
    return _next_answer((_next_answer, then, m, table, variables)) if table.answers else None


def _next_answer(frame: Frame, at: int = 0) -> Frame | None:
    _, then, m, table, variables = frame
    if at + 1 < len(table.answers):
        m.choices.append((len(m.trail), frame, at + 1))
    return then if _bind(m, table, variables, table.answers[at]) else None


def _bind(m: Machine, table: AnswerTable, variables: list[Var], answer: tuple[Any, ...]) -> bool:
    if table.has_variables or m.search.attributes is not None:
        # A hook may bind one of the variables when another is bound.
        copy = answer.renamed() if isinstance(answer, Constrained) else copy_term(("", *answer))
        [values] = m.copy_in([copy])
        return m.unify(("", *variables), values)
    at = 0
    for variable in variables:
        variable.ref = answer[at]
        if m.refused(variable):
            return False
        at += 1  # noqa: SIM113 - `enumerate` or `zip` would cost more than the rest of the loop.
    return True
