"""Indexed relations, and the store that holds the told facts of one knowledge base."""

from thusly.store.facts import KeyClash, Store, Watcher
from thusly.store.relation import Columns, Index, Relation, integers_in

__all__ = ["Columns", "Index", "KeyClash", "Relation", "Store", "Watcher", "integers_in"]
