"""The table of built-ins that change a knowledge base: its clauses, flags or global values."""

from thusly.core.terms import Key

CHANGERS = frozenset(
    """assert asserta assertz retract retractall abolish dynamic table op set_prolog_flag nb_setval
    b_setval nb_delete flag recorda recordz erase gensym reset_gensym set_random consult reconsult
    ensure_loaded [|] setarg nb_setarg nb_linkarg char_conversion unknown prolog_flag""".split()  # noqa: SIM905
)


def changes_state(key: Key) -> bool:
    return key[0] in CHANGERS
