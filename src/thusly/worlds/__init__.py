"""Three classic problems, each a rule file and a thin view on the public API.

`city` plans a drive, `knight` runs a production system, and `wumpus` advises a player.
The rules do the reasoning. The Python tells facts, asks questions, and draws the answers.
"""
