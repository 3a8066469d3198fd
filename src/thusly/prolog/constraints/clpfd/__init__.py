"""`library(clpfd)`: constraints over the integers (Van Hentenryck, 1989), as SWI-Prolog has them.

`domains` are sets of integers, and `propagation` narrows them to a fixpoint. The propagators are in
`linear`, `nonlinear`, `distinct`, `relations` and `scheduling`. `expressions` and `reification`
turn terms into propagators, `predicates` and `fd_sets` have the built-ins, and `labeling` searches.
Only a program that loads the library imports this package.
"""

from thusly.prolog.constraints.clpfd import fd_sets, labeling, predicates

table = {**predicates.table, **fd_sets.table, **labeling.table}

__all__ = ["table"]
