"""Decision tables as Prolog calls them. Each table is one clause, which calls `$decide`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from thusly.core.cells import freeze, thaw
from thusly.core.terms import Term, Var, args_of, deref
from thusly.core.thrown import standard_error
from thusly.prolog.protocol import Registry

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()


@table.nondeterministic("$decide")
def decide(m: Machine, inputs: Term, outputs: Term, at: Term) -> Iterator[list[Term | None]]:
    """The arguments are those of a `Lookup`."""
    name, *values = map(deref, args_of(inputs))
    decision = m.code.rules.tables[str(name)]
    for column, value in zip(decision.inputs, values, strict=True):
        if type(value) is Var:
            message = f"the table `{name}` needs a value for its input `{column.name}`"
            hint = "A table is called with all its inputs, and gives its outputs."
            raise standard_error("instantiation_error", message, hint)
    results = decision.decider.output_cells([*map(freeze, values)])
    return ([None, thaw(result), position] for position, result in enumerate(results))
