"""Compiles Prolog clauses to Python: a function for each predicate, and one for each return to it.

Clauses are lowered to instructions (`lowering`), which `bodies` writes out with the help of
`unifying` and `inlining`. `selection` chooses among a predicate's clauses. `procedures` makes
steps of the machine from these, and `direct` makes plain functions for determinate calls.
"""

from thusly.prolog.codegen.direct import compile_direct
from thusly.prolog.codegen.emitter import Mode, Routine, Target, Unit
from thusly.prolog.codegen.lowering import Environment
from thusly.prolog.codegen.procedures import (
    compile_clause,
    compile_continuation,
    compile_predicate,
    compile_whole,
)

__all__ = [
    "Environment",
    "Mode",
    "Routine",
    "Target",
    "Unit",
    "compile_clause",
    "compile_continuation",
    "compile_direct",
    "compile_predicate",
    "compile_whole",
]
