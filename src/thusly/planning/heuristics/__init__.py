"""Heuristics: estimates of the cost from a state to the goal."""
