"""Indexed relations, and the store that holds the told facts of one knowledge base."""

from thusly.store.facts import Store, Watcher
from thusly.store.keys import KeyClash, require_one_row_per_key
from thusly.store.relation import Columns, Cursor, Index, Relation

__all__ = [
    "Columns",
    "Cursor",
    "Index",
    "KeyClash",
    "Relation",
    "Store",
    "Watcher",
    "require_one_row_per_key",
]
