"""What the prompt and the pipe share: reading a goal, obeying commands, and showing answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from thusly.api import KnowledgeBase
from thusly.api.interaction import Interaction, Query
from thusly.cli import output
from thusly.cli.dialogue import Dialogue
from thusly.cli.questions import moved_to_line
from thusly.core.budget import Budget
from thusly.core.errors import Error, LimitError
from thusly.core.terms import CONS, NIL, Key
from thusly.results.answers import Answer

HELP = """\
End each goal with a full stop. After an answer, press ; for another or Enter to stop.

  make.        load the files again, and start afresh
  [file].      load another file
  [user].      type clauses, and then end_of_file.
  listing.     show the clauses; listing(name) shows one predicate's
  trace.       show each call, exit, redo and fail, until notrace.
  why(Goal).   show why a goal holds, or why it does not
  run.         fire the productions until none matches
  halt.        leave, as Ctrl-D does

Tab completes a name, the arrow keys and Ctrl-R bring back old goals, and Ctrl-C stops a goal."""

COMMANDS: tuple[Key, ...] = (("make", 0), ("help", 0), ("why", 1), ("run", 0))
_LOADING: tuple[Key, ...] = (
    *((CONS, 2), ("consult", 1), ("reconsult", 1), ("ensure_loaded", 1)),
    *(("use_module", 1), ("use_module", 2)),
)
_TYPING = ((CONS, "user", NIL), ("consult", "user"), ("reconsult", "user"))
_CLAUSES: tuple[Key, ...] = ((":-", 2), ("-->", 2))
_GOAL = "<goal>"


class TopLevel:
    """A session of the top level: its knowledge base and its settings."""

    kb: KnowledgeBase

    def __init__(
        self,
        start: Callable[[], KnowledgeBase],
        limit: int | None,
        max_steps: int | None,
        timeout: float | None,
        state: str | None = None,
    ) -> None:
        self._state = state
        self._start = start
        self._limit = limit
        self._max_steps = max_steps
        self._timeout = timeout
        self._loads: dict[str, Query] = {}
        self.budget = Budget()
        self.may_have_more = False
        self.is_json = False
        self.dialogue: Dialogue | None = None
        """That of the latest goal, if it could come to an askable."""

    @property
    def prolog(self) -> Interaction:
        return Interaction(self.kb)

    def load(self) -> None:
        """Read every file again. If any has a mistake, what was loaded before stays."""
        # A file has one writer, so the old knowledge base must let go of it first.
        self.close()
        kb = None
        try:
            kb = self._start()
            for query in self._loads.values():
                next(self._solve(kb, query), None)
        except Error:
            if kb is not None:
                kb.close()
            if self._state is not None and hasattr(self, "kb"):
                self.kb = self.kb.program.open(self._state)
            raise
        self.kb = kb

    def close(self) -> None:
        if hasattr(self, "kb"):
            self.kb.close()

    def _solve(self, kb: KnowledgeBase, query: Query) -> Iterator[Answer]:
        return Interaction(kb).answers(query, self._fresh_budget())

    def _fresh_budget(self) -> Budget:
        self.budget = Budget(self._max_steps, self._timeout)
        return self.budget

    def answers(self, text: str, line: int = 1) -> Iterator[Answer]:
        """The answers to a goal that starts on this line of the input."""
        try:
            yield from self._answers(text)
        except Error as error:
            error.problems = moved_to_line(error.problems, _GOAL, line)
            raise

    def _answers(self, text: str) -> Iterator[Answer]:
        prolog = self.prolog
        query = prolog.read(text, _GOAL)
        key, self.may_have_more, self.dialogue = query.node.key, False, None
        if key in _CLAUSES:
            hint = "Put it in a file and type `make.`, or add it with assertz((Head :- Body))."
            raise Error("this is a clause, and the prompt takes goals", query.span, hint)
        if key in COMMANDS and not prolog.knows(key):
            self._obey(query)
            yield {}
            return
        prolog.require_known(query)
        if prolog.may_ask(query):
            self.dialogue = Dialogue(self.kb, as_json=self.is_json)
            found: Iterator[Answer] = self.dialogue.answers(lambda: self._solve(self.kb, query))
        else:
            found = self._solve(self.kb, query)
        for count, answer in enumerate(islice(found, self._limit), 1):
            self.may_have_more = prolog.left_choices and count != self._limit
            if key in _LOADING and query.goal not in _TYPING:
                self._loads[query.span.text] = query
            yield answer

    def _obey(self, query: Query) -> None:
        budget: dict[str, Any] = {"max_steps": self._max_steps, "timeout": self._timeout}
        if query.goal == "make":
            self.load()
        elif query.goal == "help":
            output.say(HELP)
        elif query.goal == "run":
            run = self.kb.run(**budget)
            if run.status == "limit":
                raise LimitError(str(run.message))
            output.say(run)
        else:
            output.say(self.kb.why(query.node.args[0].span.text, **budget))

    def report(self, error: Error) -> int:
        """Show an error, and give the exit status that goes with it."""
        self.prolog.end_line()
        output.report(error.problems)
        return output.BUDGET_SPENT if isinstance(error, LimitError) else output.BAD_INPUT
