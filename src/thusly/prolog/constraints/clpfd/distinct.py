"""Constraints that keep values apart: `all_different`, `all_distinct` and `circuit`."""

from __future__ import annotations

from collections.abc import Sequence

from thusly.core.terms import Term, make_list
from thusly.prolog.constraints.clpfd import domains
from thusly.prolog.constraints.clpfd.propagation import FdVar, Inconsistent, Propagation, Propagator


class AllDifferent(Propagator):
    """Forward checking: a value that is taken is removed from the others.

    Its `variables` are those whose values have not been removed yet.
    """

    __slots__ = ("_goal",)
    event = "on_value"

    def __init__(self, variables: Sequence[FdVar], name: str = "all_different") -> None:
        super().__init__(variables)
        if len(set(variables)) < len(variables):
            raise Inconsistent
        self._goal = (name, make_list([x.term for x in variables]))

    def run(self, p: Propagation) -> None:
        taken: set[int] = set()
        others = []
        for x in self.variables:
            if x.low != x.high:
                others.append(x)
            elif x.low in taken:
                raise Inconsistent
            else:
                taken.add(x.low)
        if not taken:
            return
        p.assign(self, "variables", tuple(others))
        for x in others:
            for value in taken:
                if x.low <= value <= x.high:
                    p.remove(x, value)

    def goal(self) -> Term | None:
        return self._goal if len(self.variables) > 1 else None

    def replace(self, p: Propagation, old: FdVar, new: FdVar) -> None:
        if new in self.variables:
            raise Inconsistent
        super().replace(p, old, new)


class Matching(Propagator):
    """What `all_distinct` adds to forward checking: it removes each value that is in no matching.

    See Régin, "A filtering algorithm for constraints of difference in CSPs" (1994).
    """

    __slots__ = ()
    event = "on_domain"
    is_costly = True

    def run(self, p: Propagation) -> None:
        unknown = [x for x in self.variables if x.low != x.high]
        # A variable with a value for each of the others, and one more, is in no one's way.
        tight: list[FdVar] = []
        loose: list[FdVar] = []
        for x in unknown:
            (tight if domains.size(x.domain) < len(unknown) else loose).append(x)
        if len(tight) < 2:
            return
        choices = [[*domains.values(x.domain)] for x in tight]
        owners = _maximum_matching(choices)
        # Bit j of `reach[i]` says that i can take the value of j, or of one who can, and so on.
        # The last bit stands for all the values that nobody has.
        free = len(tight)
        reach = []
        for values in choices:
            bits = 0
            for value in values:
                bits |= 1 << owners.get(value, free)
            reach.append(bits)
        for at in range(free):
            through, bit = reach[at], 1 << at
            reach = [bits | through if bits & bit else bits for bits in reach]
        needed = {value: reach[at] for value, at in owners.items() if not reach[at] >> free}
        if not needed:
            return
        for at, x in enumerate(tight):
            for value in choices[at]:
                if value in needed and not needed[value] >> at & 1:
                    p.remove(x, value)
        for x in loose:
            for value in needed:
                p.remove(x, value)

    def goal(self) -> Term | None:
        return None


def _maximum_matching(choices: Sequence[Sequence[int]]) -> dict[int, int]:
    """The position that gets each value, with one value for each, by augmenting paths."""
    owners: dict[int, int] = {}
    taken: dict[int, int] = {}
    for start in range(len(choices)):
        wanted_by: dict[int, int] = {}
        frontier, spare = [start], None
        for at in frontier:
            for value in choices[at]:
                if value not in wanted_by:
                    wanted_by[value] = at
                    if value not in owners:
                        spare = value
                        break
                    frontier.append(owners[value])
            if spare is not None:
                break
        else:
            raise Inconsistent
        while spare is not None:
            at = owners[spare] = wanted_by[spare]
            taken[at], spare = spare, taken.get(at)
    return owners


class NoSubtour(Propagator):
    """What `circuit` adds to distinct successors: no path closes before it has every node.

    See Caseau and Laburthe, "Solving small TSPs with constraints" (1997).
    """

    __slots__ = ()
    event = "on_value"
    is_costly = True

    def run(self, p: Propagation) -> None:
        nodes = self.variables
        after = {node: x.low for node, x in enumerate(nodes, 1) if x.low == x.high}
        if len(entered := set(after.values())) < len(after):
            raise Inconsistent
        for first in [node for node in after if node not in entered]:
            last, length = first, 1
            while last in after:
                last, length = after.pop(last), length + 1
            if length < len(nodes):
                p.remove(nodes[last - 1], first)
        # What no path led into is on cycles.
        if after:
            node, length = next(iter(after)), 0
            while node in after:
                node, length = after.pop(node), length + 1
            if length < len(nodes):
                raise Inconsistent

    def goal(self) -> Term | None:
        return None
