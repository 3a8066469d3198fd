"""The goals inside a Prolog goal, and what a goal can reach."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from thusly.core.errors import Error
from thusly.core.terms import NIL, Key, Pattern, Variable, args_of, key_of, make_term, split_list
from thusly.syntax.analysis.graphs import reachable
from thusly.syntax.analysis.meta_predicates import meta_arguments
from thusly.syntax.dcg import translate_body
from thusly.syntax.model import Clause

UNKNOWN = Variable("unknown#")
"""Stands for a goal, or for a closure's further argument, that is known only at run time."""

_ERASERS = ("abolish", "retract", "retractall")
_MAKERS_OF_NAMES = {
    *("current_predicate", "predicate_property", "atom_concat", "atomic_list_concat", "name"),
    *("atom_chars", "atom_codes", "term_to_atom", "atom_to_term", "read", "read_term"),
}


def inner_goals(goal: Pattern, own: Container[Key] = ()) -> list[Pattern]:
    """The goals that a meta-predicate calls, with closures completed and grammars translated."""
    key, args = key_of(goal), args_of(goal)
    found = []
    for at, specifier in meta_arguments(key, own) if args else ():
        if key[0] == "call":
            found.append(_completed(args[0], args[1:]))
        elif type(specifier) is int:
            found.append(_completed(args[at], [UNKNOWN] * specifier))
        elif specifier == "^":
            found.append(args[at])
        elif specifier == "//":
            found.append(_grammar_goal(args[at]))
        elif specifier == "*":
            found += _open_goals(key[0], args, at)
    return found


def _completed(closure: Pattern, more: Sequence[Pattern]) -> Pattern:
    if more and key_of(closure) == (":", 2):
        module, closure = args_of(closure)
        is_plain = key_of(closure) != (":", 2)
        return (":", module, _completed(closure, more) if is_plain else UNKNOWN)
    if more and type(closure) in (str, tuple):
        return make_term(key_of(closure)[0], [*args_of(closure), *more])
    return closure


def _grammar_goal(body: Pattern) -> Pattern:
    if type(body) is Variable:
        return body
    try:
        return translate_body(body, UNKNOWN, UNKNOWN, lambda: UNKNOWN)
    except Error:
        return "fail"  # It raises the same error when it is run.


def _open_goals(name: str, args: Sequence[Pattern], at: int) -> list[Pattern]:
    """The goals of a `*` argument, which the other arguments may settle."""
    if name == ">>":
        count = parameter_count(args[0])
        return [UNKNOWN if count is None else _completed(args[1], args[2 + count :])]
    if name == "apply":
        more, tail = split_list(args[1])
        return [_completed(args[0], more) if tail == NIL else UNKNOWN]
    if name in ("format", "sformat", "ansi_format", "debug"):
        # Only the directive `~@` calls an argument.
        template = args[at - 1]
        return [UNKNOWN] if type(template) is str and "~@" in template else []
    return [UNKNOWN]


def parameter_count(parameters: Pattern) -> int | None:
    """How many arguments a lambda with this left side takes, if the text shows it."""
    items, tail = split_list(
        args_of(parameters)[1] if key_of(parameters) == ("/", 2) else parameters
    )
    return len(items) if tail == NIL else None


def subgoals(goal: Pattern, own: Container[Key] = ()) -> Iterator[Pattern]:
    """The goal and all inside it, in written order. A Variable is one known only at run time."""
    stack = [(goal, own)]
    while stack:
        goal, own = stack.pop()
        if type(goal) in (str, tuple, Variable):
            yield goal
        if type(goal) is tuple:
            # After `Module:`, a name may be the library's although the program has its own.
            inside = () if key_of(goal) == (":", 2) else own
            stack += [(each, inside) for each in reversed(inner_goals(goal, own))]


def called(goal: Pattern, own: Container[Key] = ()) -> Iterator[Key | None]:
    """The predicates that a goal calls or changes, with None for a goal known only at run time."""
    for part in subgoals(goal, own):
        if type(part) is Variable:
            yield None
            continue
        yield (key := key_of(part))
        for at, specifier in meta_arguments(key, own):
            if specifier == ":":
                head = _without_module(args_of(part)[at])
                is_plain = type(head) in (str, tuple) and key_of(head) != (":-", 2)
                yield key_of(head) if is_plain else None


def called_by(
    key: Key | None, clauses: Mapping[Key, Iterable[Clause]], own: Container[Key] = ()
) -> Iterator[Key | None]:
    """What the predicate's own clauses call."""
    for clause in clauses.get(key, ()) if key else ():
        yield from called(clause.body, own)


def reach(
    keys: Iterable[Key | None], clauses: Mapping[Key, Iterable[Clause]], own: Container[Key] = ()
) -> set[Key | None]:
    """The keys, and all that their clauses call, however indirectly."""
    return reachable(keys, lambda key: called_by(key, clauses, own))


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
