"""What a Prolog top level needs of a knowledge base: typed goals, their answers, and the tracer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from thusly.api.knowledge import KnowledgeBase
from thusly.core.budget import Budget
from thusly.core.terms import Key, Term, Variable
from thusly.core.values import to_term
from thusly.core.writer import write_term
from thusly.prolog import Machine, builtin_names
from thusly.prolog.builtins.reading import await_statement, has_statement
from thusly.prolog.builtins.streams import Input
from thusly.prolog.builtins.system import port_line
from thusly.prolog.protocol import Port, Tracer
from thusly.results.answers import Answer, constraints_of
from thusly.syntax import Query, read_query
from thusly.syntax.tokens import END, read_tokens

if TYPE_CHECKING:
    from pygments.lexer import Lexer

__all__ = ["Interaction", "Port", "Query", "builtin_names", "goals_in", "is_finished", "lexer"]

_ANSWER_PRIORITY = 699
_GOAL_PRIORITY = 999


class Interaction:
    """A knowledge base as a top level sees it, with the operators and flags that goals set."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb

    @property
    def _machine(self) -> Machine:
        return self._kb._engines.machine()

    def read(self, text: str, name: str) -> Query:
        """The goal in a text, which messages call `name`."""
        machine, rules = self._machine, self._kb._engines.code.rules
        # An earlier goal's `read/1` stopped at its full stop, short of the line's end.
        machine.streams.user_input.drop_blank_rest()
        return read_query(text, rules, operators=machine.operators, flags=machine.flags, name=name)

    def knows(self, key: Key) -> bool:
        return self._machine.knows(key)

    def names(self) -> Iterable[Key]:
        """The predicates that the program and its user have defined."""
        return self._machine.names()

    def require_known(self, query: Query) -> None:
        """Refuse a goal that needs a relation which nothing defines."""
        engines = self._kb._engines
        engines.require_known(engines.code.needed_by(query), query.span)

    def may_ask(self, query: Query) -> bool:
        """Whether the goal may come to an askable."""
        return self._kb._engines.code.may_ask(query)

    def answers(self, query: Query, budget: Budget) -> Iterator[Answer]:
        return self._kb._solve(query, {}, budget, may_change=True)

    @property
    def left_choices(self) -> bool:
        """Whether the latest answer left a choice point, so that there may be more."""
        return self._machine.left_choices

    def text_of(self, answer: Answer) -> str:
        """An answer as Prolog's top level shows it, without its closing mark."""
        names: dict[Variable, str] = {}
        for name, value in answer.items():
            if type(value) is Variable:
                names.setdefault(value, name)

        def written(value: Any, priority: int) -> str:
            return write_term(
                to_term(value),
                quoted=True,
                spacing=True,
                operators=self._machine.operators,
                priority=priority,
                names=names,
            )

        lines = []
        for name, value in answer.items():
            if type(value) is not Variable:
                lines.append(f"{name} = {written(value, _ANSWER_PRIORITY)}")
            elif names[value] != name:
                lines.append(f"{names[value]} = {name}")
        lines += [written(goal, _GOAL_PRIORITY) for goal in constraints_of(answer)]
        return ",\n".join(lines) or "true"

    def end_line(self) -> None:
        """Go to the start of a line, if what the program wrote has left one open."""
        stream = self._machine.streams.user_output
        if stream.column:
            stream.write("\n")

    def forget_line(self) -> None:
        """Take the output to be at the start of a line, as what was written has gone elsewhere."""
        self._machine.streams.user_output.column = 0

    @property
    def tracer(self) -> Tracer | None:
        """What `trace/0` calls at each port, in place of printing it."""
        return self._machine.streams.tracer

    @tracer.setter
    def tracer(self, tracer: Tracer | None) -> None:
        self._machine.streams.tracer = tracer

    def port_line(self, port: Port, depth: int, goal: Term) -> str | None:
        """A port as a trace shows it, or None if it is hidden."""
        return port_line(self._machine, port, depth, goal)

    def stop_tracing(self) -> None:
        self._machine.trace(None)


def goals_in(text: str = "", next_line: Callable[[], str] = str) -> Iterator[tuple[str, int]]:
    """Each goal's text and first line. No line is read early, so a goal may read the next."""
    stream, line = Input(text, next_line=next_line), 1
    while True:
        await_statement(stream)
        start = stream.offset
        tokens, mistake, stream.offset = read_tokens(stream.source, start)
        if mistake is None and tokens[0].kind == END and not tokens[0].value:
            return
        goal = stream.source.text[start : stream.offset]
        yield goal, line
        line += goal.count("\n")


def is_finished(text: str) -> bool:
    """Whether each goal in a text has its full stop."""
    return not text.strip() or all(has_statement(Input(goal)) for goal, _ in goals_in(text))


def lexer() -> type[Lexer]:
    """The Pygments lexer of the rule language."""
    from thusly.syntax.highlight import RulesLexer

    return RulesLexer
