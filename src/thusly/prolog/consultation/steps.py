"""The steps that run askables, and the predicates that lead to them, during a consultation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING

from thusly.core.cells import key_of_cell, thaw
from thusly.core.errors import Error
from thusly.core.terms import Key, Term, Variable, instantiate, key_of, make_term
from thusly.prolog.codegen import Target
from thusly.prolog.consultation.interview import Interview, goal_cell
from thusly.prolog.copying import is_ground
from thusly.prolog.frames import Frame, Step
from thusly.results.question import reply_to
from thusly.syntax.vocabulary import REPLIES, Askable, Values

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


def consulting_step(m: Machine, key: Key, ordinary: Step, own_clauses: Step) -> Step:
    """A predicate's step: the `ordinary` one, unless an interview is under way.

    `own_clauses` runs its facts and Prolog clauses, without any table.
    """
    linker, rules = m.linker, m.code.rules
    is_askable = key in rules.vocabulary.askables
    is_tabled = key in m.database.tabled or key in rules.definitions
    clauses = _clauses_step(m, key, own_clauses)

    def step(frame: Frame) -> Frame | None:
        if (interview := linker.interview) is None:
            return ordinary(frame)
        if is_askable:
            return _ask(m, interview, make_term(key[0], frame[2:]), (own_clauses, *frame[1:]))
        if not is_tabled:
            return clauses(frame)
        if key not in rules.modes and m.reader is None:
            return interview.tables.call(make_term(key[0], frame[2:]), frame, until_proved)
        # A best value needs every answer, so nothing is lost by completing its table.
        interview.doubts.count += interview.is_quiet
        return None if interview.is_quiet else linker.tables[key].call(frame)

    def until_proved(frame: Frame) -> Frame | None:
        goal, interview = make_term(key[0], frame[2:]), linker.interview
        if interview and key in rules.definitions and is_ground(goal):
            return clauses((clauses, interview.until_proved(goal, frame[1]), *frame[2:]))
        return clauses(frame)

    return step


def _clauses_step(m: Machine, key: Key, own_clauses: Step) -> Step:
    """The predicate's rules, in the form that keeps the chain."""
    code, predicate = m.code.consultation, m.database.find(key)

    @cache
    def compiled(bound: int) -> Step:
        if key in code.rules.definitions:
            return m.linker.step_of(Target(key), code.definition_clauses(key, bound), False)
        if predicate is None or predicate.dynamic or not predicate.written:
            return own_clauses
        return m.linker.step_of(Target(key), code.chained(tuple(predicate.written)), False)

    def told_or_derived(frame: Frame) -> Frame | None:
        bound = sum([1 << at for at, arg in enumerate(frame[2:]) if is_ground(arg)])
        m.choices.append((len(m.trail), (compiled(bound), *frame[1:]), 0))
        return (own_clauses, *frame[1:])

    if key in code.rules.definitions:
        return told_or_derived
    return lambda frame: (compiled(0), *frame[1:])


def _ask(m: Machine, interview: Interview, goal: Term, look_up: Frame) -> Frame | None:
    """Ask if need be, and then look the goal up among the told facts."""
    vocabulary = m.code.rules.vocabulary
    if (found := vocabulary.question_about(goal_cell(goal))) is not None:
        return look_up if not _is_among_choices(*found) or interview.settle(*found) else None
    if not is_ground(goal):
        questions = list(_open_questions(m, interview, goal))
        for instance, askable, values in reversed(questions):
            ask = partial(_ask_instance, m, interview, goal, instance, askable, values)
            m.choices.append((len(m.trail), (ask, *look_up[1:], look_up), 0))
    return look_up


def _is_among_choices(askable: Askable, values: Values) -> bool:
    value = values.get((askable.wanted or askable.inputs[0]).name) if askable.choices else None
    return value is None or value in (askable.choices or ())


def _open_questions(
    m: Machine, interview: Interview, goal: Term
) -> Iterator[tuple[Term, Askable, Values]]:
    """For a goal with an unbound input: each declared instance of it that has no reply."""
    vocabulary, store = m.code.rules.vocabulary, m.database.store
    for askable in vocabulary.askables[key_of(goal)]:
        options: list[dict[Variable, Term]] = [{}]
        if askable.choices and askable.wanted is None:
            options = [{askable.inputs[0]: thaw(choice)} for choice in askable.choices]
        for bindings in options:
            instance, mark = instantiate(askable.goal, bindings), m.mark()
            fits = m.unify(instance, goal)
            found = vocabulary.question_about(goal_cell(goal)) if fits else None
            m.undo(mark)
            if found is not None and reply_to(store, *found) is None:
                yield instance, *found
            elif fits and found is None:
                _note_listing(m, interview, askable)


def _note_listing(m: Machine, interview: Interview, askable: Askable) -> None:
    """A question with a blank in it cannot be put, so the goal gets the replies so far."""
    key, store = key_of(askable.goal), m.database.store
    interview.has_listed_replies = True
    if interview.is_quiet:
        interview.doubts.count += 1
    elif not store.told(key) and all(
        key_of_cell(question) != key for question, _ in store.relations.get(REPLIES) or ()
    ):
        names = " and ".join(f"`{each}`" for each in askable.inputs)
        raise Error(
            f'"{askable.text}" cannot be asked without a value for {names}',
            hint="Bind it in another condition, or give `askable` the list of its values.",
        )


def _ask_instance(
    m: Machine,
    interview: Interview,
    goal: Term,
    instance: Term,
    askable: Askable,
    values: Values,
    frame: Frame,
) -> Frame | None:
    look_up: Frame = frame[-1]
    return look_up if interview.settle(askable, values) and m.unify(goal, instance) else None
