"""CLIPS through clipspy, at its fastest."""

from __future__ import annotations

from typing import Any

Rows = list[tuple[Any, ...]]


def environment_with(rules: str) -> Any:
    import clips

    # clipspy releases a fact with the wrong arguments, so each that is read slows all later runs.
    clips.facts.Fact.__del__ = lambda fact: clips._clips.lib.ReleaseFact(fact._fact)
    environment = clips.Environment()
    # Its routers are Python, and would be called for each character that CLIPS reads.
    for router in list(environment.routers()):
        router.delete()
    for construct in rules.split("\n(def")[1:]:
        environment.build(f"(def{construct}")
    return environment


def as_text(name: str, rows: Rows) -> str:
    """Ordered facts as text, which `load_facts` takes faster than a call for each."""
    spelling = f"({name}{' %s' * len(rows[0])})"
    return "".join([spelling % row for row in rows])


def facts_of(environment: Any, name: str) -> Rows:
    return [tuple(fact) for fact in environment.find_template(name).facts()]
