"""Building and matching terms in line, knowing which variables occur for the first time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from thusly.core.terms import Pattern, args_of, key_of, variables
from thusly.prolog.codegen.emitter import ATOMIC_KINDS, ClauseEmitter, Kind, Scope
from thusly.prolog.codegen.lowering import is_variable

# Each level of a match repeats the code that builds what is below it.
_DEEPEST_MATCH = 5
_KINDS: Mapping[type, Kind] = {int: "int", str: "str", tuple: "tuple"}


def kind_of(pattern: Pattern) -> Kind:
    """That of a pattern which is no variable."""
    return _KINDS.get(type(pattern), "atomic")


class Terms:
    """Writes the Python that builds a term or unifies with one: the WAM's write and read modes."""

    def __init__(self, out: ClauseEmitter, ground: set[int]) -> None:
        self.out = out
        self.ground = ground
        self.was_unbound: Mapping[str, bool] | None = None
        """In code that is known to be hot, whether each argument was unbound in one call of it."""

    def is_open(self, pattern: Pattern) -> bool:
        """Whether this is a compound with a variable in it."""
        return type(pattern) is tuple and id(pattern) not in self.ground

    def is_new(self, pattern: Pattern, scope: Scope) -> bool:
        """Whether this is a variable that has not occurred yet."""
        return is_variable(pattern) and pattern not in scope.names

    def build(self, pattern: Pattern, scope: Scope) -> str:
        """An expression for the term. Its new variables are made first."""
        if is_variable(pattern):
            if pattern not in scope.names:
                scope.names[pattern] = self.out.local()
                self.make_variable(scope.names[pattern])
            return scope.names[pattern]
        if type(pattern) is not tuple or not self.is_open(pattern):
            return self.out.constant(pattern)
        parts = [self.build(part, scope) for part in pattern[1:]]
        for local, shape in scope.shapes.items():
            if shape == (pattern[0], *parts):
                return local
        return f"({', '.join([self.out.constant(pattern[0]), *parts])})"

    def make_variable(self, local: str) -> None:
        # Faster than `Var()`, which runs Python.
        self.out.line(f"{local} = new(Var); {local}.ref = None")

    def value(self, pattern: Pattern, scope: Scope) -> str:
        """A local that holds the term, dereferenced."""
        local = self.out.dereference(self.held(pattern, scope), scope)
        if is_variable(pattern):
            scope.names[pattern] = local
        return local

    def argument(self, pattern: Pattern, scope: Scope) -> str:
        """An expression for the term, dereferenced, as a built-in takes it."""
        if is_variable(pattern) and pattern in scope.names:
            return self.value(pattern, scope)
        return self.build(pattern, scope)

    def held(self, pattern: Pattern, scope: Scope) -> str:
        """A local that holds the term."""
        expression = self.build(pattern, scope)
        if is_variable(pattern):
            return expression
        local = self.out.local()
        self.out.line(f"{local} = {expression}")
        scope.kinds[local] = kind_of(pattern)
        return local

    def unify(self, left: Pattern, right: Pattern, scope: Scope) -> None:
        for one, other in ((left, right), (right, left)):
            if is_variable(one) and one not in scope.names and one not in variables(other):
                scope.names[one] = self.held(other, scope)
                return
        if is_variable(right) and not is_variable(left):
            left, right = right, left
        self.match(self.held(left, scope), right, scope)

    def match(self, local: str, pattern: Pattern, scope: Scope, depth: int = 0) -> None:
        """Unify the term in a local with a pattern."""
        out, shape = self.out, scope.shapes.get(local)
        if is_variable(pattern):
            if pattern in scope.names:
                self._unify_locals(local, scope.names[pattern], scope)
            else:
                scope.names[pattern] = local
        elif type(pattern) is not tuple:
            if shape != (pattern,):
                self._match_atomic(local, out.constant(pattern), scope)
        elif shape and shape[0] == pattern[0] and len(shape) == len(pattern):
            self._match_parts(shape[1:], args_of(pattern), scope, depth)
        elif depth == _DEEPEST_MATCH or not self.is_open(pattern):
            out.check(f"unify({local}, {self.build(pattern, scope)})")
            out.may_bind(scope)
        else:
            self._match_compound(out.dereference(local, scope), pattern, scope, depth)

    def _match_atomic(self, local: str, atomic: str, scope: Scope) -> None:
        out, seen = self.out, self.was_unbound
        if local in scope.kinds:
            out.check(f"{local} == {atomic}")
            return
        if seen is not None and not seen.get(local) and local not in scope.settled:
            # Most such terms are no variable, so they are compared before they are dereferenced.
            with out.block(f"if {local} != {atomic}:"):
                out.check(f"type({local}) is Var")
                self._dereferenced_match(local, atomic, scope.copy())
            scope.settled.clear()
            return
        self._dereferenced_match(local, atomic, scope)

    def _dereferenced_match(self, local: str, atomic: str, scope: Scope) -> None:
        out = self.out
        local = out.dereference(local, scope)
        with out.block(f"if type({local}) is Var:"):
            self.bind(local, atomic, scope)
        with out.block(f"elif {local} != {atomic}:"):
            out.fail()

    def _unify_locals(self, left: str, right: str, scope: Scope) -> None:
        out, kinds = self.out, scope.kinds
        for one, other in ((left, right), (right, left)):
            if kinds.get(other) in ATOMIC_KINDS:
                self._match_atomic(one, other, scope)
                return
        unbound = self._likely_unbound(left, right, scope)
        if unbound is not None and unbound not in (self.was_unbound or ()):
            # A part of a compound is often a variable that has been bound.
            settled = out.dereference(unbound, scope)
            left, right = (settled if each == unbound else each for each in (left, right))
            unbound = settled
        general = f"unify({left}, {right})"
        if "tuple" not in (kinds.get(left), kinds.get(right)):
            # Looking a constant up in a list is common, and a call costs more than this test.
            plain = f"type({left}) is type({right}) in PLAIN"
            general = f"({left} == {right} if {plain} else {general})"
        if unbound is None:
            out.check(general)
        else:
            other = right if unbound == left else left
            is_value = "" if other in kinds else f" and type({other}) is not Var"
            is_free = "" if unbound in scope.settled else f" and {unbound}.ref is None"
            with out.block(f"if type({unbound}) is Var{is_free}{is_value}:"):
                out.line(f"{unbound}.ref = {other}")
                out.fail_if(f"refused({unbound})")
            with out.block(f"elif not {general}:"):
                out.fail()
        out.may_bind(scope)

    def _likely_unbound(self, left: str, right: str, scope: Scope) -> str | None:
        """The side of a unification that is worth binding in line."""
        seen = self.was_unbound
        if seen is None:
            return None
        sides = [each for each in (left, right) if each not in scope.kinds and seen.get(each, True)]
        return max(sides, key=lambda each: each in seen, default=None)

    def match_screened(self, local: str, pattern: Pattern, scope: Scope) -> None:
        """As `match`, for a local that is a variable or has the pattern's outermost part."""
        if local in scope.shapes or is_variable(pattern):
            self.match(local, pattern, scope)
        elif self.is_open(pattern):
            self._match_compound(local, pattern, scope, 0, screened=True)
        elif type(pattern) is tuple:
            self.match(local, pattern, scope)
        else:
            with self.out.block(f"if type({local}) is Var:"):
                self.bind(local, self.out.constant(pattern), scope)

    def _match_compound(
        self, local: str, pattern: Pattern, scope: Scope, depth: int, screened: bool = False
    ) -> None:
        out, args = self.out, args_of(pattern)
        new = {each: out.local() for each in variables(pattern) if each not in scope.names}
        reading, writing = scope.copy(), scope.copy()
        parts = [self._place_of(part, new, reading) for part in args]

        def read() -> None:
            self._match_parts(parts, args, reading, depth)
            out.assign(list(new.values()), [reading.names[each] for each in new])

        def write() -> None:
            for name in new.values():
                self.make_variable(name)
            writing.names.update(new)
            self.bind(local, self.build(pattern, writing), writing)

        bindings = out.bindings
        if screened:
            with out.block(f"if type({local}) is tuple:"):
                out.line(f"_, {', '.join(parts)} = {local}")
                read()
            with out.block("else:"):
                write()
        else:
            with out.block(f"match {local}:"):
                with out.block(out.case(key_of(pattern)[0], parts)):
                    read()
                with out.block("case _:"):
                    if local in scope.kinds:
                        out.fail()
                    else:
                        out.check(f"type({local}) is Var")
                        write()
        scope.names.update(new)
        if out.bindings > bindings:
            scope.settled.clear()

    def _match_parts(
        self, parts: Sequence[str], args: Sequence[Pattern], scope: Scope, depth: int
    ) -> None:
        for local, pattern in zip(parts, args, strict=True):
            if not is_variable(pattern) or scope.names.get(pattern) != local:
                self.match(local, pattern, scope, depth + 1)

    def _place_of(self, part: Pattern, new: dict[Pattern, str], scope: Scope) -> str:
        """The local to unpack an argument into."""
        if self.is_new(part, scope):
            scope.names[part] = new[part]
            return new[part]
        return self.out.local()

    def bind(self, local: str, expression: str, scope: Scope) -> None:
        """Bind a local that was an unbound variable when it was last dereferenced."""
        out = self.out
        if local in scope.settled:
            out.line(f"{local}.ref = {expression}")
            out.fail_if(f"refused({local})")
        else:
            with out.block(f"if {local}.ref is None:"):
                out.line(f"{local}.ref = {expression}")
                out.fail_if(f"refused({local})")
            with out.block(f"elif not unify({local}, {expression}):"):
                out.fail()
        out.may_bind(scope)
