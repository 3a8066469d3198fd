"""Clauses laid out for people to read: `portray_clause` and `listing`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeGuard

from thusly.core.errors import did_you_mean
from thusly.core.operators import Operators
from thusly.core.terms import (
    CONS,
    Compound,
    Key,
    Term,
    Var,
    Variable,
    deref,
    key_of,
    resolve,
    variables,
)
from thusly.core.thrown import existence_error, type_error
from thusly.core.writer import variable_name, write_term
from thusly.prolog.builtins.arguments import bound, is_compound, items_of
from thusly.prolog.protocol import Context, Registry

table = Registry()

_BRANCHES = (";", "->", "*->")
_STEP = 4


def letter_names(term: Term) -> dict[Any, str]:
    """A, B, … for a term's variables, and `_` for each that occurs once."""
    counts: Counter[Any] = Counter()
    visits: Counter[int] = Counter()
    stack = [term]
    while stack:
        part = deref(stack.pop())
        if type(part) in (Var, Variable):
            counts[part] += 1
        elif type(part) is tuple and visits[id(part)] < 2:
            visits[id(part)] += 1
            stack += part[1:]
    names = dict.fromkeys(variables(term), "_")
    shared = [each for each in names if counts[each] > 1]
    return names | {each: variable_name(number) for number, each in enumerate(shared)}


def _is_control(goal: Term, names: tuple[str, ...] = (",", *_BRANCHES)) -> TypeGuard[Compound]:
    return type(goal) is tuple and len(goal) == 3 and goal[0] in names


class _ClauseLayout:
    """Lays out a clause as SWI-Prolog's `portray_clause` does: a goal a line, branches indented."""

    def __init__(self, operators: Operators, names: Mapping[Any, str]) -> None:
        self.operators = operators
        self.names = names

    def flat(self, term: Term, priority: int) -> str:
        return write_term(
            term,
            quoted=True,
            spacing=True,
            operators=self.operators,
            priority=priority,
            names=self.names,
        )

    def clause(self, clause: Term) -> str:
        if is_compound(clause, ":-", 2) and clause[2] == "true":
            clause = clause[1]
        if is_compound(clause, ":-", 1):
            text = f":- {self.body(clause[1], 3)}"
        elif _is_control(clause, (":-", "-->")):
            text = f"{self.flat(clause[1], 1199)} {clause[0]}\n    {self.body(clause[2], _STEP)}"
        else:
            text = self.flat(clause, 1199)
        return f"{text} .\n" if text[-1] in "+-*/\\^<>=~:.?@#&$" else f"{text}.\n"

    def body(self, body: Term, margin: int) -> str:
        pieces: list[str] = []
        stack: list[str | tuple[Term, int]] = [(body, margin)]
        while stack:
            item = stack.pop()
            if isinstance(item, str):
                pieces.append(item)
            else:
                stack += reversed(self.parts(*item))
        return "".join(pieces)

    def parts(self, goal: Term, margin: int) -> list[str | tuple[Term, int]]:
        """A goal as text, and the goals inside it with their margins."""
        line = "\n" + " " * min(margin, 200)
        if is_compound(goal, ",", 2):
            return [(goal[1], margin), "," + line, (goal[2], margin)]
        if _is_control(goal):
            parts: list[str | tuple[Term, int]] = ["(   "]
            while _is_control(goal, _BRANCHES):
                left = goal[1]
                if goal[0] == ";" and _is_control(left, ("->", "*->")):
                    parts += (left[1], margin + _STEP), line + left[0].ljust(_STEP)
                    left = left[2]
                parts += (left, margin + _STEP), line + goal[0].ljust(_STEP)
                is_last, goal = goal[0] != ";", goal[2]
                if is_last:
                    break
            return [*parts, (goal, margin + _STEP), line + ")"]
        if is_compound(goal, "\\+", 1):
            if is_compound(goal[1], ",", 2):
                return ["\\+ ( ", (goal[1], margin + 5), line + "   )"]
            if _is_control(goal[1]):
                return ["\\+ ", (goal[1], margin + 3)]
            return ["\\+ " + self.flat(goal[1], 900)]
        return [self.flat(goal, 999)]


def _is_written(variable: Var | Variable) -> bool:
    return type(variable) is Variable and variable.name[0].isupper() and not variable.anonymous


def clause_text(clause: Term, operators: Operators) -> str:
    """A clause as `listing` shows it. Variables keep the names they had in the source."""
    clause = resolve(clause)
    names = letter_names(clause)
    if all(_is_written(each) for each in names if names[each] != "_"):
        names = {each: name if name == "_" else each.name for each, name in names.items()}
    return _ClauseLayout(operators, names).clause(clause)


@table.deterministic("portray_clause", arities=(1, 2))
def portray_clause(m: Context, *args: Term) -> bool:
    m.streams.writer(*args[:-1]).write(clause_text(args[-1], m.operators))
    return True


def _keys_named(m: Context, spec: Term) -> list[Key]:
    spec = bound(spec)
    if is_compound(spec, ":", 2):
        spec = bound(spec[2])
    name, arity = spec, None
    if _is_control(spec, ("/", "//")):
        name, arity = bound(spec[1]), deref(spec[2])
        arity = arity + 2 * (spec[0] == "//") if type(arity) is int else None
    elif type(spec) is tuple:
        name, arity = key_of(spec)
    if type(name) is not str:
        raise type_error("predicate_indicator", spec)
    keys = sorted(key for key in m.names() if key[0] == name and arity in (None, key[1]))
    if not keys:
        raise existence_error("procedure", spec, did_you_mean(name, (key[0] for key in m.names())))
    return keys


@table.deterministic("listing", arities=(0, 1))
def listing(m: Context, specs: Term | None = None) -> bool:
    if specs is None:
        keys = list(m.names())
    else:
        several = items_of(specs) if is_compound(specs, CONS, 2) else [specs]
        keys = [key for spec in several for key in _keys_named(m, spec)]
    output = m.streams.output
    for key in keys:
        if m.is_dynamic(key):
            spec = write_term(("/", *key), quoted=True, operators=m.operators)
            output.write(f":- dynamic {spec}.\n\n")
        for clause in m.clauses(key):
            output.write(clause_text((":-", clause.head, clause.body), m.operators))
        output.write("\n")
    return True
