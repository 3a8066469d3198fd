"""Compiles Prolog clauses to Python: a function for each predicate, and one for each return to it.

Clauses are lowered to instructions (`lowering`), which `bodies` writes out with the help of
`unifying` and `inlining`; `procedures` chooses among a predicate's clauses.
"""

from thusly.prolog.codegen.emitter import Routine, Target, Unit
from thusly.prolog.codegen.lowering import Environment
from thusly.prolog.codegen.procedures import compile_clause, compile_predicate

__all__ = ["Environment", "Routine", "Target", "Unit", "compile_clause", "compile_predicate"]
