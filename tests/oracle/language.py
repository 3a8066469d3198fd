"""Programs as plain data. `str` of any part is its rule text.

An argument is a `Var` or a Python value. An expression is an argument, a `Call` or
`(operator, left, right)`.
"""

from dataclasses import dataclass, is_dataclass


@dataclass(frozen=True)
class Var:
    """A name that starts with `_` is used once, and written `_`."""

    name: str

    def __str__(self):
        return "_" if self.name.startswith("_") else self.name


def variables(part):
    """Every occurrence of a variable in a part of a program, left to right."""
    if isinstance(part, Var):
        return [part]
    if is_dataclass(part):
        part = tuple(vars(part).values())
    return [each for item in part for each in variables(item)] if isinstance(part, tuple) else []


def expression_text(expression):
    if isinstance(expression, tuple):
        operator, left, right = expression
        return f"({expression_text(left)} {operator} {expression_text(right)})"
    return str(expression)


def conjunction(parts):
    return " and ".join(map(str, parts))


@dataclass(frozen=True, eq=False)
class Atom:
    """A fact, a head, an action, a condition on a relation, or a postcondition that adds."""

    name: str
    args: tuple = ()

    def __str__(self):
        return f"{self.name}({', '.join(map(str, self.args))})" if self.args else self.name

    __repr__ = __str__


@dataclass(frozen=True, eq=False)
class Compare:
    operator: str
    left: object
    right: object

    def __str__(self):
        return f"{expression_text(self.left)} {self.operator} {expression_text(self.right)}"


@dataclass(frozen=True, eq=False)
class Is:
    target: Var
    expression: object

    def __str__(self):
        return f"{self.target} is {expression_text(self.expression)}"


@dataclass(frozen=True, eq=False)
class Between:
    low: object
    high: object
    target: Var

    def __str__(self):
        return f"between({self.low}, {self.high}, {self.target})"


@dataclass(frozen=True, eq=False)
class Call:
    """A function in an expression or, as a condition, a test on text."""

    name: str
    args: tuple

    def __str__(self):
        return f"{self.name}({', '.join(map(expression_text, self.args))})"


@dataclass(frozen=True, eq=False)
class In:
    """`items` is a Var, or a tuple of arguments."""

    element: object
    items: object

    def __str__(self):
        is_written = isinstance(self.items, tuple)
        items = f"[{', '.join(map(str, self.items))}]" if is_written else self.items
        return f"{self.element} in {items}"


@dataclass(frozen=True, eq=False)
class Not:
    conditions: tuple

    def __str__(self):
        return f"not ({conjunction(self.conditions)})"


@dataclass(frozen=True, eq=False)
class Or:
    """Every branch binds the variables in `binds`, and any others are its own."""

    branches: tuple
    binds: tuple = ()

    def __str__(self):
        return f"({' or '.join(map(conjunction, self.branches))})"


@dataclass(frozen=True, eq=False)
class Aggregate:
    function: str
    template: Var | None
    conditions: tuple
    result: Var

    def __str__(self):
        what = "count" if self.function == "count" else f"{self.function}({self.template})"
        return f"aggregate_all({what}, ({conjunction(self.conditions)}), {self.result})"


@dataclass(frozen=True, eq=False)
class Remove:
    """A `_` among the arguments matches anything."""

    atom: Atom

    def __str__(self):
        return f"not {self.atom}"


@dataclass(frozen=True, eq=False)
class Set:
    """Changes the value of a RECORD."""

    id: object
    value: object

    def __str__(self):
        return f"set {RECORD}(id: {self.id}, value: {self.value})"


@dataclass(frozen=True, eq=False)
class Halt:
    def __str__(self):
        return "halt"


@dataclass(frozen=True, eq=False)
class ForAll:
    conditions: tuple
    postconditions: tuple

    def __str__(self):
        return f"forall(({conjunction(self.conditions)}), ({conjunction(self.postconditions)}))"


RECORD = "slot"
"""The one relation with a key: `record slot(id, value) key id`."""


@dataclass(frozen=True, eq=False)
class Definition:
    """`conditions` can run left to right; `written` is the same ones as the text has them.

    Through `not` or an aggregate, a definition reads only relations of a lower `level`.
    """

    head: Atom
    conditions: tuple
    written: tuple
    level: int = 0

    def __str__(self):
        return f"{self.head} if {conjunction(self.written)}."


@dataclass(frozen=True, eq=False)
class Production:
    """`conditions` and `written` are as in a Definition."""

    name: str
    priority: object
    conditions: tuple
    written: tuple
    action: Atom | None
    postconditions: tuple

    def __str__(self):
        priority = "" if self.priority == 0 else f" priority {expression_text(self.priority)}"
        action = "" if self.action is None else f"{self.action} ; "
        then = conjunction(self.postconditions) or "true"
        return f"rule {self.name}{priority}: if {conjunction(self.written)} then {action}{then}."


@dataclass(frozen=True, eq=False)
class Program:
    """`told` and `defined` give each relation's arity by its name."""

    told: dict
    defined: dict
    facts: tuple = ()
    definitions: tuple = ()
    productions: tuple = ()
    modes: tuple = ()
    """Each a defined relation's name, a column, and `min` or `max`."""

    def __str__(self):
        lines = [
            f"record {RECORD}(id, value) key id."
            if name == RECORD
            else f":- dynamic {name}/{arity}."
            for name, arity in self.told.items()
        ]
        for name, column, choose in self.modes:
            args = [choose.__name__ if at == column else "_" for at in range(self.defined[name])]
            lines.append(f":- table {name}({', '.join(args)}).")
        lines += [f"{fact}." for fact in self.facts]
        return "\n".join([*lines, *map(str, self.definitions + self.productions), ""])

    __repr__ = __str__


@dataclass(frozen=True)
class Change:
    """A fact that is added or removed from outside. Its values may have no spelling, like True."""

    adds: bool
    fact: Atom

    def apply_to(self, knowledge):
        """`knowledge` is a knowledge base or an Interpreter."""
        (knowledge.add if self.adds else knowledge.remove)(self.fact.name, *self.fact.args)
