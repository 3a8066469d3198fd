"""Text to a checked program: tokens, terms with their places, statements, then rules."""

from thusly.syntax.conversion import as_definitions
from thusly.syntax.model import Query, Rules
from thusly.syntax.program import read_program
from thusly.syntax.queries import conditions_of, read_query

__all__ = ["Query", "Rules", "as_definitions", "conditions_of", "read_program", "read_query"]
