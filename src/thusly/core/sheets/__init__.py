"""The cells of CSV files and workbooks, and the numbers and dates that people write in them.

Files of facts and decision tables are both read through these.
"""
