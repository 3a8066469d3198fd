"""Files of facts: CSV, TSV, JSON, JSON Lines and workbooks, read as people and programs save them.

A format's reader gives a `Sheet` of untyped rows, and `columns` then types them.
"""

from thusly.api.fact_files.reading import FactTable, read_table
from thusly.api.fact_files.sheet import Conventions
from thusly.api.fact_files.writing import warn_of_lost_types, write_table
from thusly.core.sheets.dates import DateOrder
from thusly.core.sheets.numbers import DecimalMark

__all__ = [
    "Conventions",
    "DateOrder",
    "DecimalMark",
    "FactTable",
    "read_table",
    "warn_of_lost_types",
    "write_table",
]
