"""Classical planning: a state is the set of facts, and a production is a move.

A task is searched lifted, by joins on each state, or ground and packed into bits, with heuristics.
`runner` chooses the form, `strategies` is the table of searches, and `search` and `textbook` are
the searches themselves, with `portfolio` for forward `greedy`. `trace` and `search_tree` tell
afterwards what a search did.
"""

from thusly.planning.planner import Planner
from thusly.planning.strategies import STRATEGIES, Strategy, strategy_named

__all__ = ["STRATEGIES", "Planner", "Strategy", "strategy_named"]
