"""Answers goals by resolution: Prolog, its built-ins and libraries, and tabling.

`PrologCode` holds what is compiled from a program, and a `Machine` runs it for one knowledge base.
`frames` describes how it runs, and `protocol` how a built-in is written.
"""

from thusly.backward.catalogue import builtin_names, is_builtin
from thusly.backward.code import PrologCode
from thusly.backward.library import has_library
from thusly.backward.machine import Machine
from thusly.backward.protocol import Halted

__all__ = ["Halted", "Machine", "PrologCode", "builtin_names", "has_library", "is_builtin"]
