"""Mutexes by h² (Haslum and Geffner, 2000): pairs of literals that never hold together."""

from __future__ import annotations

from dataclasses import replace

from thusly.core.budget import Budget
from thusly.planning.bits import members
from thusly.planning.task import Task


def companions(task: Task, budget: Budget) -> list[int]:
    """For each literal, those that may hold beside it: itself too, unless it never holds.

    Derived facts are not followed, so what this says of them means nothing.
    """
    beside = [task.start if task.start >> literal & 1 else 0 for literal in range(task.size)]
    reached = task.start
    operators, basic = [], ~task.derived
    for move in task.moves:
        possible = move.adds
        for effect in move.effects:
            possible |= effect.adds
        for when, adds, removes in ((0, 0, 0), *move.effects):
            needs, kept = (move.needs | when) & basic, ~(move.removes | removes)
            made = [*members(adds if when else move.adds)]
            operators.append((needs, [*members(needs)], made, kept, possible))
    allowed = [-1] * task.size
    for fact in range(task.negated):
        allowed[fact], allowed[task.opposite(fact)] = ~(1 << task.opposite(fact)), ~(1 << fact)
    growing = True
    while growing:
        growing = False
        for number, (needs, needed, made, kept, possible) in enumerate(operators):
            if not number & 1023:
                budget.spend(0)
            if needs & ~reached:
                continue
            before = reached
            for literal in needed:
                before &= beside[literal]
            if needs & ~before:
                continue
            after = before & kept | possible
            for literal in made:
                if new := after & ~beside[literal] & allowed[literal]:
                    growing, bit = True, 1 << literal
                    reached |= bit
                    beside[literal] |= new
                    for other in members(new):
                        beside[other] |= bit
        # A chain of moves is then followed in one pass, whichever way it is listed.
        operators.reverse()
    return beside


def without_mutexes(task: Task, beside: list[int]) -> Task:
    """The task without the moves and goals that need two literals that exclude each other."""

    basic = ~task.derived

    def possible(literals: int) -> bool:
        literals &= basic
        return not any(literals & ~beside[literal] for literal in members(literals))

    moves = [move for move in task.moves if possible(move.needs)]
    return replace(task, moves=moves, goals=[*filter(possible, task.goals)])
