"""The closure of the definitions: derived a stratum at a time, and kept true as facts change.

Compiled once for a program: code, derivations, occurrences, dispatch, gates, emitters, pair_joins.
Held by a knowledge base: facts, pairs, views, tallies, journal.
At work in an update: upkeep, deriving, revision, withdrawal.
"""

from thusly.forward.closure.code import ClosureCode
from thusly.forward.closure.upkeep import Closure, Stamp

__all__ = ["Closure", "ClosureCode", "Stamp"]
