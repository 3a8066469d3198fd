"""PDDL: a domain and a problem, checked and written out as an ordinary rule file."""

from thusly.syntax.frontends.pddl.translation import translate

__all__ = ["translate"]
