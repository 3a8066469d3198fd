"""The knight: a production system on a 3×3 board, one general rule on larger ones, and tours."""

from thusly.worlds.knight.journey import Journey, KnightCycle
from thusly.worlds.knight.moves import Knight, knight_rules

__all__ = ["Journey", "Knight", "KnightCycle", "knight_rules"]
