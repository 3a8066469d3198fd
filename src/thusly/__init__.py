"""Thusly: a rule engine that shows its reasoning.

Start with `load` or `parse`, then `Program.start`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from thusly.api import KnowledgeBase, Program, load, parse
    from thusly.api.consultations import Consultation
    from thusly.api.planning import Move
    from thusly.api.testing.marking import mark
    from thusly.core.errors import Error, Halted, LimitError, Problem, RuleWarning
    from thusly.core.terms import Variable
    from thusly.core.values import Term, show
    from thusly.probability.compile.unsat_core import ImpossibleEvidence
    from thusly.results.answers import Answers
    from thusly.results.comparison import Comparison
    from thusly.results.cycle import Cycle, RuleMatch
    from thusly.results.decision_table import Decision, DecisionTable, TableColumn, TableRow
    from thusly.results.odds import Odds
    from thusly.results.outcome import Outcome
    from thusly.results.plan import Plan, Replay
    from thusly.results.profile import Profile
    from thusly.results.proof import Explanation, Failure, Proof
    from thusly.results.question import Question, Reply
    from thusly.results.resolution_tree import ResolutionNode, ResolutionTree
    from thusly.results.run import Run
    from thusly.results.search import SearchNode, SearchTree
    from thusly.results.test_report import Mark, TestReport, TestResult, Uncovered
    from thusly.results.world import Likeliest

__version__ = "0.1.0"
__all__ = [
    "Answers",
    "Comparison",
    "Consultation",
    "Cycle",
    "Decision",
    "DecisionTable",
    "Error",
    "Explanation",
    "Failure",
    "Halted",
    "ImpossibleEvidence",
    "KnowledgeBase",
    "Likeliest",
    "LimitError",
    "Mark",
    "Move",
    "Odds",
    "Outcome",
    "Plan",
    "Problem",
    "Profile",
    "Program",
    "Proof",
    "Question",
    "Replay",
    "Reply",
    "ResolutionNode",
    "ResolutionTree",
    "RuleMatch",
    "RuleWarning",
    "Run",
    "SearchNode",
    "SearchTree",
    "TableColumn",
    "TableRow",
    "Term",
    "TestReport",
    "TestResult",
    "Uncovered",
    "Variable",
    "load",
    "mark",
    "parse",
    "show",
]

# Imported on first use, so that a command pays only for the engines that it runs.
_HOMES = {
    "api": ("KnowledgeBase", "Program", "load", "parse"),
    "api.consultations": ("Consultation",),
    "api.planning": ("Move",),
    "core.errors": ("Error", "Halted", "LimitError", "Problem", "RuleWarning"),
    "core.terms": ("Variable",),
    "core.values": ("Term", "show"),
    "probability.compile.unsat_core": ("ImpossibleEvidence",),
    "results.answers": ("Answers",),
    "results.comparison": ("Comparison",),
    "results.cycle": ("Cycle", "RuleMatch"),
    "results.decision_table": ("Decision", "DecisionTable", "TableColumn", "TableRow"),
    "api.testing.marking": ("mark",),
    "results.test_report": ("Mark", "TestReport", "TestResult", "Uncovered"),
    "results.odds": ("Odds",),
    "results.outcome": ("Outcome",),
    "results.plan": ("Plan", "Replay"),
    "results.profile": ("Profile",),
    "results.proof": ("Explanation", "Failure", "Proof"),
    "results.question": ("Question", "Reply"),
    "results.resolution_tree": ("ResolutionNode", "ResolutionTree"),
    "results.run": ("Run",),
    "results.world": ("Likeliest",),
    "results.search": ("SearchNode", "SearchTree"),
}


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext thusly` calls, to add the `%%thusly` cell."""
    from thusly.notebook.magic import CellMagic

    CellMagic(shell).register()


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            value = globals()[name] = getattr(import_module(f"thusly.{home}"), name)
            return value
    raise AttributeError(f"module 'thusly' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
