"""`consult/1` and its kin: loading a Prolog file into a running knowledge base."""

from __future__ import annotations

import os
from itertools import takewhile
from typing import TYPE_CHECKING

from thusly.core.cells import thaw
from thusly.core.errors import Error, Problem
from thusly.core.files import read_source
from thusly.core.source import Source, printable
from thusly.core.terms import (
    CONS,
    NIL,
    Key,
    Term,
    Var,
    args_of,
    instantiate,
    key_of,
    make_list,
    make_term,
)
from thusly.core.thrown import (
    describe,
    existence_error,
    instantiation_error,
    permission_error,
    type_error,
)
from thusly.prolog import library
from thusly.prolog.goals import conjunction
from thusly.prolog.load_time import LoadTimeMachine
from thusly.prolog.mutation import allow_mutation, may_mutate
from thusly.prolog.predicates import entry_of_row
from thusly.prolog.protocol import Registry, in_library
from thusly.syntax import read_program
from thusly.syntax.libraries import has_clpfd, is_loaded, load_library
from thusly.syntax.model import Clause, Directive, Rules

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

_TYPED = "user.pl"


@table.rewriting(CONS)
def consult_each(m: Machine, first: Term, rest: Term) -> Term:
    return (",", in_library(("consult", first)), in_library(("consult", rest)))


@table.rewriting("consult", "reconsult")
def consult(m: Machine, file: Term) -> Term:
    return _load(m, file, again=True)


@table.rewriting("ensure_loaded")
def ensure_loaded(m: Machine, file: Term) -> Term:
    return _load(m, file, again=False)


def _load(m: Machine, file: Term, again: bool) -> Term:
    """Define the file's predicates, and give the goal that runs its directives."""
    if file == NIL:
        return "true"
    if key_of(file) == (CONS, 2):
        name = "consult" if again else "ensure_loaded"
        return conjunction([in_library((name, part)) for part in args_of(file)])
    if key_of(file) == ("library", 1):
        return in_library(("use_module", file))
    path = _TYPED if file == "user" else _path_of(m, file)
    loaded = m.globals.setdefault("consulted", {})
    sources = {os.path.abspath(source.name) for source in m.code.rules.sources}
    if not again and (os.path.abspath(path) in loaded or os.path.abspath(path) in sources):
        return "true"
    rules = read_program(
        [_typed_clauses(m) if file == "user" else read_source(path)],
        functions=m.functions,
        is_builtin=lambda key: m.code.shadows(key) or is_loaded(key, m.flags),
        has_library=library.has_library,
        open_file=read_source if m.allow_files else None,
        operators=m.operators.copy(),
        load_time=lambda reader: LoadTimeMachine(reader, m.fork(m.database.store.fork())),
        keep_going=m.code.rules.keeps_going,
    )
    if rules.definitions or rules.productions or rules.records or rules.chances:
        raise Error(
            f"{path} holds more than Prolog, so it cannot be consulted while a program runs",
            hint="Load it together with the program's other files.",
        )
    if any(may_mutate(source.text) for source in rules.sources):
        allow_mutation(m)
    for warning in rules.warnings:
        m.streams.user_error.write(f"{warning}\n")
    earlier = () if file == "user" else loaded.get(os.path.abspath(path), ())
    loaded[os.path.abspath(path)] = _define(m, rules, earlier)
    return conjunction([directive_goal(each, rules.keeps_going) for each in rules.directives])


def _typed_clauses(m: Machine) -> Source:
    """What is typed for `[user].`, up to `end_of_file.` or the end of the input."""
    lines = iter(m.streams.user_input.take_line, "")
    text = "".join(takewhile(lambda line: line.strip() != "end_of_file.", lines))
    return Source(_TYPED, text)


def directive_goal(directive: Directive, keeps_going: bool = False) -> Term:
    """A goal that runs the directive once. If it fails, that is reported and is not fatal.

    So is an error that it throws, if it `keeps_going`.
    """
    # Each clause that waits its turn is such a directive, and it cannot fail.
    if key_of(directive.goal) == ("assertz", 1):
        return in_library(instantiate(directive.goal, {}))
    warning = Problem.at(directive.span, "this directive failed", severity="warning")
    report = in_library(("format", "user_error", "~w~n", make_list([str(warning)])))
    goal = (";", ("->", in_library(("call", instantiate(directive.goal, {}))), "true"), report)
    if not keeps_going:
        return goal
    before, _, after = str(warning).partition(f": warning: {warning.message}")
    ball = Var()
    return in_library(("catch", goal, ball, in_library(("$directive_threw", ball, before, after))))


@table.deterministic("$directive_threw")
def directive_threw(m: Machine, ball: Term, place: Term, excerpt: Term) -> bool:
    m.streams.user_output.flush()
    m.streams.user_error.write(f"{place}: warning: {printable(describe(ball))}{excerpt}\n")
    return True


def _path_of(m: Machine, file: Term) -> str:
    if type(file) is Var:
        raise instantiation_error()
    if type(file) is not str:
        raise type_error("atom", file)
    if not m.allow_files:
        hint = "Load the program with `allow_files=True` to let it read files."
        raise permission_error("open", "source_sink", file, hint)
    for path in (f"{file}.pl", file):
        if os.path.isfile(path):
            return path
    raise existence_error("source_sink", file)


def _define(m: Machine, rules: Rules, earlier: tuple[Key, ...]) -> tuple[Key, ...]:
    """Put the file's predicates in place of those of the same name, and of its earlier ones."""
    database = m.database
    for key, modes in rules.modes.items():
        if [each._replace(span=None) for each in m.code.rules.modes.get(key, ())] != [
            each._replace(span=None) for each in modes
        ]:
            hint = (
                "Load this file with the program: name it on the command line, or in `:- [file].`"
            )
            raise Error("a table's modes cannot be declared by a goal", modes[0].span, hint)
    keys = tuple({*rules.clauses, *rules.declared})
    for key in (*earlier, *keys):
        if (old := database.find(key)) is not None:
            database.abolish(old)
    if has_clpfd(rules.flags):
        load_library("clpfd", m.operators, m.flags)
    m.operators = rules.operators
    database.tabled |= rules.tabled
    clauses = {key: list[Clause](each) for key, each in rules.clauses.items()}
    for key in keys:
        if key in rules.dynamic and key not in clauses:
            database.create(key)
    for key, row, span in rules.facts:
        if key in rules.dynamic:
            (database.find(key) or database.create(key)).add(entry_of_row(row))
        else:
            head = make_term(key[0], [*map(thaw, row)])
            clauses.setdefault(key, []).append(Clause(head, "true", span))
    for key, written in clauses.items():
        database.create(key, tuple(written)).dynamic = key in rules.dynamic
    return keys
