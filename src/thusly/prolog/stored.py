"""Calls on told facts, which read the store in place under the logical update view.

A call sees the rows that were there when it began (Lindholm and O'Keefe, 1987). It keeps a copy of
a few rows, or a cursor on many, and the relation sets a cursor's rows aside before it changes.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from thusly.compiler.loader import load
from thusly.core.cells import Struct, thaw

if TYPE_CHECKING:
    from thusly.prolog.frames import Step

COPIED_WHOLE = 32
"""The most rows that a call copies."""


@cache
def row_scanner(arity: int, mode: int) -> Callable[..., Step]:
    """Makes the function for calls whose atomic arguments are in the columns with bits in `mode`.

    The other arguments are unbound. Every row that is found matches, so it only binds those.
    """
    columns = tuple(at for at in range(arity) if mode >> at & 1)
    free = [at for at in range(arity) if at not in columns]
    unbound = "".join(f", a{at}" for at in free)
    binding = []
    for at in free:
        # Only the first is sure to be unbound still: a variable may fill two columns.
        binding += [
            f"  cell = row[{at}]",
            "  if type(cell) is Struct: cell = thaw(cell); predicate.detours += 1",
            f"  if a{at}.ref is None:",
            f"   a{at}.ref = cell",
            f"   if m.refused(a{at}): return None",
            f"  elif not m.unify(a{at}, cell): return None",
        ]
    lines = [
        "def make(m, predicate, relation):",
        " search = relation.search",
        " def among_few(frame, at):",
        f"  _, k, rows{unbound} = frame",
        "  row = rows[at]",
        "  if at + 1 < len(rows): m.choices.append((len(m.trail), frame, at + 1))",
        *binding,
        "  return k",
        " def among_many(frame, row):",
        f"  _, k, cursor, is_scan{unbound} = frame",
        # To look ahead in a scan could take a pass over all rows, for an answer that nobody wants.
        "  if is_scan:",
        "   if (row := next(cursor.rest, None)) is None: return None",
        "   m.choices.append((len(m.trail), frame, 1))",
        "  elif (ahead := next(cursor.rest, None)) is not None:",
        "   m.choices.append((len(m.trail), frame, ahead))",
        *binding,
        "  return k",
        f" def first(k{''.join(f', a{at}' for at in range(arity))}):",
        f"  wanted = ({', '.join(f'a{at}' for at in columns)})",
        f"  if m.reader is not None: predicate.note_search({columns}, wanted, m.reader)",
        f"  rows = search({columns}, wanted)",
        "  if type(rows) is not tuple:",
        "   is_scan = type(rows) is not dict and not hasattr(rows, '__len__')",
        "   if is_scan or len(rows) > COPIED_WHOLE:",
        "    cursor = relation.cursor(rows)",
        f"    frame = (among_many, k, cursor, is_scan{unbound})",
        "    return among_many(frame, is_scan or next(cursor.rest))",
        "   rows = tuple(rows)",
        "  if not rows: return None",
        "  if len(rows) > 1:",
        f"   m.choices.append((len(m.trail), (among_few, k, rows{unbound}), 1))",
        "  row = rows[0]",
        *binding,
        "  return k",
        " return first",
    ]
    names = {"Struct": Struct, "thaw": thaw, "COPIED_WHOLE": COPIED_WHOLE}
    make: Callable[..., Step] = load("\n".join(lines), names, name="rows")["make"]
    return make
