"""The decisions of a DMN model as tables. Any other kind of logic is refused by name."""

from __future__ import annotations

import re
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.source import Source
from thusly.core.values import to_cell
from thusly.syntax.decisions.building import (
    Grid,
    TableBuilder,
    WrittenCell,
    WrittenRow,
    evident_kind,
    of_kind,
)
from thusly.syntax.decisions.literals import Notation, Unreadable
from thusly.syntax.decisions.model import LISTING, POLICIES, Column, Feed, UnaryTest
from thusly.syntax.decisions.table import Table
from thusly.syntax.decisions.unary_tests import EMPTY_CELLS, CellReader, kind_of_values
from thusly.syntax.field_types import FieldType
from thusly.syntax.frontends.dmn.document import Element, read_document

_FEEL = Notation("feel")
_OTHER_LOGIC = {
    "literalExpression": "a literal expression",
    "context": "a context",
    "invocation": "an invocation",
    "functionDefinition": "a function definition",
    "relation": "a relation",
    "list": "a list",
    "conditional": "a conditional",
    "filter": "a filter",
    "for": "a `for` iterator",
    "every": "an `every` iterator",
    "some": "a `some` iterator",
}
_ONLY_TABLES = "Only decision tables are read from DMN. Write other logic as rules, in a rule file."
_KINDS = {
    **dict.fromkeys(("number", "integer", "int", "long", "double", "decimal"), "decimal"),
    **dict.fromkeys(("date and time", "datetime"), "datetime"),
    **dict.fromkeys(("days and time duration", "daytimeduration"), "duration"),
    "string": "text",
    "boolean": "bool",
    "date": "date",
    "time": "time",
}
_NAME = re.compile(r"[^\W\d]\w*(?: [^\W\d]\w*| \d+)*")
_EXPRESSION_WORDS = {"and", "or", "in", "between", "if", "instance", "true", "false", "null"}


class _Type(NamedTuple):
    """What an item definition comes to."""

    kind: str | None = None
    allowed: Element | None = None
    structure: Element | None = None


def read_tables(source: Source) -> list[Table]:
    root = read_document(source)
    if root.tag != "definitions" or "/DMN/" not in root.namespace.upper():
        hint = "A DMN file starts with `<definitions>`, in a namespace of omg.org/spec/DMN."
        raise Error("this XML is not a DMN model", root.span, hint)
    if re.search("/20130901|/20140201", root.namespace):
        raise Error("DMN 1.0 is not provided", root.span, "Export the model as DMN 1.1 or later.")
    _refuse_other_logic(root)
    model = _DmnModel(root)
    tables, problems = {}, list[Problem]()
    for name, decision in model.decisions.items():
        try:
            tables[name] = model.table(name, decision)
        except Error as error:
            problems += error.problems
    if problems:
        raise Error.of(problems)
    if not tables:
        raise Error("this DMN model has no decision table", root.span)
    _check_feeds(tables)
    return [*tables.values()]


def _refuse_other_logic(root: Element) -> None:
    problems = []
    for decision in root.all("decision"):
        for tag, words in _OTHER_LOGIC.items():
            for logic in decision.all(tag):
                name = decision.get("name")
                message = f"the decision `{name}` is {words} (`{tag}`), which is not provided"
                problems.append(Problem.at(logic.span, message, _ONLY_TABLES))
    for tag, words in (
        ("businessKnowledgeModel", "business knowledge model"),
        ("import", "import"),
    ):
        for each in root.all(tag):
            if tag == "import" or each.find("encapsulatedLogic"):
                message = f"the {words} `{each.get('name')}` (`{tag}`) is not provided"
                problems.append(Problem.at(each.span, message, _ONLY_TABLES))
    if problems:
        raise Error.of(problems)


def _check_feeds(tables: dict[str, Table]) -> None:
    feeds = {name: {x.feed.table for x in each.inputs if x.feed} for name, each in tables.items()}
    for name, feeders in feeds.items():
        for feeder in sorted(feeders):
            if tables[feeder].policy in LISTING:
                message = (
                    f"`{name}` reads `{feeder}`, which gives a list, but a cell tests one value"
                )
                raise Error(message, tables[name].span)
    try:
        TopologicalSorter(feeds).prepare()
    except CycleError as error:
        cycle = error.args[1]
        message = f"these decisions need each other: {' → '.join(cycle)}"
        raise Error(message, tables[cycle[0]].span) from None


class _DmnModel:
    """A model's named parts. A decision without logic is an input, as only its caller knows it."""

    def __init__(self, root: Element) -> None:
        self.items = {each.get("name"): each for each in root.all("itemDefinition")}
        self.decisions: dict[str, Element] = {}
        self.variables: dict[str, Element] = {}
        for each in (*root.all("decision"), *root.all("inputData")):
            name = each.get("name") or each.get("id")
            if each.find("decisionTable") and self.decisions.setdefault(name, each) is not each:
                raise Error(f"two decisions are named `{name}`", each.span, "Rename one of them.")
            variable = each.find("variable")
            for alias in (name, variable.get("name") if variable else name):
                self.variables[alias] = each

    def table(self, name: str, decision: Element) -> Table:
        [logic, *_] = decision.all("decisionTable")
        policy, outputs = _policy(logic), logic.all("output")
        expressions: dict[str, list[int]] = {}
        for at, clause in enumerate(clauses := logic.all("input")):
            expressions.setdefault(_cell(clause.find("inputExpression") or clause).text, []).append(
                at
            )
        if not outputs:
            raise Error(f"the decision `{name}` has no output", logic.span)
        rows = [_row(rule, len(clauses), len(outputs)) for rule in logic.all("rule")]
        places = [*expressions.values(), *([len(clauses) + at] for at in range(len(outputs)))]
        grid = Grid(rows, places, _FEEL)
        columns = [
            self._input(decision, clauses[found[0]], grid, at)
            for at, found in enumerate(expressions.values())
        ]
        for at, (clause, output) in enumerate(
            zip(outputs, _output_names(name, logic), strict=True), len(columns)
        ):
            declared = self._output_type(decision, clause, output, len(outputs))
            if policy == "count":
                columns.append(of_kind(Column(output, "any", _any_value()), "decimal"))
            else:
                allowed = clause.find("outputValues") or declared.allowed
                columns.append(_column(output, declared.kind, allowed, grid, at, False))
            if (default := clause.find("defaultOutputEntry")) and _cell(default).text:
                columns[-1].type.default = to_cell(_default(_cell(default), columns[-1]))
        return TableBuilder(name, policy, grid, decision.span).table(columns, len(expressions))

    def _input(self, decision: Element, clause: Element, grid: Grid, at: int) -> Column:
        expression = clause.find("inputExpression") or clause
        text, span = _cell(expression)
        path = self._path(" ".join(text.split()))
        if path is None:
            message = f"the input `{text:.60}` is a FEEL expression, which is not provided"
            hint = "An input is a name, or a path such as `Applicant.age`. Compute it beforehand."
            raise Error(message if text else "this input has no expression", span, hint)
        owner = self.variables.get(path[0])
        declared = self._type_of(owner and owner.find("variable"))
        for part in path[1:]:
            names = [x.get("name") for x in _components(declared)]
            if names and part not in names:
                raise Error(
                    f"`{path[0]}` has no component `{part}`", span, did_you_mean(part, names)
                )
            declared = self._component(declared, part)
        own = self._type_of(expression)
        allowed = clause.find("inputValues") or own.allowed or declared.allowed
        column = _column(".".join(path), own.kind or declared.kind, allowed, grid, at, True)
        return replace(column, path=path, feed=self._feed(decision, path, expression))

    def _path(self, text: str) -> tuple[str, ...] | None:
        """A name may hold a dot or a sign, so those that the model declares are tried first."""
        known = [name for name in self.variables if text == name or text.startswith(f"{name}.")]
        first = max(known, key=len) if known else text.partition(".")[0].strip()
        rest = [part.strip() for part in text[len(first) :].split(".")[1:]]
        parts = {x.get("name") for item in self.items.values() for x in _nested(item)}
        parts.update(
            x for name, each in self.decisions.items() for x in _output_names_of(name, each)
        )
        for name in rest if known else [first, *rest]:
            is_name = _NAME.fullmatch(name) and _EXPRESSION_WORDS.isdisjoint(name.split())
            if not is_name and name not in parts:
                return None
        return first, *rest

    def _feed(self, decision: Element, path: tuple[str, ...], place: Element) -> Feed | None:
        """A decision is read by its name or, as some modellers have it, by that of its output."""
        owner = self.variables.get(path[0])
        links = [x.find("requiredDecision") for x in decision.all("informationRequirement")]
        required = {link.get("href").rpartition("#")[2] for link in links if link}
        for name, each in self.decisions.items():
            if each is owner and each is not decision:
                outputs = _output_names_of(name, each)
                if len(path) == len(outputs) == 1 or (len(path) == 2 and path[-1] in outputs):
                    return Feed(name, path[-1] if path[1:] else outputs[0])
                hint = f"Name one of its outputs, as in `{name}.{outputs[0]}`."
                raise Error(f"`{'.'.join(path)}` is no single output of `{name}`", place.span, hint)
            if owner is None and each.get("id") in required and len(path) <= 2:
                is_its_own = len(path) == 1 or path[0] == each.get("id")
                if is_its_own and path[-1] in _output_names_of(name, each):
                    return Feed(name, path[-1])
        return None

    def _output_type(self, decision: Element, clause: Element, name: str, count: int) -> _Type:
        own, whole = self._type_of(clause), self._type_of(decision.find("variable"))
        part = whole if count == 1 and not whole.structure else self._component(whole, name)
        return _Type(own.kind or part.kind, own.allowed or part.allowed)

    def _component(self, whole: _Type, name: str) -> _Type:
        return self._type_of(next((x for x in _components(whole) if x.get("name") == name), None))

    def _type_of(self, element: Element | None) -> _Type:
        allowed, seen = None, set()
        while element is not None and element not in seen:
            seen.add(element)
            allowed = allowed or element.find("allowedValues") or element.find("typeConstraint")
            if element.all("itemComponent"):
                return _Type(None, None, element)
            inner = element.find("typeRef")
            name = inner.text if inner else element.get("typeRef")
            # DMN 1.1 puts a namespace's prefix before it.
            name = name if name in self.items else name.rpartition(":")[2]
            element = self.items.get(name)
            if element is None:
                return _Type(_KINDS.get(name.lower()), allowed)
        return _Type(None, allowed)


def _components(whole: _Type) -> list[Element]:
    return whole.structure.all("itemComponent") if whole.structure else []


def _nested(item: Element) -> list[Element]:
    found = item.all("itemComponent")
    for each in found:
        found += each.all("itemComponent")
    return found


def _policy(logic: Element) -> str:
    written, aggregation = logic.get("hitPolicy") or "UNIQUE", logic.get("aggregation")
    name = aggregation if aggregation and written.upper() == "COLLECT" else written
    if (policy := name.lower().replace(" ", "_")) not in POLICIES:
        raise Error(f"there is no hit policy `{name:.40}`", logic.span)
    return policy


def _output_names_of(name: str, decision: Element) -> list[str]:
    return _output_names(name, decision.all("decisionTable")[0])


def _output_names(decision: str, logic: Element) -> list[str]:
    outputs = logic.all("output")
    if len(outputs) == 1:
        return [outputs[0].get("name") or decision]
    names = [each.get("name") or each.get("label") for each in outputs]
    if not all(names) or len(set(names)) < len(names):
        raise Error(f"each output of `{decision}` needs a name of its own", logic.span)
    return names


def _cell(entry: Element) -> WrittenCell:
    text = entry.find("text") or entry
    language = entry.get("expressionLanguage")
    if language and "feel" not in language.lower() and text.text:
        message = f"the expression language `{language:.60}` is not provided"
        raise Error(message, entry.span, "Write this in FEEL.")
    return WrittenCell(re.sub(r"\s*\n\s*", " ", text.text), text.text_span)


def _row(rule: Element, inputs: int, outputs: int) -> WrittenRow:
    for tag, wanted in (("inputEntry", inputs), ("outputEntry", outputs)):
        if (found := len(rule.all(tag))) != wanted:
            raise Error(f"expected {wanted} `{tag}` in this rule, but found {found}", rule.span)
    return WrittenRow([*map(_cell, rule.all("inputEntry") + rule.all("outputEntry"))], rule.span)


def _any_value() -> FieldType:
    return FieldType("simple", optional=True)


def _column(
    name: str, declared: str | None, values: Element | None, grid: Grid, at: int, is_input: bool
) -> Column:
    """FEEL's literals show their types, and so come before a declaration, which may be stale."""
    allowed = _allowed(_cell(values), name) if values else None
    ends = (end for each in (allowed.intervals if allowed else ()) for end in each.ends)
    kind = evident_kind(grid, at, is_input, True)
    if kind in (None, "any"):
        kind = declared or kind or kind_of_values(ends)
    column = Column(name, "any", _any_value(), allowed)
    return of_kind(column, "decimal" if kind == "number" else kind)


def _allowed(cell: WrittenCell, name: str) -> UnaryTest | None:
    reader = CellReader(_FEEL, "any", True)
    try:
        return None if cell.text in EMPTY_CELLS else reader.test(cell.text)
    except Unreadable as mistake:
        message = f"cannot read `{cell.text:.60}`, the allowed values of `{name}`"
        raise Error(message, cell.span, mistake.hint or reader.forms(True)) from None


def _default(cell: WrittenCell, column: Column) -> object:
    reader = CellReader(_FEEL, column.kind, True)
    try:
        return None if cell.text in EMPTY_CELLS else reader.output(cell.text)
    except Unreadable as mistake:
        message = f"cannot read `{cell.text:.60}`, the default of `{column.name}`"
        raise Error(message, cell.span, mistake.hint or reader.forms(False)) from None
