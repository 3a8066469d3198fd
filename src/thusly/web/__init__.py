"""The workbench: a local page on which reasoning can be watched.

`app` answers the browser and runs no rules. It hands each request to a process of `pool`, where one
of the `jobs` does the work through the public API. `static` is the page, which only draws replies.
"""
