"""The public API: a `Program` holds rules, and a `KnowledgeBase` holds facts and reasons."""

from thusly.api.knowledge import KnowledgeBase
from thusly.api.program import Program, from_sources, load, parse
from thusly.syntax.frontends import PROGRAM_ENDINGS, front_end_of
from thusly.syntax.run_strategies import RUN_STRATEGIES

__all__ = [
    "PROGRAM_ENDINGS",
    "RUN_STRATEGIES",
    "KnowledgeBase",
    "Program",
    "from_sources",
    "front_end_of",
    "load",
    "parse",
]
