"""The goals inside a Prolog goal, and what a goal can reach."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from thusly.core.terms import Key, Pattern, Variable, args_of, key_of
from thusly.syntax.model import Clause

GOAL_ARGUMENTS: dict[Key, tuple[int, ...]] = {
    **{(name, 2): (0, 1) for name in (",", ";", "|", "->", "*->", "forall", "and", "or")},
    **{(name, 1): (0,) for name in ("\\+", "not", "call", "once", "ignore", "time")},
    **{(name, 3): (1,) for name in ("findall", "bagof", "setof", "aggregate_all")},
    ("findall", 4): (1,),
    ("catch", 3): (0, 2),
    ("setup_call_cleanup", 3): (0, 1, 2),
    ("^", 2): (1,),
    (":", 2): (1,),
}
"""For each control construct, which arguments are goals."""

DATABASE = frozenset(
    (name, 1) for name in ("assert", "asserta", "assertz", "retract", "retractall")
)
_CALLERS_OF_CLOSURES = {
    *("call", "apply", "maplist", "foldl", "include", "exclude", "partition", "predsort", ">>"),
    *("phrase", "clause", "convlist", "with_output_to", "limit", "aggregate", "findnsols"),
    *("abolish", "listing", "foreach", "call_cleanup", "assertion", "scanl", "checklist"),
    *("sublist", "offset", "distinct", "order_by", "call_nth", "map_list_to_pairs", "map_assoc"),
    *("call_with_depth_limit", "phrase_from_file"),
}
_ERASERS = ("abolish", "retract", "retractall")
_MAKERS_OF_NAMES = {
    *("current_predicate", "predicate_property", "atom_concat", "atomic_list_concat", "name"),
    *("atom_chars", "atom_codes", "term_to_atom", "atom_to_term", "read", "read_term"),
}


def called(goal: Pattern) -> Iterator[Key | None]:
    """The predicates that a goal calls or changes, with None for a goal known only at run time."""
    stack = [goal]
    while stack:
        goal = stack.pop()
        if type(goal) is Variable:
            yield None
        elif type(goal) in (str, tuple):
            key = key_of(goal)
            yield key
            if key in GOAL_ARGUMENTS:
                stack += [args_of(goal)[position] for position in GOAL_ARGUMENTS[key]]
            elif key in DATABASE:
                stack += args_of(goal)
            elif key[0] in _CALLERS_OF_CLOSURES or key == (":-", 2):
                yield None


def reach(keys: Iterable[Key | None], clauses: Mapping[Key, Iterable[Clause]]) -> set[Key | None]:
    """The keys, and all that their clauses call, however indirectly."""
    found = set(keys)
    waiting = list(found)
    while waiting:
        key = waiting.pop()
        for clause in clauses.get(key, ()) if key else ():
            new = set(called(clause.body)) - found
            found |= new
            waiting += new
    return found


class Footprint(NamedTuple):
    """The predicates that a goal may touch."""

    used: set[Key]
    """Those that it may read or change, if they are dynamic."""
    retracted: set[Key]
    abolished: set[Key]


def footprint(
    goal: Pattern,
    clauses: Mapping[Key, Iterable[Clause]],
    dynamic: Iterable[Key],
    facts_named: Callable[[str], Iterable[Pattern]],
) -> Footprint:
    """A goal that is known only at run time is taken to be any that the text in reach names."""
    reached = reach(called(goal), clauses)
    keys = set(filter(None, reached))

    def rules_named(name: str) -> Iterator[Pattern]:
        for key in by_name.get(name, ()):
            for clause in clauses[key]:
                yield from (clause.head, clause.body)

    by_name: dict[str, list[Key]] = {}
    for key in clauses if None in reached else keys & clauses.keys():
        by_name.setdefault(key[0], []).append(key)
    parts = _parts(goal, rules_named)
    erasures = {(key_of(part)[0], erased_by(part)) for part in parts if _is_erasure(part)}
    open_verbs = {verb for verb, key in erasures if key is None}
    if open_verbs:
        # What is to be erased may be listed in facts.
        parts = _parts(goal, lambda name: [*rules_named(name), *facts_named(name)])
        data = {_indicated(part) or key_of(part) for part in parts} - keys
        erasures.update((verb, key) for verb in open_verbs for key in data)
    if None in reached or open_verbs:
        names = {key_of(part)[0] for part in parts}
        is_any = bool(open_verbs and names & _MAKERS_OF_NAMES)
        keys.update(key for key in dynamic if is_any or key[0] in names)
    abolished = {key for verb, key in erasures if key and verb == "abolish"}
    retracted = {key for verb, key in erasures if key and verb != "abolish"}
    return Footprint(keys | retracted | abolished, retracted, abolished)


def erased_by(goal: Pattern) -> Key | None:
    """The predicate that `abolish`, `retract` or `retractall` is given, if it is spelt out."""
    match goal:
        case ("abolish", name, arity):
            return _indicated(("/", name, arity))
        case ("abolish", target):
            return _indicated(_without_module(target))
        case ("retract" | "retractall", (":-", head, _) | head):
            head = _without_module(head)
            return key_of(head) if type(head) in (str, tuple) else None
    return None


def _is_erasure(part: Pattern) -> bool:
    return key_of(part)[0] in _ERASERS


def _without_module(term: Pattern) -> Pattern:
    return args_of(term)[1] if key_of(term) == (":", 2) else term


def _indicated(term: Pattern) -> Key | None:
    match term:
        case ("/", str(name), int(arity)):
            return name, arity
    return None


def _parts(goal: Pattern, text_named: Callable[[str], Iterable[Pattern]]) -> list[Pattern]:
    """The atoms and compounds in a goal, and in the text that each of their names leads to."""
    parts, stack = [], [goal]
    names: set[str] = set()
    while stack:
        part = stack.pop()
        if type(part) in (str, tuple):
            parts.append(part)
            stack += args_of(part)
            if (name := key_of(part)[0]) not in names:
                names.add(name)
                stack += text_named(name)
    return parts
