"""Compilation: from ground rules to a circuit, simplified by the evidence."""
