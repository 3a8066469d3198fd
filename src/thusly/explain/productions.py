"""Why a production fired, and why it does not, when it is asked about by name or by action."""

from __future__ import annotations

from thusly.core.errors import Error, did_you_mean
from thusly.core.terms import Key, Pattern, args_of, key_of
from thusly.explain.nodes import Bindings, ProofNode, arguments_of
from thusly.explain.phrasing import counted, substitute
from thusly.explain.why.provenance import firing_words
from thusly.explain.why_not.attempts import Attempt, settle
from thusly.explain.why_not.failures import FailureExplainer
from thusly.explain.why_not.near_miss import NearMiss
from thusly.syntax.model import Production, Rules


def acting(rules: Rules, key: Key) -> list[Production]:
    """The productions whose action has this name and arity."""
    return [each for each in rules.productions if each.action and key_of(each.action) == key]


def by_name(
    failures: FailureExplainer, rule: Production, bindings: Bindings, *, again: bool
) -> ProofNode:
    """The rule's latest firing or, with `again` or if it has none, why it does not fire now."""
    label = f"rule {rule.name}"
    for variable in sorted(bindings.keys() - set(rule.variables), key=str):
        hint = did_you_mean(variable.name, map(str, rule.variables))
        raise Error(f"{label} has no variable `{variable}`", hint=hint)
    runner, firings = failures.present.runner, failures.present.cache.firings
    firing = firings.latest(rule, bindings) if firings else None
    if firing is None or again:
        miss = _nearest(failures, rule, bindings)
        node = failures.rule(rule.name, rule, rule.conditions, miss)
        node.label = f"{label} does not fire{' again' if firing else ''}"
        if miss.unmet:
            times = runner.fired(rule) if runner else 0
            node.note = f"it has fired {counted(times, 'time')}" if times else ""
        else:
            node.note = "it" + node.note.removeprefix(label)
        return node
    node = ProofNode(
        True, "fired", rule.name, note=f"firing {firing.number:,}", label=f"{label} fired"
    )
    failures.prover.credit(node, "fired", firing)
    return node


def by_action(failures: FailureExplainer, action: Pattern, given: Bindings) -> ProofNode:
    """The latest firing that took the action, or why no rule does."""
    goal, firings = substitute(action, given), failures.present.cache.firings
    candidates = []
    for rule in acting(failures.rules, key_of(action)):
        assert rule.action is not None
        head = args_of(rule.action)
        bindings = failures.search.enter(rule.conditions, head, arguments_of(goal))
        if bindings is None:
            continue
        if firings and (firing := firings.latest(rule, bindings)):
            note = f"done by {firing_words(firing)}"
            node = ProofNode(True, "fired", substitute(rule.action, firing.bindings), note=note)
            failures.prover.credit(node, "fired", firing)
            return node
        candidates.append((rule, bindings))
    attempts: list[Attempt] = []
    for rule, bindings in candidates:
        miss = _nearest(failures, rule, bindings)
        attempts.append(
            (failures.ties.distance(miss), failures.rule(goal, rule, rule.conditions, miss))
        )
    node = ProofNode(False, "missing", goal, note="no rule has this action")
    settle(node, attempts, "rule")
    return node


def _nearest(failures: FailureExplainer, rule: Production, bindings: Bindings) -> NearMiss:
    failures.search.enter(rule.conditions, (), ())
    return failures.ties.nearest(rule.conditions, bindings)
