"""Writes a production as a sweep: all its matches at once, oldest first, and the rows they add.

`sweep(relations, None, budget, room)` returns None if there are more than `room` matches.
Otherwise it returns the matches, and each new row with the place of the first match that adds it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from thusly.compiler.effects import EffectWriter
from thusly.compiler.module import Module
from thusly.compiler.search_plan import has_age
from thusly.compiler.searches import Sought, rank_text
from thusly.compiler.steps import Count, Either, Scan, Step, is_test, steps_of
from thusly.syntax.conditions import Add
from thusly.syntax.model import Rules


def write_sweep(
    module: Module, rules: Rules, name: str, sought: Sought, add: Add | None, indexed: bool
) -> None:
    """With `indexed`, the first scan uses an index, which pays only where many rules share it."""
    writer = EffectWriter(module, rules, name, (), ["room"])
    steps = steps_of(rules, sought.conditions, (), sought.variables)
    if steps and isinstance(steps[0], Scan) and not (indexed or steps[0].single):
        steps = (replace(steps[0], columns=()), *steps[1:])
    in_order = _gives_oldest_first(rules, sought, steps)

    def collect() -> None:
        match = writer.row([sought.number, *sought.variables])
        if not in_order:
            rank = rank_text(
                writer, sought, lambda m: f"{writer.rows(m.key)}[{writer.row(m.args)}]"
            )
            match = f"({rank}, {match})"
        writer.line(f"matches.append({match})")
        writer.line("if (room := room - 1) < 0: return None")

    writer.line("matches, written = [], {}")
    writer.join(steps, collect)
    if not in_order:
        writer.line("matches = [match for _, match in sorted(matches)]")
    if add is not None:
        with writer.scope():
            writer.span = add.span
            writer.loop("place, match", "enumerate(matches)")
            writer.unpack([None, *sought.variables], "match")
            writer.line(f"row = {writer.written_row(add)}")
            told = f"relations[{module.key(add.key)}].rows"
            writer.line(
                f"if row not in {writer.hoist(told, 'rows')}: written.setdefault(row, place)"
            )
    writer.line("return matches, written")
    writer.finish()


def _gives_oldest_first(rules: Rules, sought: Sought, steps: Sequence[Step]) -> bool:
    """Whether each loop is over told facts, and inside the loops of those written before it."""
    unplaced = [each for each in sought.conditions if has_age(rules, each)]
    for step in steps:
        is_aged = step.condition in unplaced
        if isinstance(step, Scan | Count | Either) and not is_test(step):
            is_single = is_aged and isinstance(step, Scan) and step.single
            if not (is_single or (is_aged and step.condition is unplaced[0])):
                return False
        if is_aged:
            unplaced.remove(step.condition)
    return True
