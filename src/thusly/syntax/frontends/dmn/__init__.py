"""DMN (OMG, Decision Model and Notation, 1.1 and later): the decision tables of an XML model."""

from thusly.syntax.frontends.dmn.decisions import read_tables

__all__ = ["read_tables"]
