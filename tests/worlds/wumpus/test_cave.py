import random
import re

import pytest

import thusly
from tests.oracle import caves
from thusly.worlds.rulebook import Rulebook
from thusly.worlds.wumpus import VERDICTS, Cave, Chances, Clash, agent_rules, physics_rules

AGENT, PHYSICS = agent_rules(), physics_rules()
POSITIONS = list(caves.small_positions(120, seed=2))
FITTING = [position for position in POSITIONS if caves.fitting(position)]
CLASHING = [position for position in POSITIONS if position not in FITTING]
TEXTBOOK = "1 1\n2 1 breeze\n1 2 stench"


def cave_of(position):
    return Cave(position.size, position.glitter, AGENT, PHYSICS).tell_all(position.told)


def only(position, squares):
    return position._replace(told={square: position.told[square] for square in squares})


def edited(old, new):
    assert old in AGENT.text
    return Rulebook(AGENT.text.replace(old, new), "mine.pl")


def test_verdicts_are_those_of_every_cave():
    for position in FITTING:
        cave = cave_of(position)
        assert {verdict: cave.squares(verdict) for verdict in VERDICTS} == caves.verdicts(position)


def test_the_squares_that_a_refusal_names_clash_by_themselves():
    assert len(CLASHING) > 10
    for position in CLASHING:
        with pytest.raises(Clash) as caught:
            cave_of(position)
        assert caught.value.reason
        assert not caves.fitting(only(position, caught.value.squares))


def test_the_squares_that_a_reason_cites_are_enough_for_its_verdict():
    for position in FITTING[:20]:
        cave = cave_of(position)
        for square in cave.all_squares():
            danger, gold = cave.why(square)
            for reason in (danger, gold):
                verdict = re.fullmatch(r"\(\d,\d\) is (\w+)\.", reason.text)[1]
                assert square in cave.squares(verdict)
                assert not re.search(r"\w\(|says so|holds", str(reason))
                if verdict not in ("unsafe", "promising"):
                    assert square in caves.verdicts(only(position, reason.squares))[verdict]


def test_a_verdict_by_elimination_in_the_caves_words():
    cave = Cave().load(TEXTBOOK)
    assert str(cave.why((2, 2))[0]).splitlines() == [
        "(2,2) is safe.",
        "  (2,2) has no pit: (1,2) was visited and had no breeze.",
        "  (2,2) has no Wumpus: (2,1) was visited and had no stench.",
    ]
    assert str(cave.why((3, 1))[0]).splitlines() == [
        "(3,1) is deadly.",
        "  (3,1) has a pit: (2,1) had a breeze, and its other neighbours are ruled out.",
        "    (1,1) has no pit: it was visited.",
        "    (2,2) has no pit: (1,2) was visited and had no breeze.",
    ]


def test_a_doubt_names_what_was_sensed_beside_it():
    assert str(Cave().load("1 1\n2 1 breeze\n1 2 breeze").why((2, 2))[0]).splitlines() == [
        "(2,2) is unsafe.",
        "  (2,2) may have a pit: (1,2) and (2,1) had a breeze, and nothing rules it out.",
        "  (2,2) has no Wumpus: (1,2) was visited and had no stench.",
    ]


def test_an_elimination_of_the_whole_cave_fits_one_screen():
    told = {(x, y): [] for x in range(1, 31) for y in range(1, 31) if (x, y) != (30, 30)}
    cave = Cave((30, 30)).tell_all(told | {(29, 30): ["stench"], (30, 29): ["stench"]})
    gold = cave.why((30, 30))[1]
    assert len(gold.because[0].because) == 899
    assert len(gold.lines()) < 12
    assert "893 more squares" in str(gold)


def test_telling_again_replaces_and_undo_goes_back_step_by_step():
    first = Cave().tell((1, 1))
    second = first.tell((2, 1), ["breeze"])
    third = second.tell((2, 1), ["stench"]).forget((1, 1))
    assert third.percepts == {(2, 1): {"stench"}}
    assert third.undo().undo().percepts == second.percepts == {(1, 1): set(), (2, 1): {"breeze"}}
    assert second.undo().squares("safe") == first.squares("safe") == {(1, 1), (1, 2), (2, 1)}
    with pytest.raises(thusly.Error, match="nothing to undo"):
        first.undo().undo()


def test_a_clash_in_a_file_is_at_the_line_that_completes_it():
    with pytest.raises(Clash) as caught:
        Cave().load("1 1 breeze\n1 2\n2 1\n4 4\n", "cave.txt")
    assert (caught.value.file, caught.value.line) == ("cave.txt", 3)
    assert caught.value.squares == ((1, 1), (1, 2), (2, 1))


def test_an_edited_agent_changes_the_verdict_and_its_reason():
    agent = edited("no(_, 1, 1)      :- !.", "no(_, 1, 1) :- !.\nno(_, 4, 4) :- !.")
    cave = Cave(agent=agent)
    assert cave.verdicts((4, 4)) == ["safe", "useless"]
    assert re.search(r"\(4,4\) has no pit: line \d+ of mine.pl says so", str(cave.why((4, 4))[0]))


def test_facts_in_the_agent_set_the_size_and_the_glitter_range():
    agent = Rulebook(AGENT.text + "size(6, 3). glitter_range(adjacent).", "mine.pl")
    stated, given = Cave(agent=agent), Cave((2, 2), "same", agent)
    assert (stated.size, stated.glitter, len(stated.squares("unsafe"))) == ((6, 3), "adjacent", 17)
    assert (given.size, given.glitter, len(given.squares("unsafe"))) == ((2, 2), "same", 3)


def test_an_agent_needs_the_verdicts_but_not_their_insides():
    with pytest.raises(thusly.Error, match="no `golden/2`"):
        Cave(agent=edited("golden(", "gilded("))
    renamed = Rulebook(AGENT.text.replace("no(", "lacks(").replace("clash(", "odd("), "mine.pl")
    cave = Cave(agent=renamed).load(TEXTBOOK)
    assert "lacks(pit, 2, 2)" in str(cave.why((2, 2))[0])
    with pytest.raises(Clash, match=r"\(1,1\)"):
        cave.tell((1, 1), ["breeze"])


def test_odds_are_those_of_every_cave():
    for position in FITTING[:25]:
        expected = caves.odds(position)
        for square, chances in cave_of(position).odds().chances.items():
            assert chances == pytest.approx([expected[name, square] for name in Chances._fields])


def test_at_50_by_50_the_odds_agree_with_the_verdicts():
    cave = cave_of(caves.explored((50, 50), 0.6, random.Random(1)))
    chances = cave.odds().chances
    assert {square for square, its in chances.items() if its.risk == 0} == cave.squares("safe")
    assert {square for square, its in chances.items() if its.risk == 1} == cave.squares("deadly")
    assert {square for square, its in chances.items() if its.gold == 0} == cave.squares("useless")
