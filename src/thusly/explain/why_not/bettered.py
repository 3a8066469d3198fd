"""Why a table with modes does not have a value: it has kept another."""

from __future__ import annotations

from thusly.core.cells import Row, freeze, thaw
from thusly.core.terms import Key, Var, args_of
from thusly.explain.matching import is_ground
from thusly.explain.nodes import ProofNode, goal_cell
from thusly.explain.why.provenance import Prover
from thusly.explain.why_not.lookalikes import mismatch
from thusly.results.proof_terms import spell

_KEPT = {"min": "least", "max": "greatest", "lattice": "joined"}


def explain_bettered(prover: Prover, key: Key, row: Row, node: ProofNode) -> bool:
    """If the goal's group has a row, say so, and prove that one."""
    modes = prover.rules.modes.get(key, ())
    columns = tuple([at for at in range(key[1]) if all(mode.column != at for mode in modes)])
    values = tuple([row[at] for at in columns])
    if not modes or not all(map(is_ground, values)):
        return False
    if key in prover.rules.definitions:
        kept = next(iter(prover.search.rows(key, columns, values)), None)
        parts = [] if kept is None else [prover.fact(key, kept)]
    else:
        goal = (key[0], *[thaw(cell) if at in columns else Var() for at, cell in enumerate(row)])
        machine = prover.present.sandbox.machine()
        answer = next(machine.solutions(goal, prover.present.budget), None)
        kept = None if answer is None else tuple(map(freeze, args_of(answer)))
        parts = [] if kept is None else prover.prolog.prove(goal_cell(key[0], kept)) or []
    if kept is None:
        return False
    which = _KEPT.get(modes[0].kind, modes[0].kind)
    node.kind, node.parts = "missing", parts
    fact = spell(goal_cell(key[0], kept))
    if types := mismatch([(goal_cell(key[0], kept), goal_cell(key[0], row))]):
        node.note = f"there is {fact}, but {types}"
    else:
        node.note = f"only the {which} is kept, which is {fact}"
    return True
