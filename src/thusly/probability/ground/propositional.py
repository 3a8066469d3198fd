"""Rules that are ground as they are written, which go into the ground program without resolution.

A network's tables, and much of what other programs generate, are thousands of such rules.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from thusly.core.cells import Row, Struct, freeze
from thusly.core.source import Span
from thusly.core.terms import Key, Pattern, TermOrPattern, args_of, key_of, variables
from thusly.probability.ground.call_graph import ProgramRule
from thusly.probability.ground.program import FALSE, TRUE, GroundProgram
from thusly.probability.ground.supports import conjuncts
from thusly.store import Store
from thusly.syntax.analysis.graphs import components, reachable
from thusly.syntax.analysis.meta_predicates import NEGATIONS

_PLAIN = frozenset((str, int))
Atom = tuple[Key, Row]
_Body = Sequence[tuple[int, Atom]]
"""Each atom with its sign, 1 or -1."""


class _Recorder(Protocol):
    """The part of the grounding's recorder that propositional rules need."""

    store: Store
    program: GroundProgram
    labels: dict[int, Row]

    def define(self, bodies: Iterable[tuple[int, ...]], label: Row) -> int: ...
    def ground_choice(self, number: int) -> int: ...


class _Rule(NamedTuple):
    """A propositional rule, with its choice if it holds by chance."""

    body: _Body
    choice: tuple[int, int] | None
    span: Span | None


class Propositions:
    """Of the `candidates`, the predicates (`keys`) whose rules are ground and call only their like.

    They may also call `relations`, which have facts alone. `chances` are the rows of the chances
    without a body, each with its node.
    """

    def __init__(
        self,
        written: Mapping[Key, Sequence[ProgramRule]],
        chances: Mapping[Key, Sequence[Row]],
        candidates: Collection[Key],
        relations: Collection[Key],
    ) -> None:
        bodies: dict[int, _Body | None] = {}
        found: dict[Key, dict[Atom, list[_Rule]]] = {}
        callers: dict[Key, set[Key]] = {}
        for key in candidates:
            rules: dict[Atom, list[_Rule]] = {}
            for rule in written[key]:
                if id(rule.body) not in bodies:
                    bodies[id(rule.body)] = _ground_body(rule.body)
                body, head = bodies[id(rule.body)], _atom(rule.head)
                if body is None or head is None:
                    break
                rules.setdefault(head, []).append(_Rule(body, rule.choice, rule.span))
                for _, (callee, _) in body:
                    callers.setdefault(callee, set()).add(key)
            else:
                found[key] = rules
        others = [key for key in callers if key not in found and key not in relations]
        self.keys = found.keys() - reachable(others, lambda key: callers.get(key, ()))
        self._rules = {
            a: each for key in found if key in self.keys for a, each in found[key].items()
        }
        self._nodes: dict[Atom, list[tuple[int, ...]]] = {}
        for key in (key for key in found if key in self.keys):
            for *row, node in chances.get(key, ()):
                assert type(node) is int
                self._nodes.setdefault((key, tuple(row)), []).append((node,))
        reads = {
            atom: list(dict.fromkeys(read for rule in rules for _, read in rule.body))
            for atom, rules in self._rules.items()
        }
        self._order = [
            (atoms, len(atoms) > 1 or atoms[0] in reads.get(atoms[0], ()))
            for atoms in components([*self._rules, *self._nodes], lambda a: reads.get(a, ()))
        ]

    def ground(self, recorder: _Recorder) -> dict[Key, list[Row]]:
        """Record the rules, and give the rows of each predicate that can hold, with its literal."""
        store, program = recorder.store, recorder.program
        literals = {(key, row): TRUE for key in sorted(self.keys) for row in store.told(key)}
        for atoms, is_cycle in self._order:
            open_atoms = [atom for atom in atoms if atom[1] not in store.told(atom[0])]
            literals |= dict.fromkeys(set(atoms).difference(open_atoms), TRUE)
            for atom in open_atoms if is_cycle else ():
                literals[atom] = program.add_atom()
                recorder.labels[literals[atom]] = (atom[0][0], *atom[1])
            for atom in open_atoms:
                bodies = self._bodies(atom, literals, recorder)
                if is_cycle:
                    program.rules[literals[atom]] = bodies
                else:
                    literals[atom] = recorder.define(bodies, (atom[0][0], *atom[1]))
        rows: dict[Key, list[Row]] = {key: [] for key in self.keys}
        for (key, row), literal in literals.items():
            if key in rows and literal != FALSE:
                rows[key].append((*row, literal))
        return rows

    def _bodies(
        self, atom: Atom, literals: Mapping[Atom, int], recorder: _Recorder
    ) -> dict[tuple[int, ...], Span | None]:
        bodies: dict[tuple[int, ...], Span | None] = dict.fromkeys(self._nodes.get(atom, ()))
        for conditions, choice, span in self._rules.get(atom, ()):
            body = [n for sign, read in conditions if (n := sign * literals[read]) != TRUE]
            if FALSE not in body:
                if choice is not None:
                    body.append(recorder.ground_choice(choice[0]) + choice[1])
                bodies.setdefault(tuple(body), span)
        return bodies


def _ground_body(body: Pattern) -> _Body | None:
    literals = []
    for goal in conjuncts(body):
        sign, inner = (-1, args_of(goal)[0]) if key_of(goal) in NEGATIONS else (1, goal)
        if (atom := _atom(inner)) is None:
            return None
        literals.append((sign, atom))
    return literals


def _atom(goal: TermOrPattern) -> Atom | None:
    if type(goal) is str:
        return (goal, 0), ()
    if type(goal) is not tuple:
        return None
    if not _PLAIN.issuperset(map(type, goal)):
        frozen = None if variables(goal) else freeze(goal)
        return (key_of(goal), frozen.args) if type(frozen) is Struct else None
    return key_of(goal), goal[1:]
