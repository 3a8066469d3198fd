"""Random definitions, after random changes, against clingo's one stable model."""

from itertools import count
from random import Random

import pytest

import thusly
from tests.oracle import language
from tests.oracle.generators import FEATURES, Author


def clingo_rule(definition, serials):
    """The rules for a definition. Each `or` multiplies them, which is fine at this size."""

    def term(part):
        if not isinstance(part, tuple):
            return f"V{part.name}" if isinstance(part, language.Var) else str(part)
        operator, left, right = part[0], term(part[1]), term(part[2])
        return (
            f"((({left}\\{right})+{right})\\{right})"
            if operator == "mod"
            else f"({left}{operator}{right})"
        )

    def atom(part):
        return f"{part.name}({','.join(map(term, part.args))})"

    def body(conditions, outer):
        bodies, bound = [[]], list(outer)
        for condition in conditions:
            options = literals(condition, bound)
            bodies = [before + option for before in bodies for option in options]
            bound += binds(condition)
        return bodies

    def binds(condition):
        match condition:
            case language.Not():
                return []
            case language.Or():
                return list(condition.binds)
            case language.Aggregate():
                return [condition.result]
        return language.variables(condition)

    def literals(condition, bound):
        match condition:
            case language.Atom():
                return [[atom(condition)]]
            case language.Compare(test, left, right):
                test = {"=<": "<=", "=:=": "=", "==": "=", "=\\=": "!=", "\\==": "!="}.get(
                    test, test
                )
                return [[f"{term(left)} {test.lstrip('@')} {term(right)}"]]
            case language.Is(target, expression):
                return [[f"{term(target)} = {term(expression)}"]]
            case language.Between(low, high, target):
                return [[f"{term(target)} = {term(low)}..{term(high)}"]]
            case language.Or(branches):
                return [option for branch in branches for option in body(branch, bound)]
        inside = list(dict.fromkeys(v for each in condition.conditions for v in binds(each)))
        shared = [v for v in dict.fromkeys(language.variables(condition.conditions)) if v in bound]
        own = (
            [v for v in inside if v not in bound]
            if isinstance(condition, language.Aggregate)
            else []
        )
        inner = atom(language.Atom(f"inner{next(serials)}", (*shared, *own)))
        # Values come from the facts or are small numbers, so a domain makes the inner rule safe.
        domain = [f"value({term(variable)})" for variable in shared]
        rules.extend(
            f"{inner} :- {', '.join(domain + b)}." for b in body(condition.conditions, shared)
        )
        if isinstance(condition, language.Not):
            return [[f"not {inner}"]]
        weight = "1" if condition.template is None else term(condition.template)
        result, function = term(condition.result), condition.function
        total = f"{result} = #{function}{{{','.join([weight, *map(term, own)])} : {inner}}}"
        return [[total, f"{result} != #inf", f"{result} != #sup"]]

    rules = []
    heads = [f"{atom(definition.head)} :- {', '.join(b)}." for b in body(definition.conditions, [])]
    return rules + heads


def test_the_facts_are_clingos():
    clingo = pytest.importorskip("clingo")
    compared = 0
    for seed in range(600, 680):
        program, changes = Author(Random(seed), FEATURES - {"mixed", "list"}).case(changes=6)
        kb = thusly.parse(str(program), warn=False).start()
        told = {str(fact) for fact in program.facts}
        for change in changes:
            change.apply_to(kb)
            (told.add if change.adds else told.discard)(str(change.fact))
            ours = {(name, *map(str, row)) for name in program.defined for row in kb.facts(name)}
        serials = count()
        rules = [rule for each in program.definitions for rule in clingo_rule(each, serials)]
        control = clingo.Control(["--warn=none"])
        control.add("\n".join(["value(a;b;0..40).", *(f"{fact}." for fact in told), *rules]))
        control.ground([("base", [])])
        with control.solve(yield_=True) as models:
            (symbols,) = [model.symbols(atoms=True) for model in models]
        theirs = {(s.name, *map(str, s.arguments)) for s in symbols if s.name in program.defined}
        assert ours == theirs, program
        compared += len(theirs)
    assert compared > 200
