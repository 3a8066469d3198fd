"""Answers goals by resolution: Prolog, its built-ins and libraries, and tabling.

`PrologCode` holds what is compiled from a program, and a `Machine` runs it for one knowledge base.
`frames` describes how it runs, and `protocol` how a built-in is written.
"""

from thusly.prolog.code import PrologCode
from thusly.prolog.library import has_library
from thusly.prolog.machine import Machine
from thusly.prolog.system_predicates import builtin_names, is_builtin

__all__ = ["Machine", "PrologCode", "builtin_names", "has_library", "is_builtin"]
