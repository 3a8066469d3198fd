"""Facts and dynamic predicates as direct functions, whose outputs come straight from the rows."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache
from typing import TYPE_CHECKING, Any

from thusly.compiler.loader import load
from thusly.core.cells import thaw
from thusly.core.terms import Var
from thusly.prolog.codegen import Mode
from thusly.prolog.codegen.emitter import Form
from thusly.prolog.codegen.safepoints import Suspended
from thusly.prolog.direct_calls import Direct, step_function
from thusly.prolog.frames import Step
from thusly.prolog.predicates import Predicate, StoredPredicate
from thusly.prolog.stored import COPIED_WHOLE

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

_MOST_KEPT = 2000


def facts_function(m: Machine, mode: Mode, predicate: Predicate, step: Step) -> Direct:
    """A call that comes to a rule is suspended, as its body must run in frames."""
    general = step_function(m, mode, step)
    if mode.form == "generator":
        general = _if_no_rules(predicate, general)
    if not isinstance(predicate, StoredPredicate) or not _rows_will_do(predicate):
        return general
    make = _row_reader(mode.key[1], mode.outputs, mode.form, mode.once)
    answers = _AnswerCache(predicate, mode)
    return make(m, answers, answers.find, general)


def _rows_will_do(predicate: StoredPredicate) -> bool:
    """Those of facts that never change are worth a cache, even if it has a list of clauses too."""
    return predicate.is_in_place() or not (predicate.touched or predicate.is_irregular)


class _AnswerCache(dict[Any, Any]):
    """A cache of a relation's answers.

    For each call's inputs, what a generator would yield: until the relation changes. `results` has
    what the direct function returns, for the calls where that is always the same.
    """

    def __init__(self, predicate: StoredPredicate, mode: Mode) -> None:
        self._predicate = predicate
        self._outputs = mode.outputs
        self.results: dict[Any, Any] = {}
        self._mode = mode
        self._columns = tuple(at for at in range(mode.key[1]) if at not in mode.outputs)

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other

    def outdate(self) -> None:
        self.clear()
        self.results.clear()

    def find(self, wanted: Any) -> tuple[Any, ...] | None:
        """The answers, unless they are many or the rows will not do."""
        predicate = self._predicate
        if not _rows_will_do(predicate):
            return None
        rows = predicate.relation.search(self._columns, wanted)
        if not isinstance(rows, Collection) or len(rows) > COPIED_WHOLE:
            return None
        left, found = len(rows), []
        for row in rows:
            left -= 1
            found.append((left > 0, *[thaw(row[at]) for at in self._outputs]))
        answers = tuple(found if self._outputs else [more for (more,) in found])
        if len(self) < _MOST_KEPT and not predicate.touched:
            predicate.note_reader(self)
            self[wanted] = answers
            self._keep_result(wanted, answers)
        return answers

    def _keep_result(self, wanted: Any, answers: tuple[Any, ...]) -> None:
        if self._mode.form == "generator":
            # With no more to come, nothing asks for a generator's own state.
            if len(answers) < 2:
                self.results[wanted] = answers
        elif not answers:
            self.results[wanted] = None
        elif self._mode.once or len(answers) == 1:
            outputs = answers[0][1:] if self._outputs else (True,)
            self.results[wanted] = outputs[0] if len(outputs) == 1 else outputs


def _if_no_rules(predicate: Predicate, solutions: Direct) -> Direct:
    def call(*args: Any) -> Any:
        is_rows = isinstance(predicate, StoredPredicate) and predicate.is_in_place()
        if not is_rows and predicate.entries.rules:
            raise Suspended
        return solutions(*args)

    return call


@cache
def _row_reader(
    arity: int, outputs: tuple[int, ...], form: Form, once: bool
) -> Callable[..., Direct]:
    """Makes the function for a relation that is read in place, if it finds few rows by atoms."""
    columns = tuple(at for at in range(arity) if at not in outputs)
    inputs = "".join(f"a{at}, " for at in columns)
    general = f"return general({inputs}room)"
    wanted = f"({', '.join(f'a{at}' for at in columns)})"
    lines = [
        "def make(m, answers, find, general):",
        " known = answers.get; results = answers.results; names = m.linker.namespace",
        " def each(found):",
        "  trail = m.trail; mark = len(trail)",
        "  for answer in found:",
        "   if (yield answer): mark = len(trail)",
        "   while len(trail) > mark: trail.pop().ref = None",
        f" def call({inputs}room):",
    ]
    # Hashing a compound would recurse. A variable is just not found.
    is_kept = [*(f"type(a{at}) is not tuple" for at in columns), f"(key := {wanted}) in results"]
    lines.append(f"  if {' and '.join(is_kept)} and m.reader is None: return results[key]")
    for at in columns:
        lines += [
            f"  t = type(a{at})",
            f"  while t is Var and a{at}.ref is not None: a{at} = a{at}.ref; t = type(a{at})",
            f"  if t is Var or t is tuple: {general}",
        ]
    lines += [
        f"  if m.reader is not None: {general}",
        f"  if (found := known({wanted})) is None and (found := find({wanted})) is None: {general}",
    ]
    if form == "generator":
        lines += ["  if len(found) < 2: return found"]
        lines += ["  for _ in names['fuel']: return each(found)", f"  {general}"]
    else:
        value = "True" if not outputs else "found[0][1]" if len(outputs) == 1 else "found[0][1:]"
        lines += ["  if not found: return None", "" if once else f"  if len(found) > 1: {general}"]
        lines += [f"  return {value}"]
    names = {"Var": Var}
    make: Callable[..., Direct] = load("\n".join([*lines, " return call"]), names, name="rows")[
        "make"
    ]
    return make
