"""Lines of Python, the locals that hold a clause's variables, and the unit that they make."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from types import CodeType
from typing import Any, Literal, NamedTuple, TypeAlias

from thusly.compiler.loader import load
from thusly.core.terms import CONS, Key, Pattern
from thusly.prolog.codegen.safepoints import Safepoint
from thusly.prolog.frames import Site

_MOST_NESTED_CHECKS = 4

Form: TypeAlias = Literal["step", "function", "generator"]
Kind: TypeAlias = Literal["int", "str", "atomic", "tuple", "nonvar"]
Spread: TypeAlias = tuple[tuple[int, Key], ...]
"""The columns whose compounds are passed as their parts, in order, each with its name and arity."""
ATOMIC_KINDS = ("int", "str", "atomic")


class TooLarge(Exception):
    """The clause cannot be compiled, and is interpreted instead."""


class Target(NamedTuple):
    """A predicate to call. A `system` one is a built-in or a library's, whatever the user has."""

    key: Key
    system: bool = False
    spread: Spread = ()

    @property
    def arity(self) -> int:
        """How many arguments a call passes."""
        return self.key[1] + sum([arity - 1 for _, (_, arity) in self.spread])

    @property
    def whole(self) -> Target:
        """The same predicate, with no argument spread."""
        return Target(self.key, self.system)


class Mode(NamedTuple):
    """A way to call a predicate: with new variables in the columns `outputs`, and any other terms.

    A `once` call is followed by a cut. `form` is that of the code that takes the call.
    Code that meets an unbound variable where it expects none passes the call on to code of the
    next `generality`.
    """

    target: Target
    outputs: tuple[int, ...]
    once: bool
    form: Form = "step"
    generality: int = 0

    @property
    def key(self) -> Key:
        return self.target.key

    @property
    def inputs(self) -> list[int]:
        return [at for at in range(self.target.arity) if at not in self.outputs]

    @property
    def plain(self) -> Mode:
        """The way of calling alone, whatever code takes the call."""
        return Mode(self.target, self.outputs, self.once)


class Routine(NamedTuple):
    """A compiled function. A `tentative` one needs every solution of the call that it follows.

    `waking_version` compiles the function again with wake points. It is None if this one has them.
    Only a direct function has `safepoints`, which are kept by line.
    """

    code: CodeType
    site: Site
    tentative: bool
    lines: dict[int, Site]
    waking_version: Callable[[], Unit] | None
    safepoints: dict[int, Safepoint]


class Unit(NamedTuple):
    """Compiled code, to be linked into a machine's namespace under the names that it gives.

    `ground` are the identities of the compounds in its clauses that hold no variable.
    """

    entry: str
    routines: dict[str, Routine]
    constants: dict[str, Any]
    links: dict[str, Target | Mode]
    source: str
    ground: set[int]


class _Line(NamedTuple):
    """A line of generated Python, and the place in the program that it comes from."""

    depth: int
    text: str
    site: Site
    check: str | None = None
    safepoint: Safepoint | None = None


@dataclass(slots=True)
class Scope:
    """What is known at one point of a function.

    A `settled` local is dereferenced. One with a kind holds no variable, and one with a shape holds
    that atomic term, or a compound with that name whose arguments are in those locals.
    In an attempt, `undoable` is the count of bindings that were written before it began.
    A `delayed` variable stands for a term that a direct function builds only as it returns.
    """

    names: dict[Any, str] = field(default_factory=dict)
    settled: set[str] = field(default_factory=set)
    kinds: dict[str, Kind] = field(default_factory=dict)
    shapes: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    undoable: int | None = None
    delayed: dict[Any, Pattern] = field(default_factory=dict)

    def copy(self) -> Scope:
        known = dict(self.names), set(self.settled), dict(self.kinds), dict(self.shapes)
        return Scope(*known, self.undoable, dict(self.delayed))


class ClauseEmitter:
    """Collects the lines, constants and links of one unit of compiled code."""

    def __init__(self, number: int, site: Site, symbol: Callable[[Target | Mode], str]) -> None:
        self.site = site
        self.bindings = 0
        self.waking_versions: dict[str, Callable[[], Unit]] = {}
        self._number = number
        self._symbol = symbol
        self._serials = count()
        self._locals = count()
        self._lines: list[_Line] = []
        self._depth = 0
        self._failure = "return None"
        self._constants: dict[Any, tuple[str, Any]] = {}
        self._links: dict[str, Target | Mode] = {}
        self._functions: dict[str, tuple[Site, bool]] = {}

    def local(self) -> str:
        return f"v{next(self._locals)}"

    def unique_local(self, stem: str) -> str:
        """A local that no other clause of the function uses."""
        return f"{stem}{next(self._serials)}"

    def reuse_locals(self) -> None:
        """Begin a clause. Each call pays for every local of its function, so clauses share them."""
        self._locals = count()

    def function_name(self, stem: str) -> str:
        return f"{stem}{self._number}_{next(self._serials)}"

    def constant(self, value: object) -> str:
        if type(value) is int and abs(value) < 1 << 62:
            return str(value) if value >= 0 else f"({value})"
        key = value if type(value) is str else id(value)
        if key == CONS:
            return repr(CONS)
        if key not in self._constants:
            self._constants[key] = self.function_name("c"), value
        return self._constants[key][0]

    def link(self, target: Target | Mode) -> str:
        symbol = self._symbol(target)
        self._links[symbol] = target
        return symbol

    def line(self, text: str, safepoint: Safepoint | None = None) -> None:
        self._lines.append(_Line(self._depth, text, self.site, None, safepoint))

    def assign(self, names: Sequence[str], values: Sequence[str]) -> None:
        """Give all the locals their values at once."""
        if pairs := [pair for pair in zip(names, values, strict=True) if pair[0] != pair[1]]:
            self.line(" = ".join(", ".join(side) for side in zip(*pairs, strict=True)))

    def fail(self) -> None:
        self.line(self._failure)

    def check(self, condition: str) -> None:
        """Fail unless the condition holds."""
        text = f"if not ({condition}): {self._failure}"
        self._lines.append(_Line(self._depth, text, self.site, condition))

    def fail_if(self, condition: str) -> None:
        text = f"if {condition}: {self._failure}"
        self._lines.append(_Line(self._depth, text, self.site, f"not {condition}"))

    def may_bind(self, scope: Scope) -> None:
        self.bindings += 1
        scope.settled.clear()

    @contextmanager
    def failing(self, statement: str) -> Iterator[None]:
        """Fail by this statement meanwhile."""
        outer, self._failure = self._failure, statement
        yield
        self._failure = outer

    @contextmanager
    def alternative(self, mark: str, scope: Scope) -> Iterator[Scope]:
        """Write code that must leave or fail. Then its bindings are undone, and the next runs."""
        inner = scope.copy()
        if inner.undoable is None:
            inner.undoable = self.bindings
        self.line(f"{mark} = len(trail)")
        with self.block("while True:"), self.failing("break"):
            yield inner
        self.line(f"while len(trail) > {mark}: trail.pop().ref = None")

    @contextmanager
    def block(self, header: str, safepoint: Safepoint | None = None) -> Iterator[None]:
        self.line(header, safepoint)
        self._depth += 1
        before = len(self._lines)
        yield
        if len(self._lines) == before:
            self.line("pass")
        self._depth -= 1

    @contextmanager
    def function(self, name: str, parameters: str, tentative: bool = False) -> Iterator[None]:
        self._functions[name] = self.site, tentative
        with self.block(f"def {name}({parameters}):"):
            yield

    def dereference(self, local: str, scope: Scope) -> str:
        """The local that holds this one's value, dereferenced."""
        if local in scope.settled or local in scope.kinds:
            return local
        local = self.changeable(local, scope)
        self.line(f"while type({local}) is Var and {local}.ref is not None: {local} = {local}.ref")
        scope.settled.add(local)
        return local

    def changeable(self, local: str, scope: Scope) -> str:
        """A local with the same term, that may be dereferenced in place."""
        if scope.undoable is None or self.bindings <= scope.undoable:
            return local
        # What follows a failed attempt must not see a value that it reached by a binding.
        copy = self.local()
        self.line(f"{copy} = {local}")
        return copy

    def case(self, name: Pattern | None, parts: Sequence[str]) -> str:
        """The header of a `case` that unpacks a compound, of any name if that is None.

        A `match` tests the type, length and name in half the instructions that an `if` takes.
        """
        if name is None or name == CONS:
            return f"case {'_' if name is None else repr(CONS)}, {', '.join(parts)}:"
        return f"case name, {', '.join(parts)} if name == {self.constant(name)}:"

    def attempt(
        self,
        scope: Scope,
        test: Callable[[Scope], None],
        then: Callable[[Scope, str], None],
        mark: str | None = None,
    ) -> None:
        """Write a test that needs no choice point, and what follows if it holds, which must leave.

        If the test fails, its bindings are undone and the code after it runs. `then` is also given
        an expression for the trail's length before the test. If the test may bind, that is `mark`.
        """
        depth = self._depth
        inner, lines, mark = self._tested(scope, test, mark)
        self._enter_if_all_hold(lines, _MOST_NESTED_CHECKS)
        then(inner, mark or "len(trail)")
        self._depth = depth
        self._undo(lines, mark)

    def choose(
        self,
        scope: Scope,
        test: Callable[[Scope], None],
        then: Callable[[Scope], None],
        otherwise: Callable[[Scope], None],
        mark: str,
    ) -> None:
        """As `attempt`, with two arms that both go on to the code after them."""
        depth, bindings = self._depth, self.bindings
        inner, lines, kept_mark = self._tested(scope, test, mark)
        self._enter_if_all_hold(lines, 1, needs_else=True)
        then(inner)
        self.line("pass")
        self._depth = depth
        with self.block("else:"):
            self._undo(lines, kept_mark)
            otherwise(scope.copy())
        if self.bindings > bindings:
            scope.settled.clear()

    def _tested(
        self, scope: Scope, test: Callable[[Scope], None], mark: str | None
    ) -> tuple[Scope, list[_Line], str | None]:
        """The scope after a test, its lines, and the local for the trail's length, if it binds."""
        inner, bindings = scope.copy(), self.bindings
        if inner.undoable is None:
            inner.undoable = bindings
        outer = self._lines, self._failure
        self._lines, self._failure = [], "break"
        test(inner)
        lines = self._lines
        self._lines, self._failure = outer
        inner.undoable = scope.undoable
        if self.bindings == bindings:
            return inner, lines, None
        mark = mark or self.local()
        self.line(f"{mark} = len(trail)")
        return inner, lines, mark

    def _undo(self, lines: list[_Line], mark: str | None) -> None:
        if mark and any(line.text.endswith("break") for line in lines):
            self.line(f"while len(trail) > {mark}: trail.pop().ref = None")

    def _enter_if_all_hold(self, lines: list[_Line], most: int, needs_else: bool = False) -> None:
        depth = self._depth
        exits = [line for line in lines if line.text.endswith("break")]
        nests = len(exits) <= most and all(e.check and e.depth == depth for e in exits)
        nests = nests and not any(line.check and line not in exits for line in lines)
        if nests and (exits or not needs_else):
            for line in lines:
                text = f"if {line.check}:" if line.check else line.text
                moved = line.depth + self._depth - depth
                self._lines.append(_Line(moved, text, line.site, None, line.safepoint))
                self._depth += bool(line.check)
            return
        held = self.local()
        self.line(f"{held} = False")
        with self.block("while True:"):
            self._lines += [line._replace(depth=line.depth + 1, check=None) for line in lines]
            self.line(f"{held} = True; break")
        self.line(f"if {held}:")
        self._depth += 1

    def finish(self, entry: str, ground: set[int]) -> Unit:
        source = "\n".join("    " * line.depth + line.text for line in self._lines) + "\n"
        try:
            functions = load(source, {}, name="clauses")
        except SyntaxError:
            # Python allows 20 nested loops, and 100 levels of indentation.
            raise TooLarge from None
        lines = {number: line.site for number, line in enumerate(self._lines, 1)}
        points = {at: line.safepoint for at, line in enumerate(self._lines, 1) if line.safepoint}
        routines = {
            name: Routine(
                functions[name].__code__,
                site,
                tentative,
                lines,
                self.waking_versions.get(name),
                points,
            )
            for name, (site, tentative) in self._functions.items()
        }
        return Unit(entry, routines, dict(self._constants.values()), self._links, source, ground)
