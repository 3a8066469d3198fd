"""What one explanation looks up serves the next, and never changes what it says."""

import pytest

import thusly
from thusly.productions.history import History

ORDERS = """
record o(id: int, s: text) key id.
rule a: if o(id: I, s: new) then done(I) ; set o(id: I, s: ok).
"""


def start(count):
    kb = thusly.parse(ORDERS).start()
    kb.add_all("o", [(number, "new") for number in range(count)])
    kb.run()
    return kb


@pytest.fixture
def read(monkeypatch):
    """Each entry of the history that is read."""
    entries = []
    for name in ("latest_removals", "latest_firings"):

        def counted(*args, original=getattr(History, name)):  # noqa: B008
            return (entries.append(each) or each for each in original(*args))

        monkeypatch.setattr(History, name, counted)
    return entries


@pytest.mark.parametrize("goal", ["o(I, ok)", "o(I, new)", "done(I)", "a"])
def test_explaining_every_firing_reads_the_history_a_few_times(goal, read):
    kb = start(200)
    assert [kb.why(goal, I=number).firing for number in range(200)] == [*range(1, 201)]
    assert len(read) < 4 * 200


def test_a_late_firing_reads_little_of_it(read):
    start(200).why("o(199, ok)")
    assert len(read) < 5


def test_a_change_is_seen_by_the_next_explanation():
    kb = start(3)
    assert (kb.why("done(0)").firing, kb.why("done(7)").holds) == (1, False)
    kb.add("o", 7, "new")
    kb.run()
    assert kb.why("done(7)").firing == kb.why("o(7, new)").firing == 4


def test_an_explanation_does_not_depend_on_those_before_it():
    kb = thusly.parse("""
        gate(1). gate(2). job(1). job(2).
        shut(J) if gate(J) and J > 1.
        rule clear: if gate(G) then not gate(G).
        rule work: if job(J) and not shut(J) then done(J).
    """).start()
    kb.run()
    goals = ["done(2)", "gate(1)", "done(1)", "job(2)"] * 10
    assert [str(kb.why(goal)) for goal in goals] == [str(kb.fork().why(goal)) for goal in goals]


def test_a_knowledge_base_that_never_ran_stops_scanning_too():
    kb = thusly.parse(":- dynamic o/2. known(I) if o(I, _).").start()
    kb.add_all("o", [(number, "new") for number in range(50)])
    assert all(kb.why("known(I)", I=number).holds for number in range(50))
    assert kb._engines.store.told(("o", 2))._indexes[0,][1][7] == ((7, "new"),)
