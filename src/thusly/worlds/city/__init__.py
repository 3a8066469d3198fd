"""The city: plan a drive across a grid with closed blocks, forward or backward."""

from thusly.worlds.city.config import SAMPLE, Config, read_config, write_config
from thusly.worlds.city.driving import City, city_rules
from thusly.worlds.city.grid import Dblock, Position, avenue_name, read_position
from thusly.worlds.city.route import CityCycle, Route

__all__ = [
    "SAMPLE",
    "City",
    "CityCycle",
    "Config",
    "Dblock",
    "Position",
    "Route",
    "avenue_name",
    "city_rules",
    "read_config",
    "read_position",
    "write_config",
]
