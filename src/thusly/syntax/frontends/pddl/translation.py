"""A domain and a problem as one rule file: facts, a production for each action, and the goal."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.source import Source, TranslatedSource, printable
from thusly.syntax.frontends.pddl.declarations import (
    Declarations,
    Define,
    domain_and_problem,
    unsupported,
)
from thusly.syntax.frontends.pddl.forms import Form
from thusly.syntax.frontends.pddl.formulas import (
    RelationNames,
    RuleWriter,
    atom,
    compound,
    conjunction,
    number,
)
from thusly.syntax.frontends.pddl.recursion import DefinitionWriter, recursive_groups

_ACTION_PARTS = (":parameters", ":precondition", ":effect")
_NEGATIVE = re.compile(r"-[0-9.]+")
_LINE_WIDTH = 96
_MOST_WARNINGS = 5


def translate(sources: Sequence[Source]) -> tuple[Source, tuple[Problem, ...]]:
    """The rule file for a PDDL domain and problem, which may come in either order, and warnings."""
    domain, problem = domain_and_problem(sources)
    relations = RelationNames(Declarations(domain, problem))
    priced = _minimises_cost(problem)
    derived = domain.sections[":derived"]
    cycles = recursive_groups(derived)
    rules = [(text, form) for form in derived for text in _definition(form, relations, cycles)]
    names: set[str] = set()
    for form in domain.sections[":action"]:
        rules.append((_production(form, relations, priced, names), form))
    facts = _initial_facts(problem, relations)
    goal = _goal(problem, relations)
    title = printable(f"% The problem {problem.name} of the domain {domain.name}, from PDDL.")
    blocks = [
        (title, problem.form),
        (_declarations(relations), _section(domain, ":predicates")),
        *rules,
        *((text, _section(problem, ":objects")) for text in _objects(relations)),
        (facts, _section(problem, ":init")),
        (goal, _section(problem, ":goal")),
    ]
    name = f"{problem.form.span.file} (as rules)"
    source = TranslatedSource(name, [(text, form.span) for text, form in blocks if text])
    return source, _untyped_objects(relations)


def _section(define: Define, name: str) -> Form:
    return next(iter(define.sections[name]), define.form)


def _untyped_objects(relations: RelationNames) -> tuple[Problem, ...]:
    """Warn of objects without a type, where the task seems to want them to have one."""
    declared = relations.declared
    empty = relations.tested_types.difference(*declared.objects.values())
    warnings = []
    for name, form in declared.untyped.items():
        if kinds := declared.wanted_types.get(name):
            reason = f"a fact needs it to be of the type `{kinds[0]}`"
            hint = f"No parameter of that type can take it. Declare it as `{name} - {kinds[0]}`."
            warnings.append(
                Problem.at(form.span, f"`{name}` has no type, but {reason}", hint, "warning")
            )
    if empty and declared.untyped and not warnings:
        (name, form), kind = next(iter(declared.untyped.items())), min(empty)
        message = f"`{name}` has no type, and no object is of the type `{kind}`"
        hint = f"A parameter of that type can take nothing. Write types as in `{name} - {kind}`."
        warnings.append(Problem.at(form.span, message, hint, "warning"))
    return tuple(warnings[:_MOST_WARNINGS])


def _minimises_cost(problem: Define) -> bool:
    """Without that metric, each step costs 1."""
    if (metric := problem.only(":metric")) is None:
        return False
    direction, measure = metric.operands(2)
    name = measure.word or measure.head
    if direction.word != "minimize" or name not in ("total-cost", "total-time"):
        raise unsupported(":numeric-fluents", metric.span, "any metric but least total cost")
    return name == "total-cost"


def _production(form: Form, relations: RelationNames, priced: bool, names: set[str]) -> str:
    if len(form.parts) < 2:
        raise Error("this action has no name", form.span)
    if (name := form.parts[1].name("the action's name")) in names:
        raise Error(f"the action `{name}` is declared twice", form.parts[1].span)
    names.add(name)
    parameters, precondition, effect = _action_parts(form)
    writer = RuleWriter(relations)
    scope, conditions = writer.parameterised(parameters.items("parameters"), precondition)
    increases: list[Form] = []
    postconditions = writer.postconditions(effect, scope, increases)
    amounts = []
    for amount in increases:
        amounts.append(number(amount) if amount.word else writer.variable("?cost"))
        if not amount.word:
            lookup = writer.function_value(amount, scope, amounts[-1])
            relations.used_functions.add(amount.head)
            conditions += [lookup] if priced else []
    cost = f" cost {' + '.join(amounts) or 0}" if priced else ""
    return (
        f"rule {atom(name)}{cost}:\n"
        f"  if   {_wrapped(conditions)}\n"
        f"  then {compound(atom(name), list(scope.values()))} ;\n"
        f"       {_wrapped(postconditions)}."
    )


def _action_parts(form: Form) -> list[Form]:
    given: dict[str, Form] = {}
    rest = iter(form.parts[2:])
    for label in rest:
        if not label.word.startswith(":"):
            raise label.unexpected("`:parameters`, `:precondition` or `:effect`")
        if label.word not in _ACTION_PARTS:
            hint = did_you_mean(label.word, _ACTION_PARTS)
            raise Error(f"an action has no part `{label.word}`", label.span, hint)
        if label.word in given:
            raise Error(f"`{label.word}` is given twice", label.span)
        if (value := next(rest, None)) is None:
            raise Error(f"nothing follows `{label.word}`", label.span)
        given[label.word] = value
    return [given.get(label, Form("", (), form.span)) for label in _ACTION_PARTS]


def _definition(form: Form, relations: RelationNames, cycles: Mapping[str, set[str]]) -> list[str]:
    """A derived predicate's definition, and the rules and facts of its helpers."""
    head, body = form.operands(2)
    if not head.items("a predicate"):
        raise head.unexpected("a predicate")
    writer = DefinitionWriter(relations, cycles.get(head.head, set()))
    scope, conditions = writer.parameterised(head.parts[1:], body)
    variables = [Form(name, (), head.span) for name in scope]
    fact = writer.fact(Form("", (head.parts[0], *variables), head.span), scope)
    rules = [(fact, conditions), *writer.helpers]
    return [
        *(f"{fact} if\n       {_wrapped(conditions)}." for fact, conditions in rules),
        *(_wrapped(facts, "", "") for facts in writer.orders),
    ]


def _initial_facts(problem: Define, relations: RelationNames) -> str:
    writer = RuleWriter(relations)
    facts: dict[str, None] = {}
    values: dict[str, str] = {}
    for form in problem.entries(":init"):
        if form.head == "=":
            function, value = form.operands(2)[0].as_call(), form.parts[2]
            if function.head == "total-cost":
                if number(value) != "0":
                    raise Error("the total cost must start at 0", value.span)
                continue
            if values.setdefault(writer.function_value(function, {}, ""), value.word) != value.word:
                raise Error("this function has another value already", function.span)
            # What no cost reads may be any number.
            if function.head in relations.used_functions or not _NEGATIVE.fullmatch(value.word):
                facts[writer.function_value(function, {}, number(value))] = None
        elif form.head == "not":
            writer.fact(form.operands(1)[0], {})
        elif form.head == "at" and len(form.parts) == 3 and form.parts[2].parts:
            raise unsupported(":timed-initial-literals", form.span, "a fact at a time")
        else:
            facts[writer.fact(form, {})] = None
    return "\n".join(f"{fact}." for fact in facts)


def _goal(problem: Define, relations: RelationNames) -> str:
    if (section := problem.only(":goal")) is None:
        raise Error("the problem has no `:goal`", problem.form.parts[1].span)
    if len(section.parts) > 2:
        message = f"`:goal` takes 1 argument, not {len(section.parts) - 1}"
        raise Error(message, section.span, "Join them: `(:goal (and … …))`.")
    return f":- goal(({_wrapped(RuleWriter(relations).conditions(section.operands(1)[0], {}))}))."


def _declarations(relations: RelationNames) -> str:
    declared = relations.declared
    indicators = [
        *(
            f"{relations.predicates[name]}/{arity}"
            for name, arity in declared.predicates.items()
            if name not in declared.derived
        ),
        *(
            f"{relations.functions[name]}/{arity + 1}"
            for name, arity in declared.functions.items()
            if name != "total-cost"
        ),
        *(f"{relations.types[name]}/1" for name in sorted(relations.tested_types)),
    ]
    return f":- dynamic {_wrapped(indicators, ',')}." if indicators else ""


def _objects(relations: RelationNames) -> list[str]:
    """For each type that a rule tests, a fact for each of its objects."""
    facts: dict[str, list[str]] = {kind: [] for kind in sorted(relations.tested_types)}
    for name, kinds in relations.declared.objects.items():
        for kind in kinds & relations.tested_types:
            facts[kind].append(f"{relations.types[kind]}({atom(name)}).")
    return [_wrapped(each, "", "") for each in facts.values() if each]


def _wrapped(parts: Sequence[str], joint: str = " and", indent: str = " " * 7) -> str:
    lines = [conjunction(parts[:1])]
    for part in parts[1:]:
        lines[-1] += joint
        if len(indent) + len(lines[-1]) + len(part) < _LINE_WIDTH:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return f"\n{indent}".join(lines)
