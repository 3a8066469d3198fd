"""An explanation in plain sentences: the reasons that decide it, and an outline of all of it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from thusly.core.cells import Cell, Struct, key_of_cell, thaw
from thusly.core.errors import Error
from thusly.core.source import printable
from thusly.core.terms import Variable, variables
from thusly.core.values import from_cell
from thusly.results.proof_terms import spell
from thusly.syntax.vocabulary import (
    Values,
    Vocabulary,
    filled,
    in_prose,
    instance_values,
    listed,
    placeholders,
)

if TYPE_CHECKING:
    from thusly.results.proof import Explanation

UNKNOWN = "answered unknown, which counts as no"
UNASKED = "not asked"
"""The notes on the step of an askable that is not known to hold."""

_NEGATIONS = {("not", 1), ("\\+", 1)}
_DECIDED_BY_PROOFS = ("blocked", "removed", "aggregate")
_GROUPS = ("conjunction", "either", "woken", "odds")
_INDENTS = 24
_ALTHOUGH = "although"
_RELATIONS = {
    **dict.fromkeys(("=", "==", "=:=", "is"), ("is", "is not")),
    **dict.fromkeys(("\\=", "\\==", "=\\="), ("is not", "is")),
    "<": ("is less than", "is not less than"),
    ">": ("is more than", "is not more than"),
    "=<": ("is at most", "is more than"),
    ">=": ("is at least", "is less than"),
    "@<": ("comes before", "does not come before"),
    "@>": ("comes after", "does not come after"),
    "@=<": ("does not come after", "comes after"),
    "@>=": ("does not come before", "comes before"),
    "in": ("is among", "is not among"),
    "starts_with": ("starts with", "does not start with"),
    "ends_with": ("ends with", "does not end with"),
    "contains": ("contains", "does not contain"),
    "matches": ("matches", "does not match"),
}
_QUOTED_OR_VARIABLE = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|\b[A-Z_]\w*""")
_FIELD_SUBJECT = re.compile(r"([a-z]\w*) is ")
_SUMMARY = re.compile(r"\bthe (count|sum|min|max|avg|bag|set)\b(?: of ([a-z]\w*)(?=$| is | has ))?")
_SUMMARIES = {"min": "least", "max": "greatest", "avg": "average", "bag": "list"}
_AGGREGATE_RESULT = re.compile(r" is (.*), needs ")


def reasons_of(root: Explanation) -> list[str]:
    """The wording of each deciding step that has no worded step deciding it in turn."""
    speaker = _Speaker(root._vocabulary or Vocabulary())
    sentences: dict[str, None] = {}
    is_worded: dict[int, bool] = {}
    stack: list[tuple[Explanation, list[Explanation] | None]] = [(root, None)]
    while stack:
        step, parts = stack.pop()
        if id(step) in is_worded:
            continue
        if parts is None:
            parts = _deciding(step)
            stack += [(step, parts), *[(part, None) for part in reversed(parts)]]
        elif any(is_worded[id(part)] for part in parts):
            is_worded[id(step)] = True
        else:
            sentence = speaker.worded(step)
            is_worded[id(step)] = sentence is not None
            if sentence is not None:
                sentences[sentence + _remark(step)] = None
    return list(sentences)


def _deciding(step: Explanation) -> list[Explanation]:
    """All that a proof rests on; of a failure, what failed or stood in the way."""
    parts = _parts(step)
    if step.kind == "rules":
        # Each is one rule's attempt at the same goal, and no step of its own.
        return [part for attempt in parts for part in _deciding(attempt)]
    if step.holds or step.kind in _DECIDED_BY_PROOFS:
        return list(parts)
    return [part for part in parts if not part.holds]


def _parts(step: Explanation) -> Sequence[Explanation]:
    return [part for part in step.because if part.kind != "circular"]


def words_of(root: Explanation, depth: int | None) -> str:
    """One sentence a line, under the sentence that it supports. A repeated part is given once."""
    if depth is not None and (not isinstance(depth, int) or depth < 0):
        raise Error(f"`depth` must be a whole number, zero or more, not {depth!r}")
    speaker = _Speaker(root._vocabulary or Vocabulary())
    lines: list[str] = []
    opened: set[int] = set()
    stack = [(0, root, "")]
    while stack:
        level, step, lead = stack.pop()
        while step.kind in ("absent", "blocked", "woken") and len(step.because) == 1:
            step = step.because[0]
        sentence, parts = speaker.sentence(step) + _remark(step), _parts(step)
        if lead == _ALTHOUGH:
            sentence = f"{lead} {sentence}"
        elif lead:
            sentence = lead
        if not (step.holds or step.kind in _DECIDED_BY_PROOFS):
            tested = _tested(parts)
            parts = sorted(parts, key=lambda part: _is_concession(part, tested))
        if parts and id(step) in opened:
            sentence += ", as above"
        elif parts and level != depth:
            opened.add(id(step))
            sentence += ":" if step.kind in _GROUPS else _link(step)
            stack += reversed([(level + 1, *each) for each in _led(step, parts)])
        indent = "  " * min(level, _INDENTS) + "- " * bool(level)
        lines.append(indent + printable(sentence).replace("\n", " "))
    return "\n".join(lines)


def _link(step: Explanation) -> str:
    return ", from" if step.kind == "aggregate" else ", because"


def _led(step: Explanation, parts: Sequence[Explanation]) -> list[tuple[Explanation, str]]:
    """Each part, with the words that stand for it if they are not its own sentence."""
    if step.kind == "rules":
        ways = ["one way fails", *["another way fails"] * (len(parts) - 1)]
        return [(part, way * bool(_parts(part))) for part, way in zip(parts, ways, strict=True)]
    if step.holds or step.kind in _DECIDED_BY_PROOFS:
        return [(part, "") for part in parts]
    tested = _tested(parts)
    return [(part, _ALTHOUGH * _is_concession(part, tested)) for part in parts]


def _tested(parts: Sequence[Explanation]) -> set[Cell]:
    """The values on the left of the comparisons that failed."""
    failed = [part._goal for part in parts if part.kind == "test" and not part.holds]
    return {goal.args[0] for goal in failed if type(goal) is Struct}


def _is_concession(part: Explanation, tested: set[Cell]) -> bool:
    """Whether it held in spite of the failure, and did not give a failed test its value."""
    goal = part._goal
    is_cause = part.kind != "test" and type(goal) is Struct and not tested.isdisjoint(goal.args)
    return part.holds and not is_cause


def wording_of(vocabulary: Vocabulary, goal: Cell) -> str | None:
    """The sentence that says a goal holds, if the program words it."""
    return _Speaker(vocabulary).wording(goal, True, {})


def _remark(step: Explanation) -> str:
    if step.note == UNKNOWN:
        return f" ({UNKNOWN})"
    if step.note == UNASKED:
        return f" ({UNASKED})"
    if step.kind in ("chance", "odds") and step.note:
        return f" ({step.note})"
    if step.holds and step.note.endswith((", since changed", ", since removed")):
        return " (at the time)"
    return ""


class _Speaker:
    """Gives a step its sentence: the program's wording or, failing that, one made from its goal."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def worded(self, step: Explanation) -> str | None:
        """The wording of the step's goal, or else of the production that it comes from."""
        goal, holds = claim_of(step)
        if step.kind in ("field", "head"):
            return None
        sentence = self.wording(goal, holds, {} if goal != step.rule else dict(step._bindings))
        if sentence is None and step.kind in ("written", "fired", "production", "removed"):
            has_fired = step.kind != "production"
            sentence = self.wording(str(step.rule), has_fired, dict(step._bindings))
        return sentence

    def wording(self, goal: Cell, holds: bool, given: Values) -> str | None:
        """The first wording that fits, preferring one that has a value for each placeholder."""
        vague = None
        for wording in self._vocabulary.wordings.get(key_of_cell(goal), ()):
            if (values := instance_values(wording.goal, goal)) is not None:
                text = wording.holds if holds else wording.fails
                text = text or f"it is not true that {wording.holds}"
                values = {**given, **values}
                if all(name in values for name in placeholders(text)):
                    return filled(text, values)
                vague = vague or filled(text, values)
        return vague

    def sentence(self, step: Explanation) -> str:
        goal, holds = claim_of(step)
        if (worded := self.worded(step)) is not None:
            return worded
        if step.kind == "either":
            return "none of these holds"
        if step.kind == "conjunction":
            return "all of these hold" if holds else "not all of these hold"
        if step.kind == "row" and key_of_cell(goal) == ("row", 2):
            return step.text
        if step.kind == "test" and key_of_cell(goal)[0] not in _RELATIONS:
            return _without_variables(step.text)
        if step.kind == "field":
            return step.text.replace(", needs ", ", not ")
        if step.kind == "head" and type(goal) is Struct:
            return f"the rule gives instead that {self._statement(goal.args[0], True, '')}"
        if step.kind == "error":
            return f"{_without_variables(spell(goal))} cannot be worked out"
        if step.kind in ("fired", "production") and goal == step.rule:
            return step.text
        if key_of_cell(goal) == ("aggregate_all", 3) and step.kind == "aggregate":
            return _aggregate(step, goal)
        if (asked := self._question(step, goal, holds)) is not None:
            return asked
        return self._statement(goal, holds, step.text)

    def _question(self, step: Explanation, goal: Cell, holds: bool) -> str | None:
        if (found := self._vocabulary.question_about(goal)) is None:
            return None
        askable, values = found
        answer = f'the answer to "{filled(askable.text, values)}"'
        if step.note in (UNKNOWN, UNASKED):
            return f"{answer} is not known"
        if askable.wanted is None:
            return f"{answer} is {'yes' if holds else 'no'}"
        if askable.wanted.name not in values:
            return f"{answer} is none"
        return f"{answer} is {'not ' * (not holds)}{_value(values[askable.wanted.name])}"

    def _statement(self, goal: Cell, holds: bool, label: str) -> str:
        (name, arity), args = key_of_cell(goal), goal.args if type(goal) is Struct else ()
        if (worded := self.wording(goal, holds, {})) is not None:
            return worded
        if (fields := self._vocabulary.fields.get((name, arity))) is not None:
            return _record(name, dict(zip(fields, args, strict=True)), holds, label)
        if arity == 2 and name in _RELATIONS:
            return _comparison(name, args, holds, label)
        text = _without_variables(spell(goal, 999)) if args else name.replace("_", " ")
        return f"{text} {'holds' if holds else 'does not hold'}"


def claim_of(step: Explanation) -> tuple[Cell, bool]:
    """The goal that a step is about, without any `not`, and whether that goal holds."""
    goal, holds = step._goal, step.holds
    while type(goal) is Struct and key_of_cell(goal) in _NEGATIONS:
        goal, holds = goal.args[0], not holds
    return goal, holds


def _record(name: str, cells: dict[str, Cell], holds: bool, label: str) -> str:
    # The label of a wide record has only the fields that its rule used.
    shown = [
        f"{field.replace('_', ' ')} {_value(cell)}"
        for field, cell in cells.items()
        if type(from_cell(cell)) is not Variable
        and (not label.endswith("…)") or f"{field}: " in label)
    ]
    noun = name.replace("_", " ")
    article = "no" if not holds else "an" if noun[:1] in "aeio" else "a"
    return f"there is {article} {noun}" + f" with {listed(shown, 'and')}" * bool(shown)


def _comparison(operator: str, sides: Sequence[Cell], holds: bool, label: str) -> str:
    left, right = map(_value, reversed(sides) if operator == "is" else sides)
    if (subject := _FIELD_SUBJECT.match(label)) is not None:
        field = subject[1].replace("_", " ")
        if label.startswith(f"{subject[0]}{spell(sides[0], 699)}"):
            if operator == "is":
                return f"{field} is {right}, from {left}" if holds else f"{field} is not {left}"
            left = f"{field} is {left}, which"
        elif label.startswith(f"{subject[0]}{spell(sides[1], 699)}"):
            right += f", the {field}"
    return f"{left} {_RELATIONS[operator][not holds]} {right}"


def _aggregate(step: Explanation, goal: Cell) -> str:
    assert type(goal) is Struct
    summary, result = _SUMMARY.search(step.text), goal.args[2]
    subject = "the result"
    if summary is not None:
        subject = f"the {_SUMMARIES.get(summary[1], summary[1])}"
        subject += f" of {summary[2].replace('_', ' ')}" if summary[2] else ""
    if step.holds:
        return f"{subject} is {_value(result)}"
    found = _AGGREGATE_RESULT.search(step.text)
    return f"{subject} is {found[1]}, not {_value(result)}" if found else f"{subject} has no value"


def _value(cell: Cell) -> str:
    if type(cell) is Struct:
        text = spell(cell, 699)
        is_short_list = text.startswith("[") and "..." not in text and not variables(thaw(cell))
        return in_prose(from_cell(cell)) if is_short_list else _without_variables(text)
    return in_prose(from_cell(cell))


def _without_variables(text: str) -> str:
    return _QUOTED_OR_VARIABLE.sub(lambda found: found[1] or "something", text)
