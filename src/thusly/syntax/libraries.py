"""The library predicates that not every program has.

`library(clpfd)` must be loaded, as it has operators and takes words as common as `sum`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from thusly.core.operators import CLPFD_OPERATORS, Operators
from thusly.core.terms import Key

CLPFD_NAMES = ("clpfd", "clp/clpfd")
CLPFD_HINT = "It is part of library(clpfd). Load that first: `:- use_module(library(clpfd)).`"

_PREDICATES = r"""
    #=/2 #\=/2 #</2 #>/2 #=</2 #>=/2 #\/1 #\/2 #\//2 #/\/2 #==>/2 #<==/2 #<==>/2 in/2 ins/2
    all_different/1 all_distinct/1 sum/3 scalar_product/4 element/3 tuples_in/2 circuit/1
    global_cardinality/2 global_cardinality/3 cumulative/1 cumulative/2 serialized/2 disjoint2/1
    chain/2 lex_chain/1 automaton/3 zcompare/3 transpose/2 label/1 labeling/2 indomain/1
    fd_var/1 fd_dom/2 fd_inf/2 fd_sup/2 fd_size/2 fd_degree/2
    in_set/2 fd_set/2 is_fdset/1 empty_fdset/1 empty_interval/2 fdset_parts/4 fdset_interval/3
    fdset_singleton/2 fdset_min/2 fdset_max/2 fdset_size/2 list_to_fdset/2 fdset_to_list/2
    range_to_fdset/2 fdset_to_range/2 fdset_add_element/3 fdset_del_element/3 fdset_member/2
    fdset_disjoint/2 fdset_intersect/2 fdset_eq/2 fdset_subset/2 fdset_intersection/3
    fdset_subtract/3 fdset_union/2 fdset_union/3 fdset_complement/2
"""
CLPFD_PREDICATES: frozenset[Key] = frozenset(
    (each[:-2], int(each[-1])) for each in _PREDICATES.split()
)

_NOUNS = """
    add_edges/3 character_count/2 clause/3 contains_term/2 date/1 day_of_the_week/2 edges/2 flush/0
    instance/2 line_count/2 neighbors/3 neighbours/3 option/2 option/3 reachable/3 seek/4
    select_option/3 select_option/4 top_sort/2 transitive_closure/2 unknown/2 variant/2 vertices/2
    is_ascii/1 is_period/1 is_print/1 is_quote/1 is_white/1 is_graph/1 to_lower/2 to_upper/2
"""
NOUNS: frozenset[Key] = frozenset((each[:-2], int(each[-1])) for each in _NOUNS.split())
"""Those for programs of Prolog files alone. A rule file more likely means a relation to be told."""

# It is a flag so that forks, rollbacks and saved states keep it, as they keep the operators.
_LOADED = "library_clpfd"


def load_library(name: str, operators: Operators, flags: dict[str, Any]) -> None:
    """Do what `use_module(library(Name))` does."""
    if name in CLPFD_NAMES:
        operators.declare_all(CLPFD_OPERATORS)
        flags[_LOADED] = "true"


def has_clpfd(flags: Mapping[str, Any]) -> bool:
    return _LOADED in flags


def is_loaded(key: Key, flags: Mapping[str, Any]) -> bool:
    """Whether a library that was loaded has this predicate."""
    return _LOADED in flags and key in CLPFD_PREDICATES
