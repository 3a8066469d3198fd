"""Decision tables: reading them, indexing their rows, applying hit policies, and checking them.

A table is a relation that is called with its inputs bound. In a rule that is a `Lookup` condition,
which the shared compiler turns into one call of the table's `Decider`.
"""
