"""Building and matching terms in line, knowing which variables occur for the first time."""

from __future__ import annotations

from thusly.core.terms import Pattern, args_of, variables
from thusly.prolog.codegen.emitter import ClauseEmitter, Scope
from thusly.prolog.codegen.lowering import is_variable

# Each level of a match repeats the code that builds what is below it.
_DEEPEST_MATCH = 5


class Terms:
    """Writes the Python that builds a term or unifies with one: the WAM's write and read modes."""

    def __init__(self, out: ClauseEmitter, ground: set[int]) -> None:
        self.out = out
        self.ground = ground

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
                scope.names[pattern] = self.out.local("v")
                self.make_variable(scope.names[pattern])
            return scope.names[pattern]
        if type(pattern) is not tuple or not self.is_open(pattern):
            return self.out.constant(pattern)
        return f"({', '.join([self.build(part, scope) for part in pattern])})"

    def make_variable(self, local: str) -> None:
        # Faster than `Var()`, which runs Python.
        self.out.line(f"{local} = new(Var); {local}.ref = None")

    def value(self, pattern: Pattern, scope: Scope) -> str:
        """A local that holds the term, dereferenced and typed."""
        local = self.out.dereference(self._held(self.build(pattern, scope), pattern), scope)
        if is_variable(pattern):
            scope.names[pattern] = local
        return local

    def _held(self, expression: str, pattern: Pattern) -> str:
        if is_variable(pattern):
            return expression
        local = self.out.local("x")
        self.out.line(f"{local} = {expression}")
        return local

    def unify(self, left: Pattern, right: Pattern, scope: Scope) -> None:
        for one, other in ((left, right), (right, left)):
            if is_variable(one) and one not in scope.names and one not in variables(other):
                scope.names[one] = self._held(self.build(other, scope), other)
                return
        if is_variable(left):
            self.match(self.build(left, scope), right, scope)
        elif is_variable(right):
            self.match(self.build(right, scope), left, scope)
        else:
            self.match(self._held(self.build(left, scope), left), right, scope)

    def match(self, local: str, pattern: Pattern, scope: Scope, depth: int = 0) -> None:
        """Unify the term in a local with a pattern."""
        out = self.out
        if is_variable(pattern) and pattern not in scope.names:
            scope.names[pattern] = local
        elif is_variable(pattern) or (
            type(pattern) is tuple and (depth == _DEEPEST_MATCH or not self.is_open(pattern))
        ):
            other = self.build(pattern, scope)
            general = f"unify({local}, {other})"
            if is_variable(pattern):
                # Looking a constant up in a list is common, and a call costs more than this test.
                plain = [f"type({local}) is {kind} is type({other})" for kind in ("str", "int")]
                general = f"{local} == {other} if {' or '.join(plain)} else {general}"
            out.check(f"({general})")
            out.may_bind(scope)
        else:
            local = out.dereference(local, scope)
            if type(pattern) is tuple:
                self._match_compound(local, pattern, scope, depth, screened=False)
                return
            if local in out.bound:
                out.check(f"{local} == {out.constant(pattern)}")
                return
            with out.block(f"if {local}_type is Var:"):
                self.bind(local, out.constant(pattern), scope)
            with out.block(f"elif {local} != {out.constant(pattern)}:"):
                out.fail()

    def screen(self, local: str, pattern: Pattern) -> str:
        """An expression: may the settled local match the pattern's outermost part?"""
        shape = self._same_shape(local, pattern)
        return shape if local in self.out.bound else f"{shape} or {local}_type is Var"

    def _same_shape(self, local: str, pattern: Pattern) -> str:
        constant = self.out.constant
        if type(pattern) is tuple:
            functor = f"{local}[0] == {constant(pattern[0])}"
            return f"{local}_type is tuple and {functor} and len({local}) == {len(pattern)}"
        return f"{local}_type is {type(pattern).__name__} and {local} == {constant(pattern)}"

    def match_screened(self, local: str, pattern: Pattern, scope: Scope) -> None:
        """As `match`, for a local that passed `screen`."""
        if self.is_open(pattern):
            self._match_compound(local, pattern, scope, 0, screened=True)
        elif is_variable(pattern) or type(pattern) is tuple:
            self.match(local, pattern, scope)
        elif local not in self.out.bound:
            with self.out.block(f"if {local}_type is Var:"):
                self.bind(local, self.out.constant(pattern), scope)

    def _match_compound(
        self, local: str, pattern: Pattern, scope: Scope, depth: int, screened: bool
    ) -> None:
        out = self.out
        new = {each: out.local("v") for each in variables(pattern) if each not in scope.names}
        if local in out.bound:
            if not screened:
                out.check(self._same_shape(local, pattern))
            self._read(local, pattern, new, scope, depth)
            return
        reading, writing = scope.copy(), scope.copy()
        shape = f"{local}_type is tuple" if screened else self._same_shape(local, pattern)
        with out.block(f"if {shape}:"):
            self._read(local, pattern, new, reading, depth)
            for variable, name in new.items():
                if reading.names[variable] != name:
                    out.line(f"{name} = {reading.names[variable]}")
        with out.block("else:" if screened else f"elif {local}_type is Var:"):
            for name in new.values():
                self.make_variable(name)
            writing.names.update(new)
            self.bind(local, self.build(pattern, writing), writing)
        if not screened:
            with out.block("else:"):
                out.fail()
        scope.names.update(new)
        scope.settled.clear()

    def _read(
        self, local: str, pattern: Pattern, new: dict[Pattern, str], scope: Scope, depth: int
    ) -> None:
        """Match the arguments of a compound that has the pattern's name and arity."""
        parts = [self._place_of(part, new, scope) for part in args_of(pattern)]
        self.out.line(f"_, {', '.join(name for name, _ in parts)} = {local}")
        for (name, is_done), part in zip(parts, args_of(pattern), strict=True):
            if not is_done:
                self.match(name, part, scope, depth + 1)

    def _place_of(self, part: Pattern, new: dict[Pattern, str], scope: Scope) -> tuple[str, bool]:
        """The local to unpack an argument into, and whether that is all there is to do."""
        if is_variable(part) and part not in scope.names:
            scope.names[part] = new[part]
            return new[part], True
        return self.out.local("x"), False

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
