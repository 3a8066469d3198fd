"""Set-at-a-time evaluation: one semi-naive round of a linear recursion, a group at a time."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.join_order import outer_variables
from thusly.compiler.module import Module
from thusly.compiler.steps import JoinStep, Scan
from thusly.core.cells import Cell
from thusly.core.terms import Key, Pattern, Variable, variables
from thusly.datalog.binary_relations import Pairing
from thusly.datalog.compiled_rules import DeltaRule
from thusly.datalog.emitters import REFUELLING
from thusly.store import Columns
from thusly.syntax.analysis.binding import variables_of


class BucketColumn(dict[Any, list[Cell]]):
    """One column of an index's buckets, each made when first asked for."""

    def __init__(self, index: Any, column: int) -> None:
        self._index = index
        self._select = itemgetter(column)
        self._interned: dict[Cell, Cell] = {}

    def __missing__(self, values: Any) -> list[Cell]:
        cells = list(map(self._select, self._index.get(values, ())))
        # A dict finds the very same object sooner than an equal one.
        cells = self[values] = list(map(self._interned.setdefault, cells, cells))
        return cells


class Columnar(dict[tuple[Key, Columns, int], BucketColumn]):
    """The `BucketColumn`s of relations that stay as they are while a recursion runs."""

    def __init__(self, relations: Any) -> None:
        self._relations = relations

    def __missing__(self, wanted: tuple[Key, Columns, int]) -> BucketColumn:
        key, columns, column = wanted
        made = self[wanted] = BucketColumn(self._relations[key].index(columns), column)
        return made


def write_round(trigger: DeltaRule, pairing: Pairing, module: Module, name: str) -> None:
    """`f(facts, solver, budget, seeds, groups, found, stamp, columnar)`.

    `seeds` and `found` map a first cell to a list of second ones. New pairs go straight into
    `groups` too, which the join never reads, as the recursion is linear.
    """
    derivation = trigger.derivation
    parameters = ("seeds", "groups", "found", "stamp", "columnar")
    emitter = JoinEmitter(module, derivation.rules, name, (), parameters)
    emitter.indexed, emitter.refuelling = True, REFUELLING
    module.meters[name] = lambda local: sum(map(len, local["found"].values()))
    _, *steps = derivation.steps(trigger.occurrence.conditions, trigger.seed)
    _PairWriter(emitter, trigger, pairing).write(steps)
    emitter.finish()


class _PairWriter:
    """Writes the loops of one round."""

    def __init__(self, emitter: JoinEmitter, trigger: DeltaRule, pairing: Pairing) -> None:
        self.out = emitter
        self.seed = trigger.seed
        self.pairing = pairing
        head = trigger.derivation.definition.args
        self.first, self.second = [head[column] for column in pairing.others], head[pairing.second]
        self.known = ""

    def write(self, steps: Sequence[JoinStep]) -> None:
        out, group = self.out, variables(("", *self.seed.args))
        member, members = group.pop(self.pairing.second), out.fresh("members")
        out.span = self.seed.span
        out.names.update({variable: out.fresh("v") for variable in group})
        out.loop(f"{self._spelt(group)}, {members}", "seeds.items()")
        # Steps that do not need the seed's second cell are taken once for its whole group.
        needing = [at for at, s in enumerate(steps) if member in outer_variables(s.condition)]
        split = needing[0] if needing else len(steps)
        rest = list(steps[split:])
        last = rest.pop() if rest and self._gives_second(rest[-1], steps[:-1]) else None

        def finish() -> None:
            if isinstance(last, Scan) and type(self.second) is Variable:
                self._each(self.second, self._column(last))
            self._add_pair()

        def each_member() -> None:
            self._each(member, members)
            out.join(rest, finish)

        out.join(steps[:split], each_member)

    def _spelt(self, first: Sequence[Pattern]) -> str:
        return self.out.row(first) if first[1:] else self.out.cell(first[0])

    def _gives_second(self, step: JoinStep, earlier: Sequence[JoinStep]) -> bool:
        """Whether a scan does nothing but find values for the head's second cell."""
        if not isinstance(step, Scan) or not step.columns or type(self.second) is not Variable:
            return False
        free = [arg for c, arg in enumerate(step.condition.args) if c not in step.columns]
        bound = variables_of(*self.seed.args).union(
            *(outer_variables(s.condition) for s in earlier)
        )
        # As the step is the last, nothing but the head could need its other variables.
        new = variables_of(*free) - bound - variables_of(*self.first)
        are_plain = all(type(arg) is Variable for arg in free) and len(new) == len(free)
        return are_plain and self.second in new

    def _column(self, step: Scan) -> str:
        out, match = self.out, step.condition
        column = match.args.index(self.second)
        wanted = f"{out.module.key(match.key)}, {step.columns}, {column}"
        out.span, cells = match.span, out.fresh("cells")
        out.line(f"{cells} = {out.hoist(f'columnar[{wanted}]', 'column')}[{out.wanted(step)}]")
        return cells

    def _each(self, variable: Variable, cells: str) -> None:
        self._find_group()
        self.out.burn(f"len({cells})")
        self.out.names[variable] = self.out.fresh("v")
        self.out.loop(self.out.names[variable], cells)

    def _find_group(self) -> None:
        if not self.known and all(map(self.out.is_bound, self.first)):
            self.known = self.out.fresh("known")
            self.out.line(f"{self.known} = groups.get(first := {self._spelt(self.first)}, ())")

    def _add_pair(self) -> None:
        self._find_group()
        out, known = self.out, self.known
        second = out.cell(self.second)
        out.line(f"if {second} in {known}: continue")
        out.line(f"if not {known}: {known} = groups.setdefault(first, {{}})")
        out.line(f"found[first].append({second})")
        out.line(f"{known}[{second}] = stamp")
