"""The jobs: what the page can ask for. Each takes a `Request`, and gives the reply's document.

A request holds all that its job needs, so that any worker can take it and none is missed.
"""

from collections.abc import Callable, Mapping

from thusly.web.jobs import city, decisions, files, game, knight, rules, trees, wumpus
from thusly.web.jobs.request import ProgramCache, Request
from thusly.web.replies import Document
from thusly.worlds.wumpus import Cave, agent_rules, physics_rules

JOBS: Mapping[str, Callable[[Request], Document]] = {
    "city/route": city.route,
    "city/load": city.load,
    "city/save": city.save,
    "knight/journey": knight.journey,
    "wumpus/square": wumpus.square,
    "wumpus/verdicts": wumpus.verdicts,
    "wumpus/risks": wumpus.risks,
    "wumpus/load": wumpus.load,
    "wumpus/save": wumpus.save,
    "wumpus/play": game.play,
    "rules/open": files.open_files,
    "rules/check": rules.check,
    "rules/ask": rules.ask,
    "rules/why": rules.why,
    "rules/run": rules.run,
    "rules/plan": rules.plan,
    "rules/odds": rules.odds,
    "rules/search": trees.search_tree,
    "rules/resolution": trees.resolution_tree,
    "rules/compare": trees.compare,
    "rules/decide": decisions.decide,
    "rules/test": decisions.test,
}


def warm_up(cache: ProgramCache) -> None:
    """Load the engines and compile the cave, so that the first click does not wait for that."""
    agent, physics = (cache.rulebook(r.text, r.name) for r in (agent_rules(), physics_rules()))
    cave = Cave(agent=agent, physics=physics).tell((1, 1))
    cave.to_json(cave.odds())
