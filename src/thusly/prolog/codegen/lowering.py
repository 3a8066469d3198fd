"""A clause's body as a list of instructions, with all control in terms of choices and cuts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from thusly.core.arithmetic import COMPARISONS
from thusly.core.terms import (
    NIL,
    Compound,
    Key,
    Pattern,
    TermOrPattern,
    Var,
    Variable,
    args_of,
    fold,
    key_of,
    variables,
)
from thusly.prolog.codegen.emitter import Form, Mode, Spread, Target, TooLarge
from thusly.prolog.frames import Site
from thusly.prolog.goals import LIBRARY_MODULES, is_connective
from thusly.prolog.protocol import Builtin
from thusly.prolog.structures import pick_argument

# The compiler recurses, and so does Python's. A larger clause is left to the interpreter.
_MOST_GOALS = 150
_MOST_CONSTRUCTS = 60
_MOST_PARTS = 1000
_DEEPEST = 70
_CONSTRUCTS = frozenset({":", "\\+", "not", "call", "once", "ignore", "forall", "findall"})
_NEVER_BIND = frozenset(
    {"var", "nonvar", "atom", "integer", "number", "atomic", "compound", "==", "\\==", *COMPARISONS}
)


class Environment(NamedTuple):
    """What compiled code takes for granted. `overridden` are built-ins that the user defines.

    `lowered` keeps the program's clauses as they are lowered, for each is compiled several times.
    """

    builtin: Callable[[Key], Builtin | None]
    overridden: Container[Key]
    functions: Container[str]
    symbol: Callable[[Target | Mode], str]
    next_number: Callable[[], int]
    lowered: dict[Any, Any]
    spread_of: Callable[[Target, Pattern], Spread]


@dataclass
class _Goal:
    """An instruction that runs one goal."""

    goal: Pattern

    @cached_property
    def variables(self) -> Sequence[Any]:
        return variables(self.goal)


@dataclass
class InlineTest(_Goal):
    """A deterministic built-in, which runs in line."""

    function: Callable[..., bool]
    site: Site


@dataclass(slots=True)
class NegatedTests:
    """The negation of tests, which runs in line too."""

    tests: list[Instruction]


@dataclass(slots=True)
class OnceTests:
    """Tests under `once`. They need no cut, unless a binding of theirs wakes a goal."""

    tests: list[Instruction]


@dataclass
class CallGoal(_Goal):
    """A call of a predicate, after which the clause goes on in a continuation."""

    target: Target
    site: Site
    is_builtin: bool = False

    def mode(self, known: Container[Any], once: bool, form: Form = "step") -> Mode:
        """Its outputs are the arguments that are variables, not `known`, and in no other."""
        outputs = [at for at, arg in self._lone_variables if arg not in known]
        return Mode(self.target, tuple(outputs), once, form)

    @cached_property
    def _lone_variables(self) -> list[tuple[int, Pattern]]:
        args = args_of(self.goal)
        inside = variables(("", *[arg for arg in args if type(arg) is tuple]))
        whole = Counter([*filter(is_variable, args), *inside])
        return [(at, arg) for at, arg in enumerate(args) if is_variable(arg) and whole[arg] == 1]


@dataclass(slots=True)
class MarkChoices:
    """The instruction to note the height of the stack of choices."""

    height: Var


@dataclass(slots=True)
class Cut:
    """A `soft` cut drops one choice. One that `has_else` drops the way on from a failure."""

    height: Var
    has_else: bool = False
    soft: bool = False


@dataclass(slots=True)
class Branch:
    """If-then-else, or with no condition a disjunction.

    In a shortcut the condition is a type test, under which a built-in is deterministic.
    """

    condition: list[Instruction] | None
    then: list[Instruction]
    otherwise: list[Instruction]
    soft: bool = False
    is_shortcut: bool = False


@dataclass(slots=True)
class Collect:
    """`findall`: start the list `found`, run `goals` to exhaustion, and go on."""

    found: Var
    goals: list[Instruction]


@dataclass(slots=True)
class Gather:
    """The instruction to add a copy of the template to the list that a `Collect` started."""

    found: Var
    template: Pattern


@dataclass(slots=True)
class Deliver:
    """The instruction to unify a `Collect`'s list with the result of its `findall`."""

    found: Var
    result: Pattern
    tail: Pattern


@dataclass(slots=True)
class Fail:
    """The instruction to backtrack."""


@dataclass(slots=True)
class Jump:
    """The instruction to go on in the function `label`, which takes these variables."""

    label: str
    parameters: list[Any]
    tentative: bool


Instruction: TypeAlias = (
    InlineTest
    | NegatedTests
    | OnceTests
    | CallGoal
    | MarkChoices
    | Cut
    | Branch
    | Collect
    | Gather
    | Deliver
    | Fail
    | Jump
)


def is_variable(pattern: TermOrPattern) -> bool:
    return type(pattern) is Variable or type(pattern) is Var


def used_by(instructions: Iterable[Instruction]) -> dict[Any, None]:
    """The variables that the instructions use, heights and lists among them."""
    used: dict[Any, None] = {}
    for each in instructions:
        found: Iterable[Any] = ()
        match each:
            case InlineTest() | CallGoal():
                found = each.variables
            case NegatedTests() | OnceTests():
                found = used_by(each.tests)
            case Cut():
                found = [each.height]
            case Branch():
                found = used_by([*(each.condition or ()), *each.then, *each.otherwise])
            case Collect():
                found = used_by(each.goals)
            case Gather():
                found = [each.found, *variables(each.template)]
            case Deliver():
                found = [each.found, *variables(("", each.result, each.tail))]
            case Jump():
                found = each.parameters
        used.update(dict.fromkeys(found))
    return used


def within(instructions: Iterable[Instruction]) -> Iterator[Instruction]:
    """The instructions, and those in their branches, but for what a shortcut avoids."""
    for each in instructions:
        yield each
        if isinstance(each, Branch) and not each.is_shortcut:
            yield from within([*(each.condition or ()), *each.then, *each.otherwise])
        elif isinstance(each, Collect):
            yield from within(each.goals)


def ground_parts(patterns: Sequence[Pattern]) -> set[int]:
    """The identities of the compounds that hold no variable, which become constants."""
    ground: set[int] = set()

    def measure(node: Compound, parts: list[tuple[int, int]]) -> tuple[int, int]:
        size = sum(size for size, _ in parts)
        if not size:
            ground.add(id(node))
            return 0, 0
        depth = max(depth for _, depth in parts) + (not is_connective(node))
        if size > _MOST_PARTS or depth > _DEEPEST:
            raise TooLarge
        return size + len(parts), depth

    for pattern in patterns:
        fold(
            pattern,
            lambda node: node[1:] if type(node) is tuple else None,
            lambda leaf: (1, 0) if is_variable(leaf) else (0, 0),
            measure,
        )
    return ground


class Lowering:
    """Turns the goals of one clause into instructions."""

    def __init__(self, environment: Environment, site: Site) -> None:
        self._environment = environment
        self._site = site
        self._goals = self._constructs = 0

    def body(self, goal: Pattern, height: Var, system: bool = False) -> list[Instruction]:
        """The instructions of a goal in which a cut goes back to `height`."""
        instructions, stack = [], [goal]
        while stack:
            goal = stack.pop()
            if type(goal) is tuple and key_of(goal) == (",", 2):
                stack += goal[:0:-1]
            else:
                instructions += self._goal(goal, height, system)
        return instructions

    def _goal(self, goal: Pattern, height: Var, system: bool) -> list[Instruction]:
        if is_variable(goal):
            goal = ("call", goal)
        elif type(goal) is not tuple and type(goal) is not str:
            raise TooLarge
        key = key_of(goal)
        self._goals += 1
        self._constructs += key[0] in _CONSTRUCTS or is_connective(goal)
        if self._goals > _MOST_GOALS or self._constructs > _MOST_CONSTRUCTS:
            raise TooLarge
        if type(goal) is tuple and key == (":", 2) and not is_variable(goal[2]):
            return self.body(goal[2], height, type(goal[1]) is str and goal[1] in LIBRARY_MODULES)
        if type(goal) is tuple and is_connective(goal):
            return self._branch(goal, height, system)
        if goal == "!":
            return [Cut(height)]
        site = self._site._replace(goal=goal)
        if not system and key in self._environment.overridden:
            return [self._call(goal, Target(key), site)]
        control = self._control(goal)
        if control is not None:
            return control
        builtin = self._environment.builtin(key)
        if builtin is not None and builtin.kind == "deterministic":
            return [InlineTest(goal, builtin.function, site)]
        if builtin is not None and key[0] == "phrase" and _is_nonterminal(args_of(goal)[0]):
            return self._phrase(goal, builtin, site)
        if builtin is None:
            return [self._call(goal, Target(key, system), site)]
        call = CallGoal(goal, Target(key, system), site, is_builtin=True)
        return self._arg(call) if key == ("arg", 3) else [call]

    def _call(self, goal: Pattern, target: Target, site: Site) -> CallGoal:
        spread = self._environment.spread_of(target, goal)
        return CallGoal(in_parts(goal, spread), target._replace(spread=spread), site)

    def _phrase(self, goal: Pattern, builtin: Builtin, site: Site) -> list[Instruction]:
        """The nonterminal is called at once. The built-in gets a stand-in, and checks the lists."""
        body, tokens, rest = (*args_of(goal), NIL)[:3]
        check = InlineTest(("phrase", ("stand_in", NIL), tokens, rest), builtin.function, site)
        called = (key_of(body)[0], *args_of(body), tokens, rest)
        lowered = self._opaque(called)
        return [check, *(replace(e, site=site) if isinstance(e, CallGoal) else e for e in lowered)]

    def _arg(self, call: CallGoal) -> list[Instruction]:
        """Given a position, `arg/3` has one solution at most."""
        position, picked = args_of(call.goal)[0], InlineTest(call.goal, pick_argument, call.site)
        integer = self._environment.builtin(("integer", 1))
        if type(position) is int:
            return [picked]
        if not is_variable(position) or integer is None:
            return [call]
        test = InlineTest(("integer", position), integer.function, call.site)
        return [Branch([test], [picked], [call], is_shortcut=True)]

    def _branch(self, goal: Compound, height: Var, system: bool) -> list[Instruction]:
        otherwise = None
        if goal[0] in (";", "|"):
            goal, otherwise = goal[1], self.body(goal[2], height, system)
            if not is_connective(goal) or goal[0] not in ("->", "*->"):
                return [Branch(None, self.body(goal, height, system), otherwise)]
        condition, then = self._opaque(goal[1], system), self.body(goal[2], height, system)
        if otherwise is not None:
            return [Branch(condition, then, otherwise, soft=goal[0] == "*->")]
        return [*(_once(condition) if goal[0] == "->" else condition), *then]

    def _opaque(self, goal: Pattern, system: bool = False) -> list[Instruction]:
        height = Var()
        instructions = self.body(goal, height, system)
        return (
            [MarkChoices(height), *instructions]
            if height in used_by(instructions)
            else instructions
        )

    def _called(self, goal: Pattern) -> list[Instruction]:
        """As `call/1` runs it: a variable among its goals may be bound to a cut by then."""
        stack = [goal]
        while stack:
            part = stack.pop()
            if type(part) is tuple and is_connective(part):
                stack += part[1:]
            elif type(part) is not tuple and type(part) is not str:
                site = self._site._replace(goal=goal)
                return [CallGoal(("call", goal), Target(("call", 1), system=True), site, True)]
        return self._opaque(goal)

    def _control(self, goal: Pattern) -> list[Instruction] | None:
        args = args_of(goal)
        match key_of(goal):
            case ("true" | "otherwise", 0):
                return []
            case ("fail" | "false", 0):
                return [Fail()]
            case ("\\+" | "not", 1):
                return _negation(self._called(args[0]))
            case ("call", 1):
                return self._called(args[0])
            case ("once", 1):
                return _once(self._called(args[0]))
            case ("ignore", 1):
                return [Branch(self._called(args[0]), [], [])]
            case ("forall", 2):
                return _negation([*self._called(args[0]), *_negation(self._called(args[1]))])
            case ("findall", 3 | 4):
                found, tail = Var(), args[3] if len(args) == 4 else NIL
                goals = [*self._called(args[1]), Gather(found, args[0])]
                return [Collect(found, goals), Deliver(found, args[2], tail)]
        return None


def in_parts(goal: Pattern, spread: Spread) -> Pattern:
    """The goal or head, with the arguments of each spread compound in its place."""
    if not spread:
        return goal
    args = list(args_of(goal))
    for at, _ in reversed(spread):
        args[at : at + 1] = args_of(args[at])
    return (key_of(goal)[0], *args)


def _is_nonterminal(body: Pattern) -> bool:
    return type(body) in (str, tuple) and key_of(body)[0].isidentifier()


def runs_in_line(instruction: Instruction) -> bool:
    return isinstance(instruction, InlineTest | NegatedTests | OnceTests)


def may_bind(instruction: Instruction) -> bool:
    """Whether this is a test that may bind a variable, if only for a moment."""
    if isinstance(instruction, NegatedTests | OnceTests):
        return any(map(may_bind, instruction.tests))
    return isinstance(instruction, InlineTest) and key_of(instruction.goal)[0] not in _NEVER_BIND


def _once(instructions: list[Instruction]) -> list[Instruction]:
    if all(map(runs_in_line, instructions)):
        return [OnceTests(instructions)] if any(map(may_bind, instructions)) else instructions
    height = Var()
    return [MarkChoices(height), *instructions, Cut(height)]


def _negation(instructions: list[Instruction]) -> list[Instruction]:
    if all(isinstance(each, InlineTest) for each in instructions):
        return [NegatedTests(instructions)]
    return [Branch(instructions, [Fail()], [])]
