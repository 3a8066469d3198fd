"""The `%%thusly` cell magic. It uses only the shell that it is given, and imports no IPython."""

from __future__ import annotations

import argparse
import shlex
import sys
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

from thusly.api import KnowledgeBase, Program
from thusly.core.errors import Error, LimitError
from thusly.core.source import Source, printable
from thusly.notebook.cell import Goal, split
from thusly.results.markup import escape

_GOAL_FILE = "<goal>"


class _Options(argparse.ArgumentParser):
    """The options on the cell's first line."""

    def __init__(self) -> None:
        super().__init__("%%thusly", add_help=False)
        self.add_argument("name", nargs="?", help="keep the knowledge base in this Python variable")
        self.add_argument("--prolog", action="store_true", help="the cell is plain Prolog")
        self.add_argument("--add", action="store_true", help="add to the rules, not replace them")
        self.add_argument("--run", action="store_true", help="fire the productions first")
        verbs = self.add_mutually_exclusive_group()
        for verb, meaning in {
            "forward": "answer each goal from all that follows",
            "why": "explain each goal",
            "tree": "draw Prolog's search for each goal",
            "plan": "plan for each goal, and draw the search",
            "odds": "give each goal's probability",
        }.items():
            verbs.add_argument(
                f"--{verb}", dest="verb", action="store_const", const=verb, help=meaning
            )
        self.add_argument("--strategy", default="shortest", help="the search of --plan")
        self.add_argument("--timeout", type=float, metavar="SECONDS", help="stop each goal then")

    def error(self, message: str) -> NoReturn:
        raise Error(message, hint=" ".join(self.format_usage().split()))


class _Loaded(NamedTuple):
    """A knowledge base, and the rules that it was made from, by the cell that gave them."""

    kb: KnowledgeBase
    cells: dict[str, Source]


class CellMagic:
    """Runs `%%thusly` cells. A cell without rules asks those of the last cell that had some."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._latest: _Loaded | None = None
        self._named: dict[str, _Loaded] = {}

    def register(self) -> None:
        def thusly(line: str, cell: str) -> None:
            try:
                self._run(line, cell)
            except Error as error:
                # IPython shows these lines in place of a traceback through the engine.
                error._render_traceback_ = str(error).splitlines  # type: ignore[attr-defined]
                raise

        summary = "Load the cell's rules, and answer its `?- goal` lines."
        thusly.__doc__ = f"{summary}\n\n{_Options().format_help()}"
        self._shell.register_magic_function(thusly, "cell")

    def _run(self, line: str, text: str) -> None:
        try:
            options = _Options().parse_args(shlex.split(line, comments=True))
        except ValueError as error:
            raise Error(f"the cell's first line cannot be read: {str(error).lower()}") from None
        if options.name and not options.name.isidentifier():
            raise Error(f"`{options.name}` cannot be the name of a Python variable")
        # The first line stands for that of the magic, so that lines count as the notebook's do.
        cell = split(f"\n{text}")
        kb = self._load(cell.rules, options) if cell.has_rules else self._present(options)
        if options.run:
            run = kb.run(timeout=options.timeout)
            self._show(run)
            if run.status == "limit":
                raise LimitError(str(run.message))
        for goal in cell.goals:
            self._answer(kb, goal, options)
        if not cell.goals and options.verb in ("plan", "odds"):
            self._show(*_results(kb, None, options))

    def _load(self, rules: str, options: argparse.Namespace) -> KnowledgeBase:
        earlier = self._named.get(options.name) if options.name else self._latest
        cells = dict(earlier.cells) if earlier and options.add else {}
        identity = self._cell_identity() or rules
        # A cell that is run again takes the place of its own earlier rules.
        number = [*cells, identity].index(identity) + 1
        name = f"cell{number if number > 1 else ''}.{'pl' if options.prolog else 'rules'}"
        cells[identity] = Source(name, rules)
        program = Program(cells.values(), allow_files=True)
        for warning in program.warnings:
            print(warning, file=sys.stderr)
        self._latest = _Loaded(program.start(timeout=options.timeout), cells)
        grown = [known for known, each in self._named.items() if options.add and each is earlier]
        for known in filter(None, {options.name, *grown}):
            self._named[known] = self._latest
            self._shell.user_ns[known] = self._latest.kb
        return self._latest.kb

    def _cell_identity(self) -> str | None:
        """JupyterLab and VS Code say which cell they run. Other programs do not."""
        request = getattr(self._shell, "parent_header", None) or {}
        identity: str | None = request.get("metadata", {}).get("cellId")
        return identity

    def _present(self, options: argparse.Namespace) -> KnowledgeBase:
        if options.name is None:
            return self._latest.kb if self._latest else self._load("", options)
        if not isinstance(kb := self._shell.user_ns.get(options.name), KnowledgeBase):
            hint = f"Give it rules in a `%%thusly {options.name}` cell, or use `Program.start`."
            raise Error(f"`{options.name}` is not a knowledge base", hint=hint)
        return kb

    def _answer(self, kb: KnowledgeBase, goal: Goal, options: argparse.Namespace) -> None:
        asked = printable(f"?- {goal.text}")
        self._shell.display_pub.publish(
            {"text/plain": asked, "text/html": f"<pre>{escape(asked)}</pre>"}
        )
        try:
            self._show(*_results(kb, goal.text, options))
        except Error as error:
            error.problems = tuple(
                replace(each, file="cell", line=goal.line + (each.line or 1) - 1)
                if each.file == _GOAL_FILE
                else each
                for each in error.problems
            )
            raise

    def _show(self, *results: Any) -> None:
        # The forms are made here, as IPython would print a traceback for an error in making one,
        # and answers are only worked out when they are shown.
        for result in results:
            forms = {"text/plain": str(result)}
            for kind, method in (("text/html", "_repr_html_"), ("image/svg+xml", "_repr_svg_")):
                if hasattr(result, method):
                    forms[kind] = getattr(result, method)()
            self._shell.display_pub.publish(forms)


def _results(kb: KnowledgeBase, goal: str | None, options: argparse.Namespace) -> list[object]:
    timeout = options.timeout
    if options.verb == "plan":
        plan = kb.plan(goal, strategy=options.strategy, timeout=timeout)
        return [plan, plan.search]
    if options.verb == "odds" or goal is None:
        return [kb.odds(*filter(None, [goal]), timeout=timeout)]
    if options.verb == "why":
        return [kb.why(goal, timeout=timeout)]
    if options.verb == "tree":
        return [kb.resolution_tree(goal, timeout=timeout)]
    return [kb.ask(goal, direction="forward" if options.verb else "backward", timeout=timeout)]
