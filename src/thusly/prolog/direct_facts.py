"""Facts and dynamic predicates as direct functions, whose outputs come straight from the rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from thusly.compiler.loader import load
from thusly.core.cells import Struct, thaw
from thusly.core.terms import Var
from thusly.prolog.codegen import Mode
from thusly.prolog.codegen.emitter import Form
from thusly.prolog.codegen.safepoints import Suspended
from thusly.prolog.direct_calls import Direct, step_function
from thusly.prolog.frames import Step
from thusly.prolog.predicates import Predicate, StoredPredicate
from thusly.prolog.stored import COPIED_WHOLE

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


def facts_function(m: Machine, mode: Mode, predicate: Predicate, step: Step) -> Direct:
    """A call that comes to a rule is suspended, as its body must run in frames."""
    general = step_function(m, mode, step)
    if mode.form == "generator":
        general = _if_no_rules(predicate, general)
    if not isinstance(predicate, StoredPredicate) or not predicate.is_in_place():
        return general
    return _row_reader(mode.key[1], mode.outputs, mode.form, mode.once)(m, predicate, general)


def _if_no_rules(predicate: Predicate, solutions: Direct) -> Direct:
    def call(*args: Any) -> Any:
        is_rows = isinstance(predicate, StoredPredicate) and predicate.is_in_place()
        if not is_rows and predicate.entries.rules:
            raise Suspended
        return solutions(*args)

    return call


@cache
def _row_reader(
    arity: int, outputs: tuple[int, ...], form: Form, once: bool
) -> Callable[..., Direct]:
    """Makes the function for a relation that is read in place, if it finds few rows by atoms."""
    columns = tuple(at for at in range(arity) if at not in outputs)
    inputs = "".join(f"a{at}, " for at in columns)
    general = f"return general({inputs}room)"
    values = [f"v{at} if type(v{at} := row[{at}]) is not Struct else thaw(v{at})" for at in outputs]
    lines = [
        "def make(m, predicate, general):",
        " relation = predicate.relation; search = relation.search; names = m.linker.namespace",
        " def each(rows):",
        "  trail = m.trail; mark = len(trail); last = rows and rows[-1]",
        "  for row in rows:",
        f"   if (yield {', '.join(['row is not last', *values])}): mark = len(trail)",
        "   while len(trail) > mark: trail.pop().ref = None",
        f" def call({inputs}room):",
    ]
    for at in columns:
        lines += [
            f"  t = type(a{at})",
            f"  while t is Var and a{at}.ref is not None: a{at} = a{at}.ref; t = type(a{at})",
            f"  if t is Var or t is tuple: {general}",
        ]
    lines += [
        "  if predicate.detours or relation.rows_set_aside or predicate.is_irregular:",
        f"   if not predicate.is_in_place(): {general}",
        f"  if m.reader is not None: {general}",
        f"  rows = search({columns}, ({', '.join(f'a{at}' for at in columns)}))",
        "  if type(rows) is not tuple and type(rows) is not dict:",
        f"   if not hasattr(rows, '__len__'): {general}",
    ]
    if form == "generator":
        lines += [
            f"  if len(rows) <= {COPIED_WHOLE}:",
            "   for _ in names['fuel']: return each(tuple(rows))",
            f"  {general}",
        ]
    else:
        lines += [
            "" if once else f"  if len(rows) > 1: {general}",
            f"  for row in rows: return {', '.join(values) or True}",
        ]
    names = {"Var": Var, "Struct": Struct, "thaw": thaw}
    make: Callable[..., Direct] = load("\n".join([*lines, " return call"]), names, name="rows")[
        "make"
    ]
    return make
