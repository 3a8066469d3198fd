"""What conditions and definitions mean, by trying every fact every time.

A value is held beside the name of its type, so that 1, 1.0 and True differ.
A fact is `(name, row)`, and `bindings` maps each Var to such a value.
"""

import operator
import re

from tests.oracle.language import Aggregate, Atom, Between, Call, Compare, In, Is, Not, Or, Var

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "mod": operator.mod}
NUMERIC = {
    "<": operator.lt,
    ">": operator.gt,
    "=<": operator.le,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}
BY_STANDARD_ORDER = {"==": operator.eq, "\\==": operator.ne, "@<": operator.lt, "@>=": operator.ge}
FUNCTIONS = {
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "length": len,
    "concat": lambda *parts: "".join(map(str, parts)),
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "contains": lambda text, part: part in text,
    "matches": lambda text, pattern: re.search(pattern, text),
}


def exact(value):
    if isinstance(value, list):
        return "list", tuple(map(exact, value))
    return type(value).__name__, value


def plain(value):
    kind, content = value
    return [plain(item) for item in content] if kind == "list" else content


def exact_rows(rows):
    """Rows of Python values, such as `kb.facts(name)`, as a set that tells 1 from 1.0."""
    return {tuple(map(exact, row)) for row in rows}


def standard_order(value):
    kind, content = value
    if kind in ("int", "float"):
        return 0, content, kind == "int"
    if kind == "str" or content == ():
        return 1, content or "[]"
    if kind == "list":
        return 3, tuple(map(standard_order, content))
    return 2, kind, repr(content)


def value_of(argument, bindings):
    return bindings[argument] if isinstance(argument, Var) else exact(argument)


def fact_of(atom, bindings):
    return atom.name, tuple(value_of(argument, bindings) for argument in atom.args)


def evaluate(expression, bindings):
    if isinstance(expression, Call):
        return FUNCTIONS[expression.name](*(evaluate(arg, bindings) for arg in expression.args))
    if isinstance(expression, tuple):
        name, left, right = expression
        return ARITHMETIC[name](evaluate(left, bindings), evaluate(right, bindings))
    return plain(value_of(expression, bindings))


def unify(arguments, row, bindings):
    """The bindings, extended so that the arguments are the row: a list of one, or of none."""
    bindings = dict(bindings)
    for argument, value in zip(arguments, row, strict=True):
        if isinstance(argument, Var):
            bindings.setdefault(argument, value)
        if value_of(argument, bindings) != value:
            return []
    return [bindings]


def matches(conditions, facts, bindings=None):
    """Each distinct way to extend the bindings so that all the conditions hold."""
    found = [bindings or {}]
    for condition in conditions:
        found = [longer for shorter in found for longer in satisfy(condition, facts, shorter)]
    return list({frozenset(each.items()): each for each in found}.values())


def satisfy(condition, facts, bindings):
    match condition:
        case Atom(name, args):
            rows = [row for relation, row in facts if relation == name]
            return [longer for row in rows for longer in unify(args, row, bindings)]
        case Compare(test, left, right) if test in NUMERIC:
            holds = NUMERIC[test](evaluate(left, bindings), evaluate(right, bindings))
            return [bindings] if holds else []
        case Compare(test, left, right):
            places = [standard_order(value_of(side, bindings)) for side in (left, right)]
            return [bindings] if BY_STANDARD_ORDER[test](*places) else []
        case Is(target, expression):
            return unify([target], [exact(evaluate(expression, bindings))], bindings)
        case Between(low, high, target):
            numbers = range(evaluate(low, bindings), evaluate(high, bindings) + 1)
            return [longer for n in numbers for longer in unify([target], [exact(n)], bindings)]
        case Call():
            return [bindings] if evaluate(condition, bindings) else []
        case In(element, items):
            if isinstance(element, Call):
                element = evaluate(element, bindings)
            is_written = isinstance(items, tuple)
            values = [value_of(x, bindings) for x in items] if is_written else bindings[items][1]
            # The position keeps equal elements apart, for an aggregate to count each.
            return [
                longer | {condition: position}
                for position, value in enumerate(values)
                for longer in unify([element], [value], bindings)
            ]
        case Not(conditions):
            return [] if matches(conditions, facts, bindings) else [bindings]
        case Or(branches, binds):
            found = [each for branch in branches for each in matches(branch, facts, bindings)]
            return [bindings | {variable: each[variable] for variable in binds} for each in found]
        case Aggregate(function, template, conditions, result):
            values = [each.get(template) for each in matches(conditions, facts, bindings)]
            total = aggregate(function, values)
            return [] if total is None else unify([result], [total], bindings)
    raise TypeError(condition)


def aggregate(function, values):
    if function == "count":
        return exact(len(values))
    if function == "sum":
        return exact(sum(map(plain, values)))
    if function == "avg":
        total, count = sum(map(plain, values)), len(values)
        return exact(total / count if total % count else total // count) if values else None
    if function in ("min", "max"):
        return {"min": min, "max": max}[function](values, key=plain, default=None)
    return "list", tuple(sorted(set(values) if function == "set" else values, key=standard_order))


def closure(definitions, told, modes=()):
    """The told facts and all that follows from them. `modes` are `(name, column, min or max)`."""
    facts = best_only(set(told), modes)
    for level in sorted({definition.level for definition in definitions}):
        rules = [definition for definition in definitions if definition.level == level]
        found = fixpoint(rules, facts, modes)
        if moded := {name for name, _, _ in modes}:
            # What followed from a row that was later bettered does not hold.
            kept = {fact for fact in found if fact in facts or fact[0] in moded}
            found = fixpoint(rules, kept, modes)
        facts = found
    return facts


def fixpoint(definitions, facts, modes):
    before = None
    while before != facts:
        before = facts
        derived = {
            fact_of(definition.head, bindings)
            for definition in definitions
            for bindings in matches(definition.conditions, facts)
        }
        facts = best_only(facts | derived, modes)
    return facts


def best_only(facts, modes):
    for name, column, choose in modes:
        groups = {}
        for fact in facts:
            if fact[0] == name:
                groups.setdefault(fact[1][:column] + fact[1][column + 1 :], []).append(fact)
        facts = {fact for fact in facts if fact[0] != name} | {
            choose(rivals, key=lambda fact, at=column: standard_order(fact[1][at]))
            for rivals in groups.values()
        }
    return facts
