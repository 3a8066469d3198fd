"""The public API: a `Program` holds rules, and a `KnowledgeBase` holds facts and reasons."""

from thusly.api.knowledge import KnowledgeBase
from thusly.api.program import Program, load, parse

__all__ = ["KnowledgeBase", "Program", "load", "parse"]
