"""Wumpus World: tell an advisor what was sensed, and ask how safe a square is, and why."""

from thusly.worlds.wumpus.cave import VERDICTS, Cave, Clash, agent_rules, physics_rules
from thusly.worlds.wumpus.chances import Chances, RiskMap
from thusly.worlds.wumpus.game import Game, Hidden, player_rules
from thusly.worlds.wumpus.percepts import PERCEPTS, Square, read_size, saved_settings
from thusly.worlds.wumpus.reasons import Reason

__all__ = [
    "PERCEPTS",
    "VERDICTS",
    "Cave",
    "Chances",
    "Clash",
    "Game",
    "Hidden",
    "Reason",
    "RiskMap",
    "Square",
    "agent_rules",
    "physics_rules",
    "player_rules",
    "read_size",
    "saved_settings",
]
