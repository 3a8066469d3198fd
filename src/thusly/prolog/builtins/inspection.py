"""Taking terms apart, building them, copying them and comparing them."""

from __future__ import annotations

from thusly.core.ordering import compare
from thusly.core.terms import (
    CONS,
    Compound,
    CyclicTermError,
    Term,
    Var,
    deref,
    make_list,
    refuse_cycles,
    variables,
)
from thusly.core.thrown import domain_error, representation_error, type_error
from thusly.prolog.builtins.arguments import (
    Solutions,
    atom_of,
    bound,
    count_of,
    integer_of,
    is_iso,
    items_of,
    require_partial_list,
    wrong,
)
from thusly.prolog.builtins.flags import MAX_ARITY
from thusly.prolog.copying import variant_key
from thusly.prolog.protocol import Context, Registry
from thusly.prolog.unification import bindings_to_unify

table = Registry()


def _functor_name(m: Context, term: Compound) -> str:
    return "." if term[0] == CONS and len(term) == 3 and is_iso(m) else term[0]


def _build(name: Term, args: list[Term]) -> Term:
    if type(bound(name)) is tuple:
        raise type_error("atomic", name)
    if not args:
        return name
    return (CONS if name == "." and len(args) == 2 else atom_of(name), *args)


@table.deterministic("functor")
def functor(m: Context, term: Term, name: Term, arity: Term) -> bool:
    if type(term) is tuple:
        return m.unify(name, _functor_name(m, term)) and m.unify(arity, len(term) - 1)
    if type(term) is not Var:
        return m.unify(name, term) and m.unify(arity, 0)
    bound(name)
    if (arity := count_of(arity)) > MAX_ARITY:
        raise representation_error("max_arity")
    return m.unify(term, _build(name, [Var() for _ in range(arity)]))


@table.nondeterministic("arg")
def arg(m: Context, position: Term, term: Term, value: Term) -> Solutions:
    if type(term) is not tuple:
        raise wrong("compound", term)
    if type(position) is Var and not is_iso(m):
        for each in range(1, len(term)):
            yield each, None, term[each]
    elif 0 < (position := count_of(position)) < len(term):
        yield None, None, term[position]


@table.deterministic("=..")
def univ(m: Context, term: Term, parts: Term) -> bool:
    if type(term) is not Var:
        require_partial_list(parts)
        items = (_functor_name(m, term), *term[1:]) if type(term) is tuple else (term,)
        return m.unify(parts, make_list(items))
    if not (given := items_of(parts)):
        raise domain_error("non_empty_list", parts)
    return m.unify(term, _build(given[0], given[1:]))


@table.deterministic("compound_name_arguments")
def compound_name_arguments(m: Context, term: Term, name: Term, args: Term) -> bool:
    if type(term) not in (Var, tuple):
        raise type_error("compound", term)
    return univ(m, term, (CONS, name, args))


@table.deterministic("compound_name_arity")
def compound_name_arity(m: Context, term: Term, name: Term, arity: Term) -> bool:
    if type(term) not in (Var, tuple):
        raise type_error("compound", term)
    return functor(m, term, name, arity)


@table.deterministic("copy_term")
def copy(m: Context, term: Term, made: Term) -> bool:
    return m.unify(made, m.copy(term))


@table.deterministic("duplicate_term")
def duplicate_term(m: Context, term: Term, duplicate: Term) -> bool:
    return m.unify(duplicate, m.copy_in([m.copy_out(term)])[0])


@table.deterministic("term_variables")
def term_variables(m: Context, term: Term, found: Term) -> bool:
    require_partial_list(found)
    return m.unify(found, make_list(variables(term)))


@table.deterministic("numbervars", arities=(1, 3))
def numbervars(m: Context, term: Term, start: Term = 0, end: Term | None = None) -> bool:
    first, found = integer_of(start), variables(term)
    labelled = all(m.unify(each, ("$VAR", number)) for number, each in enumerate(found, first))
    return labelled and (end is None or m.unify(end, first + len(found)))


@table.deterministic("unify_with_occurs_check")
def unify_with_occurs_check(m: Context, left: Term, right: Term) -> bool:
    try:
        if not m.unify(left, right):
            return False
        refuse_cycles(left)
    except CyclicTermError:
        return False
    return True


@table.deterministic("subsumes_term")
def subsumes_term(m: Context, general: Term, specific: Term) -> bool:
    before, mark = variables(specific), m.mark()
    holds = unify_with_occurs_check(m, general, specific)
    after = [deref(each) for each in before]
    m.undo(mark)
    return holds and all(type(each) is Var for each in after) and len(set(after)) == len(after)


@table.deterministic("?=")
def is_decided(m: Context, left: Term, right: Term) -> bool:
    return not bindings_to_unify(left, right)


@table.deterministic("unifiable")
def unifiable(m: Context, left: Term, right: Term, found: Term) -> bool:
    bindings = bindings_to_unify(left, right)
    return bindings is not None and m.unify(found, make_list([("=", *each) for each in bindings]))


@table.deterministic("=@=")
def is_variant(m: Context, left: Term, right: Term) -> bool:
    return bool(variant_key(left) == variant_key(right))


@table.deterministic("\\=@=")
def is_not_variant(m: Context, left: Term, right: Term) -> bool:
    return not is_variant(m, left, right)


@table.deterministic("compare")
def compare_terms(m: Context, order: Term, left: Term, right: Term) -> bool:
    if type(order) is not Var and atom_of(order) not in ("<", "=", ">"):
        raise domain_error("order", order)
    return m.unify(order, "<=>"[compare(left, right) + 1])


table.deterministic("@<")(lambda m, left, right: compare(left, right) < 0)
table.deterministic("@>")(lambda m, left, right: compare(left, right) > 0)
table.deterministic("@=<")(lambda m, left, right: compare(left, right) <= 0)
table.deterministic("@>=")(lambda m, left, right: compare(left, right) >= 0)
