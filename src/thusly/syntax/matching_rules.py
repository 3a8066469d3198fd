"""SWI-Prolog's rules of single-sided unification, `Head, Guard => Body`, as ordinary clauses."""

from __future__ import annotations

from itertools import count

from thusly.core.terms import Key, Pattern, Variable, args_of, key_of, make_term


def matching_clause(head: Pattern, guard: Pattern | None, body: Pattern) -> tuple[Pattern, Pattern]:
    """A head and a body that bind nothing in the call, and commit once the guard holds."""
    numbers, seen = count(), set[Variable]()
    unmatched: list[tuple[Variable, Pattern]] = []

    def opened(term: Pattern) -> Pattern:
        """The term with a variable of its own for each argument."""
        args = []
        for arg in args_of(term):
            if type(arg) is not Variable or arg in seen:
                unmatched.append((place := Variable(f"M#{next(numbers)}"), arg))
                arg = place
            seen.add(arg)
            args.append(arg)
        return make_term(key_of(term)[0], args)

    head = opened(head)
    goals: list[Pattern] = []
    for place, wanted in unmatched:
        if type(wanted) is tuple:
            goals += [("nonvar", place), ("=", place, opened(wanted))]
        else:
            goals.append(("==", place, wanted))
    for goal in reversed([*goals, *([] if guard is None else [guard]), "!"]):
        body = (",", goal, body)
    return head, body


def no_match_clause(key: Key) -> tuple[Pattern, Pattern]:
    """The predicate's last clause: it is an error when no rule matches."""
    head = make_term(key[0], [Variable(f"M#{at}") for at in range(key[1])])
    context = ("context", ("/", *key), Variable("M#"))
    return head, ("throw", ("error", ("existence_error", "matching_rule", head), context))
