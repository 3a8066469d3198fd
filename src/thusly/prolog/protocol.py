"""How built-in predicates are written and registered.

    table = Table()

    @table.deterministic("atom_length")
    def atom_length(m: Context, atom: Term, length: Term) -> bool:
        return m.unify(length, len(atom))

The arity is the function's, less one. Arguments arrive dereferenced, but their parts do not.
A built-in throws by raising `PrologError`, and need not undo its bindings when it fails.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from thusly.core.budget import Budget
from thusly.core.operators import Operators
from thusly.core.terms import Compound, Key, Term, TermOrPattern

if TYPE_CHECKING:
    from thusly.prolog.builtins.streams import Streams
    from thusly.prolog.constraints.attributes import Constrained
    from thusly.syntax.model import Clause

LIBRARY = "system"
"""The module of built-ins and libraries: `system:append(…)` is never the user's `append`."""

Port: TypeAlias = Literal["call", "exit", "redo", "fail", "exception"]
Tracer: TypeAlias = Callable[[Port, int, Term], None]
"""Told each port, the depth (from 1) and the goal as it is then bound."""
Kind: TypeAlias = Literal["deterministic", "nondeterministic", "rewriting", "control"]

_Test = TypeVar("_Test", bound=Callable[..., bool])
_Rows = TypeVar("_Rows", bound=Callable[..., Iterable[Sequence[Term | None]]])
_Any = TypeVar("_Any", bound=Callable[..., Any])


class Context(Protocol):
    """What a built-in may use of the machine that calls it."""

    allow_files: bool
    budget: Budget
    """That of the running call. A long loop calls `budget.spend(0)` now and then."""
    flags: dict[str, Any]
    inferences: int
    """Roughly how many steps the machine has taken."""
    operators: Operators
    functions: Mapping[str, Callable[..., Any]]
    globals: dict[Any, Any]
    """What built-ins keep per knowledge base. A fork gets `copy.copy` of each value."""

    @property
    def streams(self) -> Streams: ...

    @property
    def unify(self) -> Callable[[Term, Term], bool]:
        """The only way to bind a variable."""

    def mark(self) -> int:
        """A point to `undo` to, good until the built-in returns."""

    def undo(self, mark: int) -> None: ...

    def defer(self, mark: int, goal: Term) -> bool:
        """Whether bindings since `mark` woke a goal. If so, `goal` runs in their place.

        A built-in that acts on whether terms unify cannot know that until the woken goal has run.
        """

    def check_alarm(self) -> None:
        """Throw if a `call_with_time_limit/2` has run out. For a built-in that waits."""

    def copy(self, term: Term) -> Term:
        """As `copy_term/2`. Where `setarg/3` could show it, ground parts are shared."""

    def copy_out(self, term: Term) -> Term | Constrained:
        """A copy of a term and its constraints, which outlives backtracking."""

    def copy_in(self, copies: Iterable[Term | Constrained]) -> list[Term]:
        """The terms that `copy_out` made, with their constraints in force."""

    def pending(self, term: Term) -> list[Term]:
        """The constraints on a term's variables, as goals."""

    def on_backtrack(self, action: Callable[[], object]) -> None:
        """Call `action` when execution backtracks to before now."""

    def solve(self, goal: Term, budget: Budget) -> Iterator[None]:
        """A nested search. It uses Python's stack, so prefer a rewriting built-in."""

    def knows(self, key: Key) -> bool: ...

    def names(self) -> Iterable[Key]:
        """The user's predicates."""

    def clauses(self, key: Key) -> Sequence[Clause]: ...

    def is_dynamic(self, key: Key) -> bool: ...

    def trace(self, tracer: Tracer | None) -> None:
        """Report the ports of every later call to `tracer`, or with None stop."""


class Builtin(NamedTuple):
    """A predicate written in Python. `Registry` says what the function of each kind gives."""

    kind: Kind
    function: Callable[..., Any]


class Registry(dict[Key, Builtin]):
    """A module's built-ins. Each decorator takes their names, and `arities` if they vary."""

    def deterministic(self, *names: str, arities: Iterable[int] = ()) -> Callable[[_Test], _Test]:
        """The function says whether the goal holds."""
        return self._registering("deterministic", names, arities)

    def nondeterministic(
        self, *names: str, arities: Iterable[int] = ()
    ) -> Callable[[_Rows], _Rows]:
        """The function binds nothing, and gives a row of terms for each solution.

        The machine unifies each row with the arguments, skipping any None in it. It reads one
        row ahead, with the bindings as at the call, so that the last leaves no choice point.
        """
        return self._registering("nondeterministic", names, arities)

    def rewriting(self, *names: str, arities: Iterable[int] = ()) -> Callable[[_Any], _Any]:
        """The function gives a goal, which is run in its place as by `call/1`."""
        return self._registering("rewriting", names, arities)

    def control(self, *names: str, arities: Iterable[int] = ()) -> Callable[[_Any], _Any]:
        """For the machine's own: the function gets the continuation too, and gives a frame."""
        return self._registering("control", names, arities)

    def _registering(
        self, kind: Kind, names: Iterable[str], arities: Iterable[int]
    ) -> Callable[[_Any], _Any]:
        def register(function: _Any) -> _Any:
            own = function.__code__.co_argcount - (2 if kind == "control" else 1)
            for arity in tuple(arities) or (own,):
                for name in names:
                    self[name, arity] = Builtin(kind, function)
            return function

        return register


def in_library(goal: TermOrPattern) -> Compound:
    """The goal, safe from a user's predicate of the same name."""
    return (":", LIBRARY, goal)
