"""Why a production fired, and why it does not, when it is asked about by name or by action."""

from __future__ import annotations

from thusly.core.errors import Error, did_you_mean
from thusly.core.terms import Key, Pattern, args_of, key_of
from thusly.explain.nodes import Bindings, Draft, arguments_of
from thusly.explain.phrasing import counted, substitute
from thusly.explain.why.provenance import firing_words
from thusly.explain.why_not.failures import Attempt, Blamer, settle
from thusly.explain.why_not.near_miss import Miss
from thusly.syntax.model import Production, Rules


def acting(rules: Rules, key: Key) -> list[Production]:
    """The productions whose action has this name and arity."""
    return [each for each in rules.productions if each.action and key_of(each.action) == key]


def by_name(blamer: Blamer, rule: Production, bindings: Bindings, *, again: bool) -> Draft:
    """The rule's latest firing or, with `again` or if it has none, why it does not fire now."""
    label = f"rule {rule.name}"
    for variable in sorted(bindings.keys() - set(rule.variables), key=str):
        hint = did_you_mean(variable.name, map(str, rule.variables))
        raise Error(f"{label} has no variable `{variable}`", hint=hint)
    runner, firings = blamer.present.runner, blamer.present.recollection.firings
    firing = firings.latest(rule, bindings) if firings else None
    if firing is None or again:
        miss = _nearest(blamer, rule, bindings)
        draft = blamer.rule(rule.name, rule, rule.conditions, miss)
        draft.label = f"{label} does not fire{' again' if firing else ''}"
        if miss.unmet:
            times = runner.fired(rule) if runner else 0
            draft.note = f"it has fired {counted(times, 'time')}" if times else ""
        else:
            draft.note = "it" + draft.note.removeprefix(label)
        return draft
    draft = Draft(
        True, "fired", rule.name, note=f"firing {firing.number:,}", label=f"{label} fired"
    )
    blamer.prover.credit(draft, "fired", firing)
    return draft


def by_action(blamer: Blamer, action: Pattern, given: Bindings) -> Draft:
    """The latest firing that took the action, or why no rule does."""
    goal, firings = substitute(action, given), blamer.present.recollection.firings
    candidates = []
    for rule in acting(blamer.rules, key_of(action)):
        head = args_of(rule.action)
        bindings = blamer.search.enter(rule.conditions, head, arguments_of(goal))
        if bindings is None:
            continue
        if firings and (firing := firings.latest(rule, bindings)):
            note = f"done by {firing_words(firing)}"
            draft = Draft(True, "fired", substitute(rule.action, firing.bindings), note=note)
            blamer.prover.credit(draft, "fired", firing)
            return draft
        candidates.append((rule, bindings))
    attempts: list[Attempt] = []
    for rule, bindings in candidates:
        miss = _nearest(blamer, rule, bindings)
        attempts.append(
            (blamer.ties.distance(miss), blamer.rule(goal, rule, rule.conditions, miss))
        )
    draft = Draft(False, "missing", goal, note="no rule has this action")
    settle(draft, attempts, "rule")
    return draft


def _nearest(blamer: Blamer, rule: Production, bindings: Bindings) -> Miss:
    blamer.search.enter(rule.conditions, (), ())
    return blamer.ties.nearest(rule.conditions, bindings)
