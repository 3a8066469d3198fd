"""Attributed variables (Holzbaur, 1992), and the constraints that are built on them.

`attributes` is the one hook, and says how to write a solver. `dif`, `coroutines` (`freeze` and
`when`) and `user_defined` (`put_attr`) use it. `residuals` copies and shows what is pending.
"""
