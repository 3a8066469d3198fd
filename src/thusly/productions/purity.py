"""Whether Prolog goals give the same answers, and do nothing else, each time they are called."""

from __future__ import annotations

from collections.abc import Sequence

from thusly.core.functions import IMPURE
from thusly.core.terms import Pattern, args_of, key_of
from thusly.syntax.analysis.binding import patterns_of, walk
from thusly.syntax.analysis.dependencies import depends_on, read_by
from thusly.syntax.analysis.modes import TYPE_TESTS
from thusly.syntax.conditions import Condition, Function
from thusly.syntax.model import Rules

_PURE_BUILT_INS = frozenset(
    r""", ; -> *-> \+ ! true fail false not once forall call findall bagof setof aggregate_all ^
    = \= == \== @< @> @=< @>= compare is < > =< >= =:= =\= var nonvar between succ plus functor arg
    =.. member memberchk append length nth0 nth1 last reverse select subtract intersection union
    sort msort sum_list max_list min_list maplist foldl include exclude atom_length atom_concat
    sub_atom atom_chars atom_codes atom_number upcase_atom downcase_atom""".split()  # noqa: SIM905
)


def are_pure(rules: Rules, conditions: Sequence[Condition]) -> bool:
    """False unless all that the conditions can reach is known to be so."""
    parts = list(walk(conditions))
    terms: list[Pattern] = []
    for key in depends_on(rules, read_by(conditions, rules.own)):
        if key is None:
            return False
        is_built_in = key not in rules.clauses and key not in rules.own and rules.is_builtin(key)
        if is_built_in and key[0] not in _PURE_BUILT_INS and key not in TYPE_TESTS:
            return False
        terms += [
            key[0],
            *(t for each in rules.clauses.get(key, ()) for t in (each.head, each.body)),
        ]
    terms += [term for each in parts for term in patterns_of(each)]
    for term in terms:
        if type(term) in (str, tuple):
            if (key := key_of(term)) in IMPURE or key[0] in rules.functions:
                return False
            terms += args_of(term)
    return not any(isinstance(each, Function) for each in parts) and not rules.arithmetic_functions
