"""Predicates of SWI-Prolog and ProbLog that programs call, and that are not here."""

from __future__ import annotations

from thusly.core.terms import Key, indicator
from thusly.syntax.libraries import CLPFD_HINT, CLPFD_PREDICATES

_UNSUPPORTED = """
    apropos/1 help/1 nospy/1 print_term/2 run_tests/0 run_tests/1
    shell/1 shell/2 spy/1 leash/1 thread_create/3
"""

SUBQUERIES = frozenset(("subquery", arity) for arity in (2, 3, 5))


def unsupported_hint(key: Key) -> str | None:
    """What to say of such a predicate, as neither a new spelling nor a declaration would help."""
    if key in SUBQUERIES:
        return "ProbLog has it, but it is not provided here."
    # The shorter names are as likely to be the program's own.
    if key in CLPFD_PREDICATES and key[0] not in ("in", "sum", "element", "chain"):
        return CLPFD_HINT
    is_lacking = indicator(key) in _UNSUPPORTED.split()
    return "SWI-Prolog has it, but it is not provided here." if is_lacking else None
