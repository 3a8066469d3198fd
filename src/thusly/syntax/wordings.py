"""Reading the declarations `:- wording(…)` and `:- askable(…)`."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping

from thusly.core.cells import Cell, freeze
from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import NIL, Key, Pattern, Variable, indicator, key_of, make_term, variables
from thusly.core.values import from_term
from thusly.syntax.analysis.meta_predicates import CONNECTIVES, NEGATIONS
from thusly.syntax.fields import expand, refuse_tests
from thusly.syntax.literals import field_literal
from thusly.syntax.model import Production
from thusly.syntax.nodes import Node
from thusly.syntax.records import Record
from thusly.syntax.vocabulary import Askable, Vocabulary, Wording, placeholders

_DECLARATIONS = {(name, arity) for name in ("wording", "askable") for arity in (2, 3)}
_NOT_ONE_GOAL = {*CONNECTIVES, *NEGATIONS, ("and", 2), ("or", 2), ("not", 1), ("/", 2)}
_EXAMPLES = {
    "wording": 'For example: `:- wording(valued(C), "{C} is valued", "{C} is not valued").`',
    "askable": 'For example: `:- askable(has(X), "Does it have {X}?").`',
}


def declarations(directive: Node, own: Container[Key], functions: Container[str]) -> list[Node]:
    """The goals of a directive, if all are these declarations and none is the program's own."""
    goals = directive.operands(",")
    is_free = (
        x.key in _DECLARATIONS and x.key not in own and x.name not in functions for x in goals
    )
    return goals if all(is_free) else []


def declared_key(declaration: Node, records: Mapping[str, Record]) -> Key:
    return key_of(_goal(declaration, records))


def _goal(declaration: Node, records: Mapping[str, Record]) -> Pattern:
    node = declaration.args[0]
    if node.key is None or node.key in _NOT_ONE_GOAL:
        message = f"`{declaration.name}` needs one goal, not `{node.span.text:.40}`"
        raise Error(message, node.span, _EXAMPLES[declaration.name])
    key, args, _, _ = refuse_tests(expand(node, records))
    return make_term(key[0], args)


class VocabularyReader:
    """Checks the declarations one by one, and collects them."""

    def __init__(self, records: Mapping[str, Record]) -> None:
        self._records = records
        self._wordings: dict[Key, list[Wording]] = {}
        self._places: dict[Key, Span] = {}
        self._askables: dict[Key, list[Askable]] = {}

    def read(self, declaration: Node, ruled: Container[Key], rules: Iterable[Production]) -> None:
        """`ruled` are the predicates that have definitions, clauses or chances."""
        goal = _goal(declaration, self._records)
        if declaration.name == "askable":
            if key_of(goal) in ruled:
                raise Error(
                    f"`{indicator(key_of(goal))}` has rules, so it cannot be askable too",
                    declaration.args[0].span,
                    "Ask under another name, and add a last rule that concludes it from that.",
                )
            self._askables.setdefault(key_of(goal), []).append(self._askable(declaration, goal))
            return
        self._places.setdefault(key_of(goal), declaration.args[0].span)
        known = variables(goal)
        # The wording of a production's name may speak of that rule's variables.
        known += [each for rule in rules if rule.name == goal for each in rule.variables]
        holds, *fails = [_text(node, declaration, known) for node in declaration.args[1:]]
        wording = Wording(goal, holds, fails[0] if fails else None)
        self._wordings.setdefault(key_of(goal), []).append(wording)

    def slips(self, relations: Iterable[Key], rules: Iterable[Production]) -> Iterator[Problem]:
        """Warnings of wordings for no known goal, where one has nearly the same name."""
        if not self._places:
            return
        known = {*relations, *((str(rule.name), 0) for rule in rules)}
        known.update(key_of(rule.action) for rule in rules if rule.action is not None)
        for key, span in self._places.items():
            if key not in known:
                namesakes = [indicator(each) for each in sorted(known) if each[0] == key[0]]
                hint = f"Did you mean `{namesakes[0]}`?" if namesakes else None
                if hint := hint or did_you_mean(key[0], [name for name, _ in known]):
                    message = f"this words `{indicator(key)}`, which no rule mentions"
                    yield Problem.at(span, message, hint, "warning")

    def vocabulary(self) -> Vocabulary:
        return Vocabulary(
            {key: tuple(each) for key, each in self._wordings.items()},
            {key: tuple(each) for key, each in self._askables.items()},
            {record.key: record.fields for record in self._records.values()},
        )

    def _askable(self, declaration: Node, goal: Pattern) -> Askable:
        known = variables(goal)
        text = _text(declaration.args[1], declaration, known)
        inputs = tuple(each for each in known if each.name in placeholders(text))
        wanted, *others = [each for each in known if each not in inputs] or [None]
        if others:
            raise Error(
                f"a question asks for one value, and this leaves {len(others) + 1} open",
                declaration.args[0].span,
                "Name the others in the text, as in `{X}`, or give each a relation of its own.",
            )
        subject = wanted or (inputs[0] if len(inputs) == 1 else None)
        column = goal.index(subject, 1) - 1 if type(goal) is tuple and subject in goal else None
        choices = None
        if declaration.args[2:]:
            if subject is None:
                hint = 'For example: `:- askable(colour(C), "What colour is it?", [red, grey]).`'
                raise Error("no variable can take these choices", declaration.args[2].span, hint)
            choices = self._choices(declaration.args[2], self._records.get(key_of(goal)[0]), column)
        return Askable(goal, text, inputs, wanted, column, choices)

    def _choices(self, node: Node, record: Record | None, column: int | None) -> tuple[Cell, ...]:
        items, tail = node.listed()
        if not items or tail.key != (NIL, 0) or variables(node.term):
            raise Error("the choices are a list of values, such as `[red, grey]`", node.span)
        if record is None or column is None:
            return tuple(dict.fromkeys(freeze(item.term) for item in items))
        return tuple(dict.fromkeys(freeze(field_literal(record, column, x)) for x in items))


def _text(node: Node, declaration: Node, known: Iterable[Variable]) -> str:
    text = None if node.args else from_term(node.term)
    if not isinstance(text, str) or not text.strip():
        message = f"expected a text in quotes, but found `{node.span.text:.40}`"
        raise Error(message, node.span, _EXAMPLES[declaration.name])
    names = [each.name for each in known if not each.anonymous]
    for name in placeholders(text):
        if name not in names:
            hint = did_you_mean(name, names) or "For a brace itself, write two."
            goal = declaration.args[0].span.text
            raise Error(f"`{{{name}}}` is not a variable of `{goal:.40}`", node.span, hint)
    return text
