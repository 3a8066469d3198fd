"""The context of errors: their place in the program, and what ran when a budget was spent."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import TYPE_CHECKING

from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import (
    CyclicTermError,
    Key,
    Term,
    TermOrPattern,
    Var,
    args_of,
    deref,
    indicator,
    key_of,
)
from thusly.core.thrown import PrologError
from thusly.core.writer import dynamic_declaration
from thusly.prolog import control, indexed_calls
from thusly.prolog.copying import copy_term, variant_key
from thusly.prolog.frames import Frame, Site
from thusly.prolog.goals import is_connective
from thusly.prolog.linking import UnknownProcedure
from thusly.prolog.protocol import in_library
from thusly.prolog.system_predicates import builtin_names
from thusly.prolog.unification import bindings_to_unify
from thusly.syntax.model import Clause
from thusly.syntax.unsupported import unsupported_hint

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

_FRAMES_LOOKED_AT = 300


def _continuation(frame: Frame | None) -> Iterator[Frame]:
    for _ in range(_FRAMES_LOOKED_AT):
        if frame is None:
            return
        yield frame
        frame = frame[1]


def locate(m: Machine, error: Error, frame: Frame | None) -> None:
    """Give the error the place of the goal that raised it, or of the nearest call in progress."""
    if isinstance(error, UnknownProcedure):
        span = _call_site(m, error.key, frame)
        error.problems = (
            Problem.at(span, error.message, unsupported_hint(error.key) or _mend(m, error.key)),
        )
        return
    for site in chain(_running(m, error, frame), map(m.linker.site_of, _continuation(frame))):
        if site and site.clause and _is_users(site.clause):
            error.locate(_span_of(site))
            return


def with_context(m: Machine, error: PrologError, frame: Frame | None) -> Term:
    """The ball, in which an error that a built-in raised names that built-in."""
    match ball := copy_term(error.term):
        case ("error", formal, Var()) if key := _raiser(m, error, frame):
            if key != ("throw", 1) and m.code.builtin(key):
                return ("error", formal, ("context", in_library(("/", *key)), Var()))
    return ball


def _raiser(m: Machine, error: Error, frame: Frame | None) -> Key | None:
    for site in _running(m, error, frame):
        if site and site.goal is not None:
            return key_of(args_of(site.goal)[1] if key_of(site.goal) == (":", 2) else site.goal)
    if frame is None:
        return None
    if frame[0] is control.interpret:
        return key_of(control.goal_in(frame))
    steps = chain(m.linker.entries.items(), m.linker.system_entries.items())
    return next((key for key, step in steps if step is frame[0]), None)


def _running(m: Machine, error: Error, frame: Frame | None) -> Iterator[Site | None]:
    sites: deque[Site] = deque()
    entry = error.__traceback__
    while entry is not None:
        routine = m.linker.routines.get(entry.tb_frame.f_code.co_name)
        if routine is not None and entry.tb_frame.f_globals is m.linker.namespace:
            site, point = routine.lines[entry.tb_lineno], routine.safepoints.get(entry.tb_lineno)
            if routine.code.co_name not in m.linker.specialiser.versions:
                sites.append(site)
            elif point is None or not point.is_last_call:
                # As among frames, the innermost call comes first, and a last call leaves no trace.
                sites.appendleft(site)
        entry = entry.tb_next
    yield from sites
    if frame is not None and frame[0] is control.interpret and frame[5] is not None:
        yield frame[5]._replace(goal=control.goal_in(frame))


def _is_users(clause: Clause) -> bool:
    return clause.span is not None and not clause.span.file.startswith("library(")


def _span_of(site: Site) -> Span | None:
    if site.clause is None or site.goal is None:
        return site.clause.span if site.clause else None
    return _goal_span(site.clause, key_of(site.goal), site.goal) or site.clause.span


def _goal_span(clause: Clause, key: Key, goal: TermOrPattern | None = None) -> Span | None:
    """Where the clause has this very goal, or else the most detailed one that fits it."""
    fitting = []
    stack = list(clause.node.args[:0:-1]) if clause.node and clause.body != "true" else []
    while stack:
        node = stack.pop()
        if node.term is goal:
            return node.span
        if node.key == key:
            if goal is None:
                return node.span
            if bindings_to_unify(term := copy_term(node.term), _term_of(goal)) is not None:
                fitting.append((len(variant_key(term)), node.span))
        stack += reversed(node.args)
    return max(fitting, key=itemgetter(0))[1] if fitting else None


def _term_of(goal: TermOrPattern) -> Term:
    try:
        return copy_term(goal)
    except CyclicTermError:
        return Var()


def _call_site(m: Machine, key: Key, frame: Frame | None) -> Span | None:
    """A last call leaves no frame behind, so its place is looked for among all clauses."""
    sites = map(m.linker.site_of, islice(_continuation(frame), 2))
    clauses: Iterable[Clause] = [site.clause for site in sites if site and site.clause]
    typed = frame is not None and frame[0] is control.interpret and not frame[5]
    if not (frame and typed and key_of(control.goal_in(frame)) == key):
        clauses = chain(clauses, *m.code.rules.clauses.values())
    for clause in clauses:
        if _is_users(clause) and (span := _goal_span(clause, key)):
            return span
    return None


def _mend(m: Machine, key: Key) -> str:
    known = [*m.database.names(), *builtin_names()]
    if arities := sorted({arity for name, arity in known if name == key[0]}):
        return f"Did you mean {' or '.join(f'`{key[0]}/{arity}`' for arity in arities[:3])}?"
    alike = {name for name, arity in known if arity == key[1]}
    if hint := did_you_mean(key[0], alike):
        return f"{hint.removesuffix('`?')}/{key[1]}`?"
    return f"If it may have no clauses, declare it: `{dynamic_declaration(key)}`"


def culprits(m: Machine, frames: Iterable[Frame | None]) -> str | None:
    """The predicates that most of these frames and their continuations belong to."""
    linker = m.linker
    keys = {step: key for key, step in (*linker.system_entries.items(), *linker.entries.items())}
    keys.update(linker.specialiser.keys)
    counts: Counter[Key] = Counter()
    for frame in chain.from_iterable(map(_continuation, frames)):
        site = linker.site_of(frame)
        key = frame[3].key if frame[0] is indexed_calls.try_entry else keys.get(frame[0])
        if key := key or (site and site.key):
            counts[key] += 1
        if frame[0] is control.start_call or key == ("catch", 3):
            goal = deref(frame[2] if key else frame[3])
            if type(goal) in (tuple, str) and not is_connective(goal):
                counts[key_of(goal)] += 1
    counts.update(each.table.tabled.key for each in m.search.tabling.evaluations[-100:])
    ranked = [(key, count) for key, count in counts.most_common() if m.is_users(key)]
    ranked = ranked or counts.most_common(1)
    names = [f"`{indicator(key)}`" for key, count in ranked[:3] if count * 4 >= ranked[0][1]]
    return ", ".join(names) or None
