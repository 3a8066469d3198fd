"""Probabilities given evidence, by ProbLog's semantics, in three steps.

ground    the Prolog engine runs a rewritten program, which records its ground rules
compile   those become a circuit, and the evidence is propagated through it
infer     variable elimination on each independent part; or sampling, where one is too wide
"""

from thusly.probability.compile.unsat_core import ImpossibleEvidence
from thusly.probability.ground.call_graph import SELECTIONS
from thusly.probability.ground.grounder import GroundingRequest
from thusly.probability.ground.weights import check_chances
from thusly.probability.pipeline import OddsProblem, Steps, likeliest, likeliest_proof, odds

__all__ = [
    "SELECTIONS",
    "GroundingRequest",
    "ImpossibleEvidence",
    "OddsProblem",
    "Steps",
    "check_chances",
    "likeliest",
    "likeliest_proof",
    "odds",
]
