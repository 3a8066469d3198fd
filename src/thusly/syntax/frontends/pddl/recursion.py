"""Recursive derived predicates, written so that their recursion passes through no `not`.

PDDL 2.2 asks only that they be positive once negations are moved inwards. Elsewhere `forall`
becomes two `not`s; here it becomes a helper relation that goes through the objects one by one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from thusly.syntax.analysis.graphs import components
from thusly.syntax.frontends.pddl.forms import Form
from thusly.syntax.frontends.pddl.formulas import (
    RelationNames,
    RuleWriter,
    VariableNames,
    atom,
    compound,
)

_DUALS = {"and": "or", "or": "and", "exists": "forall", "forall": "exists"}


def recursive_groups(derived: Sequence[Form]) -> dict[str, set[str]]:
    """For each derived predicate, itself and those that it is in a recursion with."""
    uses: dict[str, list[str]] = defaultdict(list)
    for form in derived:
        head, body = form.operands(2)
        uses[head.head] += (part.head for part in _all_parts(body))
    groups = components(list(uses), lambda name: [each for each in uses[name] if each in uses])
    return {name: members for members in map(set, groups) for name in members}


def _all_parts(form: Form) -> Iterator[Form]:
    yield form
    for part in form.parts:
        yield from _all_parts(part)


def _made(head: str, parts: Sequence[Form], source: Form) -> Form:
    return Form("", (Form(head, (), source.span), *parts), source.span)


def _negated(form: Form) -> Form:
    """The opposite of a condition, with its `not` moved one level in if it can be."""
    match form.head:
        case "not":
            return form.operands(1)[0]
        case "and" | "or":
            parts = [_made("not", [part], part) for part in form.parts[1:]]
            return _made(_DUALS[form.head], parts, form)
        case "exists" | "forall":
            variables, body = form.operands(2)
            return _made(_DUALS[form.head], [variables, _made("not", [body], body)], form)
        case "imply":
            premise, conclusion = form.operands(2)
            return _made("and", [premise, _made("not", [conclusion], conclusion)], form)
    return _made("not", [form], form)


class DefinitionWriter(RuleWriter):
    """Writes the definition of one of the predicates of a `group`."""

    def __init__(self, relations: RelationNames, group: set[str]) -> None:
        super().__init__(relations)
        self._group = group
        self.helpers: list[tuple[str, list[str]]] = []
        """The head and conditions of each further definition that is needed."""
        self.orders: list[list[str]] = []
        """For each helper relation, the facts that number its objects."""

    def _condition(self, form: Form, scope: VariableNames) -> list[str]:
        if any(part.head in self._group for part in _all_parts(form)):
            match form.head:
                case "not" if form.operands(1)[0].head in (*_DUALS, "not", "imply"):
                    return self.conditions(_negated(form.parts[1]), scope)
                case "imply":
                    premise, conclusion = form.operands(2)
                    either = _made("or", [_made("not", [premise], premise), conclusion], form)
                    return self.conditions(either, scope)
                case "forall":
                    variables, body = form.operands(2)
                    inner, _ = self.declare(variables.items("variables"), scope)
                    typed = self._declared.parameters(variables.parts)
                    bound = [(inner[item.word], kinds) for item, kinds in typed]
                    used = dict.fromkeys(inner.get(part.word) for part in _all_parts(body))
                    outer = [name for name in scope.values() if name in used]
                    return self._for_each(outer, bound, self.conditions(body, inner))
        return super()._condition(form, scope)

    def _for_each(
        self, outer: list[str], bound: Sequence[tuple[str, list[str]]], body: list[str]
    ) -> list[str]:
        """Conditions on the `outer` variables: that the body holds for all values of the others."""
        if not bound:
            return body
        (variable, kinds), *others = bound
        objects = [
            name for name, has in self._declared.objects.items() if not has.isdisjoint(kinds)
        ]
        if not objects:
            return []
        body = self._for_each([*outer, variable], others, body)
        first, numbered = self._relations.claim("holds_for_first"), self._relations.claim("nth")
        before, after = self.variable("?before"), self.variable("?after")
        step = [compound(first, [*outer, before]), compound(numbered, [before, after, variable])]
        self.helpers += [
            (compound(first, [*outer, "0"]), [self._type_tests[name] for name in outer]),
            (compound(first, [*outer, after]), [*step, *body]),
        ]
        self.orders.append(
            [f"{numbered}({at}, {at + 1}, {atom(name)})." for at, name in enumerate(objects)]
        )
        return [compound(first, [*outer, str(len(objects))])]
