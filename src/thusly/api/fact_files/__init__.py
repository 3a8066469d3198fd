"""Files of facts: CSV, TSV, JSON and JSON Lines, read as spreadsheets and people save them."""

from thusly.api.fact_files.reading import FactTable, read_table
from thusly.api.fact_files.sheet import Conventions
from thusly.api.fact_files.writing import write_table
from thusly.core.sheets.dates import DateOrder
from thusly.core.sheets.numbers import DecimalMark

__all__ = ["Conventions", "DateOrder", "DecimalMark", "FactTable", "read_table", "write_table"]
