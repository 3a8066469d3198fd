"""Datalog: the least model of the definitions, found semi-naively and kept true incrementally.

Compiled once for a program: code, compiled_rules, occurrences, emitters,
binary_joins. Held by a knowledge base: relations, binary_relations, views, aggregates, delta.
At work in an update: materialisation, seminaive, incremental, delete_rederive.
For questions with bound arguments, and imported only for those: demand, demand_code.
"""

from thusly.datalog.code import ClosureCode
from thusly.datalog.materialisation import Closure, Stamp

__all__ = ["Closure", "ClosureCode", "Stamp"]
