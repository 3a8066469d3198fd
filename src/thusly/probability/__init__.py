"""Probabilities given evidence, by ProbLog's semantics, in three steps.

ground      grounding: the Prolog engine runs a rewritten program, which records its ground rules
simplify    cycles, simplify: those become a circuit, and the evidence is propagated through it
count       count: each independent part is eliminated; or sampling, where one is too wide
"""

from thusly.probability.clash import ImpossibleEvidence
from thusly.probability.inference import Steps, odds, steps
from thusly.probability.reach import SELECTIONS
from thusly.probability.weights import check_chances

__all__ = ["SELECTIONS", "ImpossibleEvidence", "Steps", "check_chances", "odds", "steps"]
