"""A naive interpreter of the rule language, and random programs to try against it.

Nothing here imports Thusly: programs are this package's own data, rendered to rule text.
"""
