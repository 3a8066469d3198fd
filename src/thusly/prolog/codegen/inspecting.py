"""`functor/3`, `arg/3` and `=../2` in line. Rare cases and errors are left to the built-ins."""

from __future__ import annotations

from contextlib import ExitStack

from thusly.core.terms import CONS, NIL, Pattern, args_of, key_of, split_list
from thusly.prolog.codegen.emitter import Scope
from thusly.prolog.codegen.lowering import InlineTest, is_variable
from thusly.prolog.codegen.unifying import Terms

INSPECTIONS = frozenset({("functor", 3), ("arg", 3), ("=..", 2)})
_FEW_ARGUMENTS, _MOST_FRESH_ARGUMENTS = 3, 256


class Inspector:
    """Writes the Python that takes a term apart by position, or puts one together."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._out = terms.out

    def write(self, test: InlineTest, scope: Scope) -> bool:
        """Write the goal, unless the built-in would do as well."""
        name, args = key_of(test.goal)[0], args_of(test.goal)
        function = self._out.constant(test.function)
        if name == "arg":
            self._arg(function, args[0], args[1], args[2], scope)
            return True
        if name == "functor":
            return self._functor(function, args[0], args[1], args[2], scope)
        return self._univ(function, args[0], args[1], scope)

    def _arg(self, function: str, at: Pattern, term: Pattern, value: Pattern, scope: Scope) -> None:
        """The position is known to be an integer."""
        out, terms = self._out, self._terms
        position = out.constant(at) if type(at) is int else terms.value(at, scope)
        compound, part = terms.value(term, scope), out.local()
        inside = f"0 < {position} and {position} < len({compound})"
        if scope.kinds.get(compound) != "tuple":
            inside = f"type({compound}) is tuple and {inside}"
        with out.block(f"if {inside}:"):
            out.line(f"{part} = {compound}[{position}]")
        with out.block("else:"):
            out.line(f"{function}(m, {position}, {compound}, None)")
            out.fail()
        scope.kinds[compound] = "tuple"
        terms.match(part, value, scope)

    def _functor(
        self, function: str, term: Pattern, name: Pattern, arity: Pattern, scope: Scope
    ) -> bool:
        out, terms = self._out, self._terms
        if is_variable(term) and term not in scope.names:
            if term in (name, arity):
                return False
            functor, count = terms.value(name, scope), terms.value(arity, scope)
            made = scope.names[term] = out.local()
            fits = f"0 < {count} < {_MOST_FRESH_ARGUMENTS}"
            if scope.kinds.get(count) != "int":
                fits = f"type({count}) is int and {fits}"
            with out.block(f"if {self._is_name(functor)} and {fits}:"):
                self._skeleton(made, functor, count)
            with out.block(f"elif {count} == 0 and type({functor}) in PLAIN:"):
                out.line(f"{made} = {functor}")
            with out.block("else:"):
                terms.make_variable(made)
                out.check(f"{function}(m, {made}, {functor}, {count})")
            out.may_bind(scope)
            return True
        if term in (name, arity) or name == arity or tuple in (type(name), type(arity)):
            return False
        local = terms.value(term, scope)
        new = {each: out.local() for each in (name, arity) if terms.is_new(each, scope)}
        for header, found in (
            (f"if {_is_plain_compound(local)}:", (f"{local}[0]", f"len({local}) - 1")),
            (f"elif type({local}) is str or type({local}) is int:", (local, "0")),
        ):
            with out.block(header):
                inner = scope.copy()
                for pattern, text in zip((name, arity), found, strict=True):
                    part = new.get(pattern) or out.local()
                    out.line(f"{part} = {text}")
                    self._match_atomic(part, pattern, inner)
        with out.block("else:"):
            inner = scope.copy()
            for pattern, each in new.items():
                terms.make_variable(each)
                inner.names[pattern] = each
            given = ", ".join([terms.value(each, inner) for each in (name, arity)])
            out.check(f"{function}(m, {local}, {given})")
            for each in new.values():
                out.dereference(each, Scope())
        scope.names.update(new)
        scope.kinds.update({each: "int" if v == arity else "atomic" for v, each in new.items()})
        out.may_bind(scope)
        return True

    def _skeleton(self, made: str, functor: str, count: str) -> None:
        """Most compounds have few arguments, and a call costs more than making those."""
        out, parts = self._out, []
        with out.block(f"if {count} > {_FEW_ARGUMENTS}:"):
            out.line(f"{made} = skeleton({functor}, {count})")
        with ExitStack() as blocks:
            for arity in range(1, _FEW_ARGUMENTS + 1):
                blocks.enter_context(out.block("else:"))
                parts.append(out.local())
                self._terms.make_variable(parts[-1])
                compound = f"{made} = ({functor}, {', '.join(parts)})"
                out.line(
                    compound if arity == _FEW_ARGUMENTS else f"if {count} == {arity}: {compound}"
                )

    def _match_atomic(self, local: str, pattern: Pattern, scope: Scope) -> None:
        if self._terms.is_new(pattern, scope):
            return
        other = self._terms.build(pattern, scope)
        if is_variable(pattern):
            self._out.check(f"{local} == {other} or unify({local}, {other})")
        else:
            self._out.check(f"{local} == {other}")

    def _is_name(self, local: str) -> str:
        """Whether a local holds an atom that names a compound as it is."""
        dot, nil = self._out.constant("."), self._out.constant(NIL)
        return f"type({local}) is str and {local} != {dot} and {local} != {nil}"

    def _univ(self, function: str, term: Pattern, parts: Pattern, scope: Scope) -> bool:
        out, terms = self._out, self._terms
        if not is_variable(term) or key_of(parts) != (CONS, 2):
            return False
        items, tail = split_list(parts)
        inside = [*items, tail]
        if term in inside or tuple in map(type, inside):
            return False
        if term not in scope.names:
            functor = terms.value(items[0], scope)
            given = "".join([f"{terms.build(each, scope)}, " for each in items[1:]])
            rest, made = terms.build(tail, scope), out.local()
            whole = terms.build(parts, scope)
            joined = f"({made} := compound_of([{functor}, {given}], {rest})) is None"
            with out.block(f"if not ({self._is_name(functor)}) or {joined}:"):
                terms.make_variable(made)
                out.check(f"{function}(m, {made}, {whole})")
            scope.names[term] = made
            out.may_bind(scope)
            return True
        if not (terms.is_new(tail, scope) or tail == NIL) or tail in items:
            return False
        local, listed = terms.value(term, scope), out.local()
        with out.block(f"if {_is_plain_compound(local)}:"):
            out.line(f"{listed} = NIL")
            out.line(f"for part in {local}[::-1]: {listed} = (CONS, part, {listed})")
        with out.block(f"elif type({local}) in PLAIN:"):
            out.line(f"{listed} = (CONS, {local}, NIL)")
        with out.block("else:"):
            inner = scope.copy()
            out.line(f"{listed} = {terms.build(parts, inner)}")
            out.check(f"{function}(m, {local}, {listed})")
        out.may_bind(scope)
        scope.kinds[listed] = "tuple"
        terms.match(listed, parts, scope)
        return True


def _is_plain_compound(local: str) -> str:
    """ISO mode gives a list's cells another name."""
    return f"type({local}) is tuple and ({local}[0] != CONS or not m.flags.get('iso'))"
