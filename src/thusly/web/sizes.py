"""The largest boards that the page draws."""

CITY_SIDE = 10
LARGEST_BOARD = 30
LARGEST_CAVE = 50
