"""SLG tabling (Chen and Warren, 1996): each variant of a call is solved once, to completion.

A call that meets an incomplete table is suspended as a consumer. It keeps its continuation and the
bindings made since its evaluation began, and is resumed for each answer. Tables that depend on each
other complete together, when the oldest has no consumer left with answers to read. Scheduling is
local, and suspension copies the trail, as in CAT (Demoen and Sagonas, 1998).
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from thusly.core.terms import Key, Var, args_of, indicator
from thusly.core.thrown import standard_error
from thusly.prolog.constraints.attributes import Constrained
from thusly.prolog.control import needs_all_solutions
from thusly.prolog.copying import copy_term, is_ground, variant_key
from thusly.prolog.frames import FAILING, ChoicePoint, Frame, Step, fail
from thusly.prolog.moded_tables import kept_value

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


class AnswerTable:
    """The answers to one variant of a call.

    An answer holds a value for each variable of the call. `position` is None once complete. Until
    then, an answer that a better one has replaced leaves None in its place.
    """

    __slots__ = (
        "answers",
        "call",
        "has_variables",
        "idle",
        "position",
        "seen",
        "tabled",
        "variant",
    )

    def __init__(self, variant: Variant, position: int) -> None:
        self.variant = variant
        self.tabled = variant.tabled
        self.call = variant.call
        self.position: int | None = position
        self.answers: list[Any] = []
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
        self.outdated: set[Variant] = set()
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


class Variant:
    """A call of a tabled predicate, up to the names of its variables, and the calls that read it.

    It is what a table's dependencies point at, so a change drops only the tables that it reaches.
    """

    __slots__ = ("call", "readers", "tabled")

    def __init__(self, tabled: Tabled, call: tuple[Any, ...]) -> None:
        self.tabled = tabled
        self.call = call
        self.readers: set[Variant] = set()

    def outdate(self) -> None:
        """Drop the table, and all that rest on it, once no evaluation is using them."""
        search = self.tabled.m.running
        if search is not None and search.tabling.evaluations:
            search.tabling.outdated.add(self)
            return
        dropped, stack = {self}, [self]
        while stack:
            variant = stack.pop()
            tabled, reached = variant.tabled, variant.readers
            tabled.complete.pop(variant.call, None)
            if tabled.by_key:
                # The rows that it has seen are not filed by call.
                reached = reached.union(tabled.variants.values())
                tabled.by_key.clear()
            stack += reached - dropped
            dropped |= reached
        for variant in dropped:
            variant.readers.clear()


class Tabled:
    """A tabled predicate. With `modes`, answers that differ only in those columns are one."""

    def __init__(self, m: Machine, key: Key) -> None:
        self.m = m
        self.key = key
        self.modes = m.code.rules.modes.get(key, ())
        self.clauses: Step = fail
        self.variants: dict[tuple[Any, ...], Variant] = {}
        self.complete: dict[tuple[Any, ...], AnswerTable] = {}
        self.by_key: dict[Any, Any] = {}
        """For a defined record, each derived row and its definition, by the record's key."""

    def outdate(self) -> None:
        """Drop all its tables."""
        for variant in list(self.variants.values()):
            variant.outdate()
        search = self.m.running
        if search is None or not search.tabling.evaluations:
            self.variants.clear()

    def call(self, frame: Frame) -> Frame | None:
        m = self.m
        if self.modes:
            frame = self._with_open_modes(frame)
        numbers: dict[Var, tuple[int]] = {}
        call, is_flat = _variant(frame[2:], numbers)
        variables = list(numbers)
        variant = self.variants.get(call)
        if variant is None:
            variant = self.variants[call] = Variant(self, call)
        if m.reader is not None:
            variant.readers.add(m.reader)
        table = self.complete.get(call)
        if table is not None:
            return _answer(m, table, frame[1], variables)
        tabling = m.search.tabling
        table = tabling.incomplete.get((self, call))
        if table is not None:
            _suspend(m, table, frame[1], variables)
            return None

        table = AnswerTable(variant, len(tabling.incomplete))
        evaluation = Evaluation(m, table, frame[1], variables)
        tabling.evaluations.append(evaluation)
        tabling.incomplete[self, call] = table
        m.use_choices([(evaluation.mark, (_complete, None, m, evaluation), 0)])
        m.reader = variant
        # The clauses run on a copy, which outlives the caller's bindings.
        fresh = [Var() for _ in variables]
        if is_flat:
            args = tuple([fresh[part[0]] if type(part) is tuple else part for part in call])
        else:
            args = args_of(copy_term(("", *frame[2:]), dict(zip(variables, fresh, strict=True))))
        if not self.modes:
            return (self.clauses, (_record, None, tabling, table, fresh), *args)
        table.seen = {}
        places = {variables.index(frame[2 + mode.column]): mode for mode in self.modes}
        return (self.clauses, (_record_best, None, tabling, table, fresh, places), *args)

    def _with_open_modes(self, frame: Frame) -> Frame:
        """The best value is found among all, and only then matched with the caller's argument."""
        args = list(frame[2:])
        given = ("", *[args[mode.column] for mode in self.modes])
        for mode in self.modes:
            args[mode.column] = Var()
        best = ("", *[args[mode.column] for mode in self.modes])
        return (frame[0], (_match_best, frame[1], self.m, given, best), *args)


def _match_best(frame: Frame) -> Frame | None:
    _, then, m, given, best = frame
    return then if m.unify(given, best) else None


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


def _record_best(frame: Frame) -> None:
    """Record an answer under modes. `seen` has the place of the answer for each group."""
    _, _, tabling, table, variables, modes = frame
    numbers: dict[Var, tuple[int]] = {}
    group, _ = _variant([each for at, each in enumerate(variables) if at not in modes], numbers)
    answer = list(args_of(copy_term(("", *variables))))
    if (place := table.seen.get(group)) is not None:
        old = table.answers[place]
        for at, mode in modes.items():
            answer[at] = kept_value(table.tabled.m, mode, old[at], answer[at])
        if _variant(answer, {}) == _variant(old, {}):
            return
        table.answers[place] = None
    table.has_variables |= not all(map(is_ground, answer))
    table.seen[group] = len(table.answers)
    table.answers.append(tuple(answer))
    tabling.answer_count += 1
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
        if table.tabled.modes:
            table.answers = [answer for answer in table.answers if answer is not None]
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
    m.reader = consumer.owner.variant
    return (_feed, consumer.then, m, consumer)


def _feed(frame: Frame) -> Frame | None:
    _, then, m, consumer = frame
    table = consumer.table
    if consumer.read == len(table.answers):
        table.idle.append(consumer)
        return None
    m.choices.append((len(m.trail), frame, 0))
    consumer.read += 1
    answer = table.answers[consumer.read - 1]
    return then if answer is not None and _bind(m, table, consumer.variables, answer) else None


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
