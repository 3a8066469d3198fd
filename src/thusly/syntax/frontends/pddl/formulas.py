"""PDDL's conditions and effects, checked and written in the rule language."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from thusly.core.errors import Error, did_you_mean
from thusly.core.writer import quote_atom
from thusly.syntax.frontends.pddl.declarations import Declarations, unknown, unsupported
from thusly.syntax.frontends.pddl.forms import Form

VariableNames = Mapping[str, str]
"""Each PDDL variable's name in the rule."""

_CONNECTIVES = ("not", "or", "imply", "exists", "forall", "=")
_NUMERIC = re.compile(r"[<>]=?|[-+*/]|increase|decrease|assign|scale-up|scale-down")
# Words that mean something of their own in a rule file.
_RESERVED = re.compile(
    "if|then|and|or|not|rule|record|priority|cost|set|halt|true|false|fail|forall|between|is|mod"
    "|rem|div|xor|rdiv|divmod|tdiv|as|dynamic|table|discontiguous|initialization|multifile|query"
    "|evidence|end_of_file|meta_predicate|module_transparent|public|volatile|thread_local"
    "|aggregate_all|call|once|ignore|findall|bagof|setof|catch|setup_call_cleanup"
)


def atom(name: str) -> str:
    """A name as an atom, in quotes unless it is a plain word. A leading space forces the quotes."""
    plain = name[0].isalpha() and not _RESERVED.fullmatch(name)
    return quote_atom(name) if plain else "'" + quote_atom(f" {name}")[2:]


def compound(name: str, args: Sequence[str]) -> str:
    return f"{name}({', '.join(args)})" if args else name


def conjunction(parts: Sequence[str]) -> str:
    return " and ".join(parts) or "true"


def _grouped(parts: Sequence[str]) -> str:
    simple = len(parts) == 1 and not parts[0].startswith("not ")
    return parts[0] if simple else f"({conjunction(parts)})"


def _either(branches: Sequence[str]) -> str:
    return f"({' or '.join(branches)})" if branches else "fail"


def number(form: Form) -> str:
    if not re.fullmatch(r"[0-9]{1,30}(\.[0-9]{0,30})?", form.word):
        raise form.unexpected("a number, zero or more")
    value = Decimal(form.word)
    return str(int(value)) if value == int(value) else form.word


def conjuncts(form: Form, what: str) -> Iterator[Form]:
    if form.head == "and":
        for part in form.parts[1:]:
            yield from conjuncts(part, what)
    elif form.items(what):
        yield form


class RelationNames:
    """The relation for each predicate, function and type. PDDL lets these share names."""

    def __init__(self, declared: Declarations) -> None:
        self.declared = declared
        self._taken: set[str] = set()
        self.predicates = {name: self.claim(name) for name in declared.predicates}
        self.functions = {name: self.claim(name) for name in declared.functions}
        self.types = {name: self.claim(name) for name in declared.types}
        self.tested_types: set[str] = set()
        self.used_functions: set[str] = set()

    def claim(self, name: str) -> str:
        while name in self._taken or _RESERVED.fullmatch(name) or not re.search(r"\w", name):
            name += "_"
        self._taken.add(name)
        return atom(name)


class RuleWriter:
    """Writes the parts of one rule, giving each variable a name of its own."""

    def __init__(self, relations: RelationNames) -> None:
        self._relations = relations
        self._declared = relations.declared
        self._variables: set[str] = set()
        self._type_tests: dict[str, str] = {}

    def variable(self, word: str) -> str:
        stem = re.sub("[^a-z0-9]", "_", word.removeprefix("?"))
        name = stem = stem.capitalize() if stem[0].isalpha() else f"V{stem}"
        while name in self._variables:
            name = f"{stem}_{len(self._variables)}" if name == stem else f"{name}_"
        self._variables.add(name)
        return name

    def declare(
        self, forms: Sequence[Form], outer: VariableNames
    ) -> tuple[dict[str, str], list[str]]:
        """The scope with these variables in it, and a test of each one's type."""
        scope: dict[str, str] = {}
        tests = []
        for item, kinds in self._declared.parameters(forms):
            if item.word in scope:
                raise Error(f"the variable `{item.word}` is declared twice", item.span)
            name = scope[item.word] = self.variable(item.word)
            self._relations.tested_types.update(kinds)
            each = [compound(self._relations.types[kind], [name]) for kind in kinds]
            tests.append(each[0] if len(each) == 1 else _either(each))
            self._type_tests[name] = tests[-1]
        return {**outer, **scope}, tests

    def parameterised(
        self, parameters: Sequence[Form], body: Form
    ) -> tuple[VariableNames, list[str]]:
        """The scope and conditions of a rule: facts first, which leave types little to try."""
        scope, tests = self.declare(parameters, {})
        parts = list(conjuncts(body, "a condition"))
        facts = [part for part in parts if part.head not in _CONNECTIVES]
        matched = {scope.get(arg.word) for fact in facts for arg in fact.parts[1:]}
        needless = {compound(self._relations.types["object"], [name]) for name in matched if name}
        return scope, [
            *(text for fact in facts for text in self.conditions(fact, scope)),
            *(test for test in tests if test not in needless),
            *(
                text
                for part in parts
                if part.head in _CONNECTIVES
                for text in self.conditions(part, scope)
            ),
        ]

    def conditions(self, form: Form, scope: VariableNames) -> list[str]:
        return [
            text for part in conjuncts(form, "a condition") for text in self._condition(part, scope)
        ]

    def _condition(self, form: Form, scope: VariableNames) -> list[str]:
        match form.head:
            case "not" if form.operands(1)[0].head == "=":
                return [self._equality(form.parts[1], "\\==", scope)]
            case "not":
                return [f"not {_grouped(self.conditions(form.parts[1], scope))}"]
            case "or":
                branches = [conjunction(self.conditions(part, scope)) for part in form.parts[1:]]
                return [_either(branches)]
            case "imply":
                premise, conclusion = (self.conditions(part, scope) for part in form.operands(2))
                return [_either([f"not {_grouped(premise)}", conjunction(conclusion)])]
            case "exists" | "forall":
                variables, body = form.operands(2)
                scope, tests = self.declare(variables.items("variables"), scope)
                inner = self.conditions(body, scope)
                if form.head == "exists":
                    return tests + inner
                return [f"not {_grouped([*tests, f'not {_grouped(inner)}'])}"]
            case "=":
                return [self._equality(form, "==", scope)]
        return [self.fact(form, scope)]

    def _equality(self, form: Form, operator: str, scope: VariableNames) -> str:
        declared = self._declared
        if any(
            side.parts or (side.word in declared.functions and side.word not in declared.objects)
            for side in form.operands(2)
        ):
            raise unsupported(":numeric-fluents", form.span, "a comparison of numbers")
        left, right = (self._term(side, scope) for side in form.parts[1:])
        return f"{left} {operator} {right}"

    def postconditions(
        self, form: Form, scope: VariableNames, costs: list[Form] | None = None
    ) -> list[str]:
        """An effect. What it adds to the total cost goes in `costs`."""
        written = []
        for part in conjuncts(form, "an effect"):
            if part.head == "not":
                written.append(f"not {self._changed(part.operands(1)[0], scope)}")
            elif part.head in ("forall", "when"):
                written.append(self._for_all(part, scope))
            elif part.head == "increase" and part.operands(2)[0].as_call().head == "total-cost":
                if costs is None:
                    raise unsupported(":numeric-fluents", part.span, "a cost under a condition")
                costs.append(part.parts[2].as_call())
            else:
                written.append(self._changed(part, scope))
        # Domains remove and add one fact to mark it as busy, which in a sequence changes nothing.
        undone = {f"not {each}" for each in written}
        return [each for each in written if each not in undone]

    def _for_all(self, form: Form, scope: VariableNames) -> str:
        guards: list[str] = []
        while form.head in ("forall", "when"):
            first, body = form.operands(2)
            if form.head == "forall":
                scope, tests = self.declare(first.items("variables"), scope)
            else:
                tests = self.conditions(first, scope)
            guards += tests
            form = body
        return f"forall({_grouped(guards)}, {_grouped(self.postconditions(form, scope))})"

    def _changed(self, form: Form, scope: VariableNames) -> str:
        if form.head in self._declared.derived:
            raise Error(f"`{form.head}` is derived, so an effect cannot change it", form.span)
        return self.fact(form, scope)

    def fact(self, form: Form, scope: VariableNames) -> str:
        if not form.items("a fact") or form.head in ("and", "when", *_CONNECTIVES):
            raise form.unexpected("a fact")
        if form.head not in self._declared.predicates:
            if _NUMERIC.fullmatch(form.head):
                raise unsupported(":numeric-fluents", form.span, f"`{form.head}`")
            if form.head == "preference":
                raise unsupported(":preferences", form.span, "`preference`")
            if form.head == "oneof":
                raise unsupported(":non-deterministic", form.span, "`oneof`")
            form.parts[0].name("a predicate")
            raise unknown("predicate", form.parts[0], self._declared.predicates, ":predicates")
        args = form.operands(self._declared.predicates[form.head])
        self._declared.check_objects(form)
        name = self._relations.predicates[form.head]
        return compound(name, [self._term(arg, scope) for arg in args])

    def function_value(self, form: Form, scope: VariableNames, value: str) -> str:
        """`(distance a b)` as the fact `distance(a, b, value)`."""
        if _NUMERIC.fullmatch(form.head) or form.head == "total-cost":
            raise unsupported(":numeric-fluents", form.span, f"`{form.head}` in a cost")
        if not form.head:
            raise form.unexpected("a function, such as `(distance a b)`")
        if form.head not in self._declared.functions:
            raise unknown("function", form.parts[0], self._declared.functions, ":functions")
        args = [
            self._term(arg, scope) for arg in form.operands(self._declared.functions[form.head])
        ]
        return compound(self._relations.functions[form.head], [*args, value])

    def _term(self, form: Form, scope: VariableNames) -> str:
        if form.word.startswith("?"):
            if form.word not in scope:
                hint = did_you_mean(form.word, scope) or "Declare it as a parameter."
                raise Error(f"unknown variable `{form.word}`", form.span, hint)
            return scope[form.word]
        if form.name("an object or a variable") not in self._declared.objects:
            raise unknown("object", form, [*self._declared.objects, *scope], ":objects")
        return atom(form.word)
