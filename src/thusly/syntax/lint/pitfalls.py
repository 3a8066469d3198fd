"""Statements that read well, but mean something else than they seem to."""

from __future__ import annotations

from collections.abc import Iterator

from thusly.core.errors import Problem
from thusly.core.source import Span
from thusly.core.terms import Boxed, Key, Pattern, Variable, args_of, indicator
from thusly.syntax.analysis.meta_predicates import DATABASE
from thusly.syntax.conditions import NUMERIC_TESTS, TERM_TESTS, Add
from thusly.syntax.lint.places import warning
from thusly.syntax.model import Rules
from thusly.syntax.preprocessing import EXPANSION_HOOK
from thusly.syntax.reader import is_prolog

_WRITING = {
    ("write", 1),
    ("print", 1),
    ("writeln", 1),
    ("writeq", 1),
    ("nl", 0),
    ("format", 1),
    ("format", 2),
}
_NEVER_REDEFINED = {
    *DATABASE,
    *_WRITING - {("print", 1)},
    *((name, 2) for name in (*NUMERIC_TESTS, *TERM_TESTS, "=", "=..")),
    *((name, 0) for name in ("true", "fail", "false", "halt", "repeat")),
    *((name, 3) for name in ("findall", "bagof", "setof")),
    ("read", 1),
}
_HOOKS = {("term_expansion", 2), ("goal_expansion", 2)}


def pitfalls(rules: Rules) -> Iterator[Problem]:
    for key, span in _stated(rules).items():
        if key in _HOOKS:
            if key == EXPANSION_HOOK and is_prolog(span.source):
                continue
            yield warning(span, f"`{indicator(key)}` is not applied to the program's clauses")
        elif key == ("not", 1):
            hint = "What nothing gives is false. To rule a fact out, put `not` in its conditions."
            yield warning(span, "this defines `not/1`, and makes nothing false", hint)
        elif key == (":", 2):
            hint = "Write `:-` with no space in it, or use an operator other than `:`."
            if span.text[:1].isdigit():
                hint = "A chance has two colons: `0.3::rain.`"
            yield warning(span, "no goal can call this, as `:` names a module", hint)
        else:
            hint = "If it is a goal of the clause before it, join the two with a comma."
            yield warning(span, f"this replaces the built-in `{indicator(key)}`", hint)
    for production in rules.productions:
        for added in production.postconditions:
            if isinstance(added, Add):
                yield from _not_called(added)


def _stated(rules: Rules) -> dict[Key, Span]:
    """Where each predicate starts that is more likely a stray goal than the program's own."""
    doubtful = {*_NEVER_REDEFINED, *_HOOKS, (":", 2)}
    # Old Prolog programs define `not` for themselves, as `not(G) :- G, !, fail.`
    negations = [each.head for each in rules.clauses.get(("not", 1), ())]
    if rules.has_rule_syntax and all(type(args_of(each)[0]) is not Variable for each in negations):
        doubtful.add(("not", 1))
    places = {key: rules.facts.first(key).span for key in rules.facts.predicates if key in doubtful}
    for key, clauses in rules.clauses.items():
        # `X is Y + 1.` is a stray goal, but expert shells do state `tweety is bird.`
        if clauses and (
            key in doubtful or (key == ("is", 2) and _is_sum(args_of(clauses[0].head)[1]))
        ):
            places[key] = clauses[0].span
    return {key: span for key, span in places.items() if span}


def _not_called(added: Add) -> Iterator[Problem]:
    if added.key in DATABASE:
        hint = "Write `fact` to add a fact, and `not fact` to remove one."
    elif added.key in _WRITING:
        hint = "A run shows each rule's action: `then action ; postconditions`."
    elif added.key == ("::", 2):
        hint = "A run makes no choices by chance. For odds, write `0.7::flu if fever.`"
    else:
        return
    message = f"a postcondition is not called, so this adds a fact named `{added.key[0]}`"
    yield warning(added.span, message, hint)


def _is_sum(pattern: Pattern) -> bool:
    """Arithmetic on a variable and a number. `X-Y` and `X/Y` are as often pairs."""
    if type(pattern) is not tuple or len(pattern) != 3 or pattern[0] not in ("+", "-", "*", "/"):
        return False
    kinds = {type(pattern[1]), type(pattern[2])}
    return kinds in ({Variable, int}, {Variable, Boxed}) or (
        kinds == {Variable} and pattern[0] in "+*"
    )
