"""The IPython extension: `%load_ext thusly` gives the `%%thusly` cell of rules and goals.

`cell` splits a cell's text, and `magic` runs it through the public API.
"""
