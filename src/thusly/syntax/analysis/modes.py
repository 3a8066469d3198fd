"""Mode analysis: which variables a Prolog goal needs bound before it is called.

The modes of built-ins are declared, and those of the program's predicates are inferred from their
clauses. They only guide the order of conditions, so a mode that is missing refuses nothing.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from typing import TypeAlias

from thusly.core.terms import Key, Pattern, Variable, args_of, key_of, variables
from thusly.syntax.analysis.goals import inner_goals
from thusly.syntax.analysis.meta_predicates import ALL_SOLUTIONS, CONNECTIVES, NEGATIONS
from thusly.syntax.model import Clause

Inputs: TypeAlias = tuple[frozenset[Variable], ...]
"""Sets of variables, any one of which is enough. None at all means that nothing is needed."""
_Positions: TypeAlias = list[tuple[int, ...]]

TYPE_TESTS = frozenset(
    (name, 1)
    for name in "atom atomic callable compound float ground integer is_list number string".split()  # noqa: SIM905
)

# Each mode has a `+` for an argument that must be bound.
_DECLARED = {
    "+": " ".join(name for name, _ in TYPE_TESTS),
    "++": r"""< > =< >= =:= =\= == \== \= @< @> @=< @>= =@= \=@= subset ord_subset ord_memberchk
        memberchk starts_with ends_with contains matches""",
    "+-": """atom_length string_length upcase_atom downcase_atom string_upper string_lower
        atomic_list_concat concat_atom sort msort keysort list_to_set sum_list sumlist max_list
        min_list last reverse flatten permutation pairs_keys pairs_values list_to_ord_set clumped
        list_to_assoc text_to_string abs""",
    "-+": "is in member max_member min_member normalize_space",
    "+- -+": """= =.. atom_chars atom_codes atom_number atom_string char_code length name succ
        number_chars number_codes number_string string_chars string_codes string_to_atom
        term_to_atom term_string""",
    "++-": "between delete intersection numlist string_code subtract union get_assoc",
    "-+-": "arg nth0 nth1 select selectchk",
    "-++": "compare format",
    "++- --+": "append atom_concat string_concat text_concat",
    "++- -++": "atomic_list_concat concat_atom",
    "++- +-+ -++": "plus",
    "+-- -++": "functor pairs_keys_values",
    "+++-": "sort split_string",
    "++--": "divmod",
    "+----": "sub_atom sub_string",
}
_BUILT_IN: dict[Key, _Positions] = {
    (name, len(modes.split()[0])): [
        tuple(at for at, mark in enumerate(mode) if mark == "+") for mode in modes.split()
    ]
    for modes, names in _DECLARED.items()
    for name in names.split()
}
# Inference goes no deeper than this, in goals inside goals and in calls of calls.
_DEEPEST = 30


class Modes:
    """The modes of one program's goals. `relations` are matched, and so need nothing."""

    def __init__(self, clauses: Mapping[Key, Iterable[Clause]], relations: Container[Key]) -> None:
        self._clauses = clauses
        self._relations = relations
        self._inferred: dict[Key, _Positions] = {}

    def inputs(self, goal: Pattern, depth: int = 0) -> Inputs:
        key, args = key_of(goal), args_of(goal)
        if type(goal) is Variable:
            return (frozenset([goal]),)
        if not args or depth > _DEEPEST:
            return ()
        if key in self._clauses:
            modes = self._infer(key, depth)
        elif key in self._relations:
            return ()
        elif key in _BUILT_IN:
            modes = _BUILT_IN[key]
        else:
            needed = self._of_meta_call(goal, depth)
            return (frozenset(needed),) if needed else ()
        found = tuple(frozenset(variables(("", *[args[at] for at in mode]))) for mode in modes)
        return found if all(found) else ()

    def _of_meta_call(self, goal: Pattern, depth: int) -> set[Variable]:
        key, args = key_of(goal), args_of(goal)
        if key in NEGATIONS or key in (("forall", 2), ("foreach", 2)):
            # A variable that the goal leaves unbound would be taken to mean "any".
            return set(variables(goal))
        if key in ALL_SOLUTIONS:
            return set(variables(("", *inner_goals(goal))))
        if key[0] in ("include", "exclude", "partition", "foldl", "convlist", "predsort"):
            return set(variables(("", *args[:2])))
        if key in CONNECTIVES and key[0] in (";", "|"):
            return set().union(*(self._unmet(each, depth) for each in args))
        if key in (("->", 2), ("*->", 2)):
            return set(variables(args[0])) | self._unmet((",", *args), depth)
        if key == (",", 2):
            return self._unmet(goal, depth)
        return set().union(*(self._unmet(each, depth) for each in inner_goals(goal)))

    def _unmet(self, body: Pattern, depth: int) -> set[Variable]:
        """What goals that run left to right need, and no earlier one of them binds."""
        seen: set[Variable] = set()
        needed: set[Variable] = set()
        waiting = [body]
        while waiting:
            goal = waiting.pop()
            if key_of(goal) == (",", 2):
                waiting += args_of(goal)[::-1]
                continue
            lacking = [each - seen for each in self.inputs(goal, depth + 1)]
            # Where there is a choice, as in `X = Y`, neither side is needed for sure.
            needed.update(frozenset.intersection(*lacking) if lacking else ())
            seen.update(variables(goal))
        return needed

    def _infer(self, key: Key, depth: int) -> _Positions:
        """An argument is an input if some clause needs one of its variables."""
        if key not in self._inferred:
            self._inferred[key] = []  # A recursive call adds no need of its own.
            positions: set[int] = set()
            for clause in self._clauses[key]:
                if needed := self._unmet(clause.body, depth):
                    args = enumerate(args_of(clause.head))
                    positions.update(at for at, arg in args if needed.intersection(variables(arg)))
            self._inferred[key] = [tuple(positions)] if positions else []
        return self._inferred[key]
