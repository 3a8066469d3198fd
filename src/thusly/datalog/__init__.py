"""Datalog: the least model of the definitions, found semi-naively and kept true incrementally.

Compiled once for a program: code, compiled_rules, occurrences, emitters,
binary_joins. Held by a knowledge base: relations, binary_relations, views, aggregates, delta.
At work in an update: materialisation, seminaive, incremental, delete_rederive.
"""

from thusly.datalog.code import ClosureCode
from thusly.datalog.demand import Demand
from thusly.datalog.demand_code import DemandCode
from thusly.datalog.materialisation import Closure, Stamp

__all__ = ["Closure", "ClosureCode", "Demand", "DemandCode", "Stamp"]
