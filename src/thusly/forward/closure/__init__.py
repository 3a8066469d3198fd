"""The closure of the definitions: derived a stratum at a time, and kept true as facts change.

occurrences, derivations, pair_joins, code    what is compiled, once for a program
upkeep, deriving, revision, withdrawal        how a stratum is derived and revised
facts, views, pairs, tallies, journal         what one knowledge base holds
"""

from thusly.forward.closure.code import ClosureCode
from thusly.forward.closure.upkeep import Closure, Stamp

__all__ = ["Closure", "ClosureCode", "Stamp"]
