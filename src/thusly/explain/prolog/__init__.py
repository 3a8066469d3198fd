"""Explaining Prolog goals, by running them again on a copy of the machine."""
