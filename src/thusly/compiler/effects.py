"""Postconditions, compiled to a function that lists their changes and makes none of them.

`effects(relations, solver, budget, match, removals, additions, updated)` appends `(key, row)` to
the two lists, in written order, and returns whether to halt.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import TypeAlias

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.matcher import calls_prolog
from thusly.compiler.module import Module
from thusly.compiler.steps import steps_of
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error
from thusly.core.ordering import row_key
from thusly.core.terms import Key, Pattern, Variable, variables
from thusly.core.values import from_cell, show
from thusly.store import Columns, Relation
from thusly.syntax.analysis.binding import binds, patterns_of, variables_of, walk
from thusly.syntax.conditions import Add, ForAll, Halt, Match, Postcondition, Remove, Update
from thusly.syntax.model import Rules
from thusly.syntax.records import Record

KeyedRow: TypeAlias = tuple[Key, Row]

_PARAMETERS = ("match", "removals", "additions", "updated")
_NEVER_CONVERTED = (None, "int", "number")


def every_postcondition(postconditions: Iterable[Postcondition]) -> Iterator[Postcondition]:
    """Each postcondition and all those inside it, in written order."""
    for each in postconditions:
        yield each
        if isinstance(each, ForAll):
            yield from every_postcondition(each.postconditions)


def write_effects(
    module: Module,
    rules: Rules,
    name: str,
    bound: Sequence[Variable],
    postconditions: Sequence[Postcondition],
    is_whole: bool = True,
) -> None:
    """Add the function, for a whole rule or for the inside of a `forall`.

    `match` is anything, and then the cells of `bound`.
    """
    writer = EffectWriter(module, rules, name, (), _PARAMETERS)
    if is_whole:
        module.meters[name] = lambda local: len(local["removals"]) + len(local["additions"])
    writer.unpack([None, *bound], "match")
    writer.line("halts = False")
    inner_names = (f"{name}_{number}" for number in count())
    for each in postconditions:
        writer.span = each.span
        match each:
            case Add():
                writer.add(each)
            case Remove():
                writer.remove(each)
            case Update():
                writer.update(each)
            case Halt():
                writer.line("halts = True")
            case ForAll():
                writer.for_all(each, next(inner_names))
    writer.line("return halts")
    writer.finish()


class EffectWriter(JoinEmitter):
    """Writes the postconditions of a production."""

    indexed = True

    def written_row(self, add: Add) -> str:
        row, record = self.row(add.args), self.rules.records.get(add.key)
        return f"{self.constant(record)}.conform({row})" if record and any(record.types) else row

    def add(self, add: Add) -> None:
        self.line(f"additions.append(({self.module.key(add.key)}, {self.written_row(add)}))")

    def remove(self, remove: Remove) -> None:
        key = self.module.key(remove.key)
        if all(map(self.is_bound, remove.args)):
            cells = self._sought(remove.key, enumerate(remove.args))
            self.line(f"removals.append(({key}, {cells}))")
            return
        known = [(column, arg) for column, arg in enumerate(remove.args) if self.is_bound(arg)]
        columns = tuple(column for column, _ in known)
        rows = f"relations[{key}].lookup({columns}, {self._sought(remove.key, known)})"
        with self.scope():
            self.loop("row", rows)
            rest = [None if c in columns else arg for c, arg in enumerate(remove.args)]
            self.unpack(rest, "row")
            self.line(f"removals.append(({key}, row))")

    def update(self, update: Update) -> None:
        record = self.constant(self.rules.records[update.key])
        relation = f"relations[{self.module.key(update.key)}]"
        columns = tuple(column for column, _ in update.changes)
        self.line(
            f"{self.constant(set_fields, 'set_fields')}({record}, {relation},"
            f" {self._sought(update.key, update.where)},"
            f" {columns}, {self.row(arg for _, arg in update.changes)},"
            " removals, additions, updated)"
        )

    def for_all(self, each: ForAll, name: str) -> None:
        conditions = each.conditions
        new = set[Variable]().union(*map(binds, conditions)) - self.names.keys()
        in_facts = variables_of(*(a for c in conditions if isinstance(c, Match) for a in c.args))
        written = variables(
            ("", *(term for part in walk(conditions) for term in patterns_of(part)))
        )
        own = [v for v in written if v in new and (not v.anonymous or v in in_facts)]
        passed, bound = self._passed(), [*self.names, *own]
        self.snapshot = calls_prolog(conditions)
        with self.function("every", passed) as every:
            steps = steps_of(self.rules, conditions, self.names, own)
            self.join(steps, lambda: self.line(f"yield {self.row(own)}"))
        in_order = (
            f"sorted({{*{every}({', '.join(passed)})}}, key={self.constant(row_key, 'row_key')})"
        )
        with self.block(f"for cells in {in_order}:"):
            match = f"{self.row([0, *self.names])} + cells"
            arguments = ", ".join(["relations, solver, budget", match, *_PARAMETERS[1:]])
            self.line(f"halts |= {name}({arguments})")
        write_effects(self.module, self.rules, name, bound, each.postconditions, is_whole=False)

    def _sought(self, key: Key, args: Iterable[tuple[int, Pattern]]) -> str:
        """The cells as the record would hold them, so that what a rule adds it can also remove."""
        record, cells = self.rules.records.get(key), []
        for column, arg in args:
            cell = self.cell(arg)
            if record and record.types[column] not in _NEVER_CONVERTED and variables(arg):
                convert = self.constant(as_field, "as_field")
                cell = f"{convert}({self.constant(record)}, {column}, {cell})"
            cells.append(f"{cell},")
        return f"({' '.join(cells)})"


def as_field(record: Record, column: int, cell: Cell) -> Cell:
    try:
        return record.conform_cell(column, cell)
    except Error:
        return cell


def set_fields(
    record: Record,
    relation: Relation,
    key_cells: Row,
    columns: Columns,
    cells: Row,
    removals: list[KeyedRow],
    additions: list[KeyedRow],
    updated: dict[KeyedRow, int],
) -> None:
    """List one `set`. `updated` has the place in `additions` of each row that is already set."""
    old = next(iter(relation.lookup(record.key_columns, key_cells)), None)
    if old is None:
        fields = zip(record.key_columns, key_cells, strict=True)
        wanted = ", ".join(f"{record.fields[at]}: {show(from_cell(cell))}" for at, cell in fields)
        raise Error(
            f"there is no told `{record.name}({wanted})` to set",
            hint="`set` changes a record that exists. Match it in the conditions, or add it whole.",
        )
    fact = record.key, old
    place = updated.setdefault(fact, len(additions))
    if place == len(additions):
        removals.append(fact)
        additions.append(fact)
    row = list(additions[place][1])
    for column, cell in zip(columns, cells, strict=True):
        row[column] = cell
    additions[place] = record.key, record.conform(tuple(row))
