"""Conversion of Prolog clauses to definitions, so that they can be evaluated bottom-up."""

from __future__ import annotations

from collections.abc import Iterable
from collections.abc import Set as AbstractSet
from dataclasses import replace

from thusly.core.cells import freeze
from thusly.core.errors import Error
from thusly.core.terms import Key, arguments, key_of, variables
from thusly.syntax.analysis import binding
from thusly.syntax.analysis.dependencies import depends_on
from thusly.syntax.analysis.stratification import stratify
from thusly.syntax.conditions import Aggregate, Call, Condition, Match, Not, Or
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.model import Definition, Fact, Rules, WrittenClause
from thusly.syntax.queries import maker_for
from thusly.syntax.rule_builder import RuleBuilder
from thusly.syntax.statements import WrittenDefinition
from thusly.syntax.table_modes import suits_definitions


def as_definitions(rules: Rules, keys: Iterable[Key]) -> Rules:
    """The program with the Prolog predicates that `keys` reach as definitions, where valid.

    Their ground facts are added to `facts`. The other predicates stay Prolog.
    """
    reached = depends_on(rules, keys)
    chosen = {key for key in rules.clauses if key in reached and key not in rules.dynamic}
    # Other modes depend on the order of answers, or call Prolog.
    chosen -= {key for key, modes in rules.modes.items() if not suits_definitions(modes)}
    while True:
        clauses = {key: each for key, each in rules.clauses.items() if key not in chosen}
        relations = rules.declared | rules.definitions.keys() | chosen
        derived = rules.definitions.keys() | rules.uncertain | chosen
        maker = replace(maker_for(rules), relations=relations, predicates=clauses, derived=derived)
        made = {key: _definitions(maker, rules.clauses[key]) for key in sorted(chosen)}
        if invalid := {key for key, each in made.items() if each is None}:
            chosen -= invalid
            continue
        definitions = {
            key: tuple(
                replace(rule, conditions=_matching(rule.conditions, chosen)) for rule in each
            )
            for key, each in rules.definitions.items()
        }
        number = sum(map(len, definitions.values()))
        facts = WrittenFacts()
        facts.extend(rules.facts)
        for key, each in made.items():
            facts.extend(WrittenFacts(entry for entry in each or () if isinstance(entry, Fact)))
            stated = [entry for entry in each or () if isinstance(entry, Definition)]
            definitions[key] = tuple(
                replace(rule, number=at) for at, rule in enumerate(stated, number)
            )
            number += len(stated)
        conditions = [
            part
            for each in definitions.values()
            for rule in each
            for part in binding.walk(rule.conditions)
        ]
        unknown = {
            part.key: part.span
            for part in conditions
            if isinstance(part, Match) and part.key not in relations
        }
        return replace(
            rules,
            facts=facts,
            clauses=clauses,
            definitions=definitions,
            undeclared=unknown,
            productions=(),
            strata=stratify(definitions, clauses, rules.declared, rules.modes),
        )


def _definitions(
    maker: RuleBuilder, clauses: Iterable[WrittenClause]
) -> list[Definition | Fact] | None:
    made: list[Definition | Fact] = []
    for clause in clauses:
        if clause.body == "true" and not variables(clause.head):
            row = tuple(map(freeze, arguments(clause.head) or ()))
            made.append(Fact(key_of(clause.head), row, clause.span))
        elif clause.node is None or clause.node.key != (":-", 2):
            return None
        else:
            head, body = clause.node.args
            try:
                definition = maker.definition(0, WrittenDefinition(head, body, clause.span))
            except Error:
                return None
            # A Prolog call may need an argument that only the caller gives.
            pure = [part for part in definition.conditions if not isinstance(part, Call)]
            if not binding.variables_of(*definition.args) <= binding.settle(pure, set())[0]:
                return None
            made.append(definition)
    return made


def _matching(conditions: Iterable[Condition], keys: AbstractSet[Key]) -> tuple[Condition, ...]:
    """The conditions with calls of `keys` as matches."""

    def convert(condition: Condition) -> Condition:
        if isinstance(condition, Call) and condition.key in keys:
            return Match(condition.key, condition.args, condition.span)
        if isinstance(condition, Not | Aggregate):
            return replace(condition, conditions=_matching(condition.conditions, keys))
        if isinstance(condition, Or):
            return replace(
                condition, branches=tuple(_matching(each, keys) for each in condition.branches)
            )
        return condition

    return tuple(map(convert, conditions))
