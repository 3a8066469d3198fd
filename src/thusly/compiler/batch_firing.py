"""The code of a batch firing: all its matches at once, oldest first, and the rows they add.

`batch(relations, None, budget, room)` returns None if there are more than `room` matches.
Otherwise it returns two lists: the matches' cells end to end, which take less memory than tuples
and none of the collector's time, and for each match its row, or None if that is there already.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from thusly.compiler.effects import EffectWriter
from thusly.compiler.module import Module
from thusly.compiler.ranked_join_plan import has_age, varying_range
from thusly.compiler.ranked_joins import Sought, rank_text
from thusly.compiler.steps import Count, Either, JoinStep, Scan, is_test, steps_of
from thusly.core.terms import Variable
from thusly.syntax.analysis.binding import binds
from thusly.syntax.conditions import Add, Condition
from thusly.syntax.model import Rules


class _BatchWriter(EffectWriter):
    """While rows must come `in_order` of age, only a `not` may use an ordered index."""

    in_order = False

    def indexed_scan(self, step: Scan, later: Sequence[Condition]) -> dict[Condition, str]:
        if self._nesting or not self.in_order:
            return super().indexed_scan(step, later)
        self.scan(step)
        return {}


def write_batch(
    module: Module, rules: Rules, name: str, sought: Sought, add: Add | None, indexed: bool
) -> None:
    """With `indexed`, the first scan uses an index, which pays only where many rules share it."""
    writer = _BatchWriter(module, rules, name, (), ["room"])
    steps = steps_of(rules, sought.conditions, (), sought.variables)
    if steps and isinstance(steps[0], Scan) and not (indexed or steps[0].single):
        steps = (replace(steps[0], columns=()), *steps[1:])
    module.meters[name] = lambda local: sum(map(bool, local.get("written", ())))
    in_order = writer.in_order = _gives_oldest_first(rules, sought, steps)

    def keep() -> None:
        writer.line(f"cells += {writer.row([sought.number, *sought.variables])}")
        if add is not None:
            writer.span = add.span
            told = writer.hoist(f"relations[{module.key(add.key)}].rows", "rows")
            writer.line(f"row = {writer.written_row(add)}")
            writer.line(f"written.append(None if row in {told} else row)")

    def collect() -> None:
        writer.line("if (room := room - 1) < 0: return None")
        if in_order:
            keep()
            return
        rank = rank_text(writer, sought, lambda m: f"{writer.rows(m.key)}[{writer.row(m.args)}]")
        writer.line(f"ranked.append(({rank}, {writer.row(sought.variables)}))")

    writer.line("cells, written, ranked = [], [], []")
    writer.join(steps, collect)
    if not in_order:
        with writer.scope():
            writer.loop("_, match", "sorted(ranked)")
            writer.unpack(sought.variables, "match")
            keep()
    writer.line("return cells, written")
    writer.finish()


def _gives_oldest_first(rules: Rules, sought: Sought, steps: Sequence[JoinStep]) -> bool:
    """Whether each loop is over told facts, and inside the loops of those written before it."""
    unplaced = [each for each in sought.conditions if has_age(rules, each)]
    known: set[Variable] = set()
    for at, step in enumerate(steps):
        later = [each.condition for each in steps[at + 1 :]]
        if (
            isinstance(step, Scan)
            and not step.single
            and varying_range(rules, step.condition, known, later)
        ):
            return False
        known |= binds(step.condition)
        is_aged = step.condition in unplaced
        if isinstance(step, Scan | Count | Either) and not is_test(step):
            is_single = is_aged and isinstance(step, Scan) and step.single
            if not (is_single or (is_aged and step.condition is unplaced[0])):
                return False
        if is_aged:
            unplaced.remove(step.condition)
    return True
