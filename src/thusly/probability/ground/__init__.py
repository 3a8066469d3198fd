"""Grounding: from a program with chances to the ground rules that the queries need."""
