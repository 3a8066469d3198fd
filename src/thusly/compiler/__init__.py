"""The join compiler: conditions become relational steps, and steps become nested Python loops.

`join_order` and `steps` plan a join, `emitter` and `expressions` write it, and `module` and
`loader` run it. The `ranked_*` modules write the joins of productions, best match first.
"""
