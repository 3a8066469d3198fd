"""Thresholds forced low, so that a few rows take the paths that are meant for many."""

from collections import Counter

from thusly.productions import crowds, kept_parts, lottery, restarts

LOW = {
    "compiler.ranked_scans.WASTE": 0,
    "compiler.ranked_scans._TOLERATED": 0,
    "compiler.ranked_scans.NARROW": 1,
    "productions.searches.MANY_MATCHES": 0,
    "productions.searches.MANY_LISTED": 3,
    "productions.agenda.MANY_OVERTAKEN": 0,
    "productions.agenda.ROWS_FOR_A_SEED": 100,
    "productions.restarts.WORTH_KEEPING": 0,
    "productions.restarts.ROWS_IN_A_LANE": 0,
    "productions.shortlists.BLOCK": 1,
    "productions.kept_matches.SPARE_CHANGES": 4,
    "productions.kept_matches.MATCHES_FOR_A_ROW": 1,
    "productions.lottery.WORTH_SAMPLING": 0,
    "productions.lottery.FIRST_TRIES": 1,
    "store.ordered.WORTH_SORTING": 0,
    "store.ordered.SCANS_BEFORE_SORTING": 0,
}


def force_low(monkeypatch):
    """Gives a count of the paths that are then taken."""
    for name, value in LOW.items():
        monkeypatch.setattr(f"thusly.{name}", value)
    used = Counter()

    def count(owner, name, features):
        method = getattr(owner, name)

        def counted(*args):
            used.update(features(*args))
            return method(*args)

        monkeypatch.setattr(owner, name, counted)

    count(restarts.Context, "_completing", _features_of_a_search)
    count(crowds.Crowd, "due", lambda *_: ["crowd"])
    count(crowds.Crowd, "release", lambda *_: ["release"])
    count(kept_parts.KeptPart, "lane", lambda *_: ["part"])
    count(lottery._Sampler, "_drawn", lambda *_: ["sample"])
    return used


def _features_of_a_search(_, outer, lanes):
    yield from (lane.descent.name.lower() for lane in lanes)
    if core := getattr(outer, "core", None):
        features = {
            "weight": core.weight.terms,
            "offsets": core.weight.offsets,
            "split": core.split,
            "loose": core.loose,
            "partners": core.partners,
            "witnessed": core.witnessed,
            "limits": core.limits,
            "otherness": any(each.test is not each.condition for each in core.limits),
            "joins": len(core.facts) > 1,
            "product": not core.leads,
        }
        yield from (name for name, is_used in features.items() if is_used)
