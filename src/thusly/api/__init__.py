"""The public API: a `Program` holds rules, and a `KnowledgeBase` holds facts and reasons."""

from thusly.api.knowledge import KnowledgeBase
from thusly.api.program import Program, load, parse
from thusly.syntax.reader import is_pddl

__all__ = ["KnowledgeBase", "Program", "is_pddl", "load", "parse"]
