"""Instructions as Python. A function runs up to a call, and the rest is its continuation."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from thusly.core.terms import Var, args_of
from thusly.prolog.codegen.emitter import ClauseEmitter, Scope, Target
from thusly.prolog.codegen.inlining import Inliner
from thusly.prolog.codegen.lowering import (
    Branch,
    CallGoal,
    Collect,
    Cut,
    Deliver,
    Fail,
    Gather,
    InlineTest,
    Instruction,
    Jump,
    MarkChoices,
    NegatedTests,
    OnceTests,
    runs_in_line,
    used_by,
)
from thusly.prolog.codegen.unifying import Terms
from thusly.prolog.frames import Site


class Continuation(NamedTuple):
    """The rest of a clause after a call, which becomes a function of its own."""

    jump: Jump
    instructions: Sequence[Instruction]
    site: Site


class Bodies:
    """Writes the instructions of clause bodies as Python.

    While `looping` is set, a call of that predicate is written by `loop` instead.
    """

    def __init__(self, out: ClauseEmitter, ground: set[int], functions: Container[str]) -> None:
        self.out = out
        self.terms = Terms(out, ground)
        self.looping: Target | None = None
        self.loop: Callable[[str, list[str]], None] = lambda then, args: None
        self.inliner = Inliner(self.terms, functions)
        self._waiting: list[Continuation] = []

    def in_line(self, instructions: Sequence[Instruction], scope: Scope) -> None:
        for each in instructions:
            if isinstance(each, InlineTest):
                self.inliner.test(each, scope)
            elif isinstance(each, NegatedTests):
                self._absent(each.tests, scope)
            elif isinstance(each, OnceTests):
                self.in_line(each.tests, scope)

    def _absent(self, tests: Sequence[Instruction], scope: Scope) -> None:
        self.out.attempt(
            scope, lambda inner: self.in_line(tests, inner), lambda inner, mark: self.out.fail()
        )

    def write(self, instructions: Sequence[Instruction], scope: Scope) -> None:
        """Write the instructions, so that every path leaves the function."""
        out, build = self.out, self.terms.build
        for at, each in enumerate(instructions):
            rest = instructions[at + 1 :]
            match each:
                case InlineTest() | NegatedTests() | OnceTests():
                    self.in_line([each], scope)
                case MarkChoices():
                    self.mark(each.height, scope)
                case Cut(soft=True):
                    out.line(f"drop_choice(choices, {scope.names[each.height]})")
                case Cut():
                    out.line(f"del choices[{scope.names[each.height]}:]")
                case Deliver():
                    self.deliver(each, scope)
                case CallGoal():
                    return self._call(each, rest, scope)
                case Branch():
                    return self._branch(each, rest, scope)
                case Collect():
                    scope.names[each.found] = out.local()
                    out.line(f"{scope.names[each.found]} = []")
                    self._push(rest, scope)
                    return self.write(each.goals, scope)
                case Gather():
                    copy = f"copy_solution({build(each.template, scope)})"
                    out.line(f"{scope.names[each.found]}.append({copy})")
                    return out.fail()
                case Fail():
                    return out.fail()
                case Jump():
                    return out.line(f"return {self._frame(each, scope)}")
        return out.line("return k")

    def deliver(self, each: Deliver, scope: Scope) -> None:
        tail, result = self.terms.build(each.tail, scope), self.out.local()
        self.out.line(f"{result} = list_copies({scope.names[each.found]}, {tail})")
        self.terms.match(result, each.result, scope)

    def mark(self, height: Var, scope: Scope) -> None:
        scope.names[height] = self.out.local()
        self.out.line(f"{scope.names[height]} = len(choices)")

    def _call(self, call: CallGoal, rest: Sequence[Instruction], scope: Scope) -> None:
        out = self.out
        out.site = call.site
        patterns = args_of(call.goal)
        once = bool(rest) and isinstance(rest[0], Cut) and not rest[0].soft
        link = call.target if call.is_builtin else call.mode(scope.names, once)
        args = [self.terms.build(pattern, scope) for pattern in patterns]
        if rest and isinstance(rest[0], Jump):
            # The arms of a branch share what follows it, but an error needs this call's place.
            rest = [self._label(rest, scope)]
        then = self._continuation(rest, scope)
        if call.target == self.looping:
            self.loop(then, args)
            return
        symbol = out.link(link)
        frame = f"({', '.join([symbol, then, *args])})"
        # A built-in comes straight back. Called from here, its errors have this line.
        out.line(f"return {symbol}({frame})" if call.is_builtin else f"return {frame}")

    def _branch(self, branch: Branch, rest: Sequence[Instruction], scope: Scope) -> None:
        fails = bool(branch.then) and isinstance(branch.then[-1], Fail)
        if not fails and not _is_short(rest):
            inside = used_by([branch])
            # Heights and lists that the branch makes end with it, so only terms are added here.
            rest = [self._label(rest, scope, [v for v in used_by(rest) if v in inside])]
        then = branch.then if fails else [*branch.then, *rest]
        otherwise = [*branch.otherwise, *rest]
        condition = branch.condition
        if condition is not None and all(map(runs_in_line, condition)):
            self.out.attempt(
                scope,
                lambda inner: self.in_line(condition, inner),
                lambda inner, mark: self.write(then, inner),
            )
            self.write(otherwise, scope)
            return
        if condition is not None:
            height = Var()
            self.mark(height, scope)
            then = [*condition, Cut(height, has_else=True, soft=branch.soft), *then]
        self._push(otherwise, scope)
        self.write(then, scope)

    def _push(self, instructions: Sequence[Instruction], scope: Scope) -> None:
        frame = self._continuation(instructions, scope)
        self.out.line(f"choices.append((len(trail), {frame}, 0))")

    def _continuation(self, instructions: Sequence[Instruction], scope: Scope) -> str:
        if not instructions:
            return "k"
        first = instructions[0]
        jump = first if isinstance(first, Jump) else self._label(instructions, scope)
        return self._frame(jump, scope)

    def _label(
        self, instructions: Sequence[Instruction], scope: Scope, also: Container[Any] = ()
    ) -> Jump:
        parameters = [v for v in used_by(instructions) if v in scope.names or v in also]
        tentative = any(_needs_all_solutions(each, scope) for each in instructions)
        jump = Jump(self.out.function_name("then"), parameters, tentative)
        self._waiting.append(Continuation(jump, instructions, self.out.site))
        return jump

    def _frame(self, jump: Jump, scope: Scope) -> str:
        values = [self.terms.build(variable, scope) for variable in jump.parameters]
        return f"({', '.join([jump.label, 'k', *values])})"

    def write_continuations(self, *more: Continuation) -> list[Continuation]:
        """Write the functions that the code so far goes on in, and give them."""
        out, written = self.out, []
        self.looping = None
        self._waiting += more
        while self._waiting:
            written.append(self._waiting.pop(0))
            jump, instructions, out.site = written[-1]
            out.reuse_locals()
            scope = Scope({variable: out.local() for variable in jump.parameters})
            with out.function(jump.label, "frame", jump.tentative):
                out.line(f"{', '.join(['_', 'k', *scope.names.values()])} = frame")
                self.write(instructions, scope)
        return written


def _is_short(instructions: Sequence[Instruction]) -> bool:
    """Whether to repeat these in each branch, which saves a step and lets a last call loop."""
    real = [each for each in instructions if not isinstance(each, Jump | Cut | Fail)]
    return len(real) <= 1 and not any(isinstance(each, Branch | Collect) for each in real)


def _needs_all_solutions(instruction: Instruction, scope: Scope) -> bool:
    match instruction:
        case Cut():
            return instruction.has_else and instruction.height in scope.names
        case Gather():
            return True
        case Jump():
            return instruction.tentative
    return False
