"""Knowledge bases on disk: checkpoints and a redo journal, in one SQLite file.

values, checkpoints, clauses   a snapshot as JSON
database                       the file: its tables, checksums and lock
journal, recovery              recording each change | a checkpoint and the entries after it, redone
rules                          the rules that a state was saved under
migration, schema, refraction  moving it to changed ones
operations                     what callers ask for
"""

from thusly.api.storage.journal import Journal
from thusly.api.storage.operations import (
    as_of,
    forget,
    open_file,
    pickled,
    restore,
    save,
    unpickled,
)

__all__ = ["Journal", "as_of", "forget", "open_file", "pickled", "restore", "save", "unpickled"]
