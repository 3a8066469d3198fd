"""Plans: a state is the set of facts, and a production is a move.

A task is searched lifted, by joins on each state, or ground and packed into bits, with heuristics.
`attempts` chooses between the two, and `search` knows neither.
"""

from thusly.planning.planner import Planner

__all__ = ["Planner"]
