"""The workbench: a page on which reasoning can be watched.

There is one page (`static`), which only draws replies, and one set of `jobs`, which do the work
through the public API and are run by `runner`. The page reaches them in one of two ways:

- `thusly serve`: over HTTP (`serving`, `app`), in worker processes (`pool`, `worker`).
- `thusly site`: in Web Workers under Pyodide, from the static files that `site` writes.
"""
