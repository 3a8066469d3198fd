"""Prolog's exceptions: the standard error terms, and the plain words that each is reported in."""

from __future__ import annotations

from functools import cached_property

from thusly.core.errors import Error, Problem
from thusly.core.source import OptionalSpan, Span
from thusly.core.terms import Boxed, Term, TermOrPattern, Var, resolve
from thusly.core.writer import write_term

_LONGEST_CULPRIT = 200
_KINDS = {
    "acyclic_term": "a term that does not contain itself",
    "atomic": "an atom or a number",
    "callable": "a goal",
    "compound": "a compound term",
    "non_empty_list": "a list that is not empty",
    "nonneg": "an integer, zero or more",
    "not_less_than_one": "an integer, one or more",
    "not_less_than_zero": "an integer, zero or more",
    "order": "one of <, = and >",
    "pair": "a pair Key-Value",
    "predicate_indicator": "Name/Arity",
    "source_sink": "a file name",
    "text": "text",
}
_EVALUATIONS = {
    "zero_divisor": "division by zero",
    "undefined": "the result of this arithmetic is undefined",
    "float_overflow": "the result of this arithmetic is too large for a float",
}


class PrologError(Error):
    """A thrown term. `term` is the ball, which `catch/3` unifies with its catcher."""

    # An error that crossed a process boundary keeps its words, but not its ball.
    term: Term = "unknown_error"

    def __init__(self, term: Term, message: str | None = None, hint: str | None = None) -> None:
        # Most balls are caught, so the words are found only when someone asks for them.
        Exception.__init__(self)
        self.term = term
        self._words = message, hint

    @cached_property
    def problems(self) -> tuple[Problem, ...]:  # type: ignore[override]
        message, hint = self._words
        return (Problem(message or describe(self.term), hint=hint),)

    def locate(self, span: Span | None) -> None:
        """An error about an empty value also learns which field that came from."""
        if isinstance(span, OptionalSpan) and self.file is None:
            match self.term:
                case ("error", ("type_error", _, Boxed() as value), _) if value[1] is None:
                    values = (self.hint or "").partition(". ")[0].removesuffix(".")
                    before = f"{values}. " if values.startswith("Here ") else ""
                    self.problems = (Problem(self.message, hint=before + span.if_empty),)
        super().locate(span)


def standard_error(
    formal: Term, message: str | None = None, hint: str | None = None
) -> PrologError:
    """`error(Formal, _)`, with bindings copied in so that it outlives backtracking."""
    return PrologError(("error", resolve(formal), Var()), message, hint)


def instantiation_error(hint: str | None = None) -> PrologError:
    return standard_error("instantiation_error", hint=hint)


def uninstantiation_error(culprit: TermOrPattern) -> PrologError:
    return standard_error(("uninstantiation_error", culprit))


def type_error(kind: Term, culprit: TermOrPattern, hint: str | None = None) -> PrologError:
    return standard_error(("type_error", kind, culprit), hint=hint)


def domain_error(domain: Term, culprit: TermOrPattern, hint: str | None = None) -> PrologError:
    return standard_error(("domain_error", domain, culprit), hint=hint)


def existence_error(kind: Term, culprit: TermOrPattern, hint: str | None = None) -> PrologError:
    return standard_error(("existence_error", kind, culprit), hint=hint)


def permission_error(
    action: Term, kind: Term, culprit: TermOrPattern, hint: str | None = None
) -> PrologError:
    return standard_error(("permission_error", action, kind, culprit), hint=hint)


def evaluation_error(kind: str) -> PrologError:
    return standard_error(("evaluation_error", kind))


def representation_error(limit: str) -> PrologError:
    return standard_error(("representation_error", limit))


def resource_error(
    resource: str, message: str | None = None, hint: str | None = None
) -> PrologError:
    return standard_error(("resource_error", resource), message, hint)


def syntax_error(reason: str, hint: str | None = None) -> PrologError:
    return standard_error(("syntax_error", reason), hint=hint)


def describe(ball: Term) -> str:
    """What went wrong, in words."""
    ball = resolve(ball)
    match ball:
        case ("error", formal, context) if words := _describe_formal(formal):
            match context:
                case ("context", ("/", _, _) | (":", _, _) as culprit, _):
                    return f"{words}, in {_shown(culprit)}"
            return words
    return f"nothing catches the exception {_shown(ball)}"


def _describe_formal(formal: Term) -> str | None:
    match formal:
        case "instantiation_error":
            return "a variable is unbound where a value is needed"
        case ("uninstantiation_error", culprit):
            return f"expected an unbound variable, but found {_shown(culprit)}"
        case ("type_error", "evaluable", ("/", name, 0)):
            return f"expected a number, but found the text {_shown(name)}"
        case ("type_error", "evaluable", ("/", _, _) as culprit):
            return f"{_shown(culprit)} is not an arithmetic function"
        case ("type_error" | "domain_error", kind, culprit):
            return f"expected {_a(kind)}, but found {_shown(culprit)}"
        case ("existence_error", "procedure", culprit):
            return f"nothing defines {_shown(culprit)}"
        case ("existence_error", kind, culprit):
            return f"there is no {_plain(kind)} {_shown(culprit)}"
        case ("permission_error", action, kind, culprit):
            return f"no permission to {_plain(action)} the {_plain(kind)} {_shown(culprit)}"
        case ("evaluation_error", str(kind)):
            return _EVALUATIONS.get(kind, f"arithmetic failed: {_plain(kind)}")
        case ("representation_error", limit):
            return f"a value is out of range: {_plain(limit)}"
        case ("resource_error", resource):
            return f"there is not enough {_plain(resource)}"
        case ("syntax_error", reason):
            return f"syntax error: {_plain(reason)}"
        case ("assertion_failed", goal):
            return f"the assertion {_shown(goal)} failed"
        case ("format", reason):
            return f"format: {write_term(reason)}"
    return None


def _shown(term: TermOrPattern) -> str:
    text = write_term(term, quoted=True)
    return f"`{text}`" if len(text) <= _LONGEST_CULPRIT else f"`{text[:_LONGEST_CULPRIT]}…`"


def _plain(term: Term) -> str:
    if term == "source_sink":
        return "file"
    text = write_term(term)
    return text.replace("_", " ") if text.isidentifier() else text


def _a(kind: Term) -> str:
    if type(kind) is not str:
        return _shown(kind)
    return _KINDS.get(kind) or f"{'an' if kind[:1] in 'aeiou' else 'a'} {_plain(kind)}"
