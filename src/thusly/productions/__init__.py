"""The production system: the recognise-act cycle, with conflict resolution and refraction.

It follows OPS5 (Forgy, 1981), and matches lazily, as LEAPS does (Miranker and others, 1990).
"""
