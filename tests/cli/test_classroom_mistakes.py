"""Mistakes that students make, each of which gets a message that names its mend."""

import pytest

FILES = {
    "lawn.pl": "0.2::rain. 0.4::hose.\n0.9::wet :- rain.\n0.8::wet :- hose.\n",
    "sky.pl": "0.3::sky(sun); 0.7::sky(cloud).\n",
    "fd.pl": ":- use_module(library(clpfd)).\n",
    "map.rules": """
        road(s, a, 1). road(a, g, 1). road(s, g, 5). h(s, 0). h(a, 9). h(g, 0). at(s).
        rule go cost C: if at(X) and road(X, Y, C) then at(Y) and not at(X).
        :- goal(at(g)).
        :- heuristic(H, at(X) and h(X, H)).
    """,
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("command", "status", "mend"),
    [
        (["odds", "lawn.pl", "-q", "rain | wet"], 0, "-q A --evidence B"),
        (["odds", "lawn.pl", "-q", "rain", "--evidence", "wet=true"], 2, "Write `wet`."),
        (["odds", "lawn.pl", "-q", "rain", "--evidence", "wet=false"], 2, "Write `\\+ wet`."),
        (["odds", "sky.pl", "-q", "sky(_)", "--evidence", "sky=sun"], 2, "Write `sky(sun)`."),
        (["odds", "lawn.pl", "-q", "rain", "--evidence", "evidence(wet,true)"], 2, "goal alone"),
        (["odds", "lawn.pl", "-q", "rain", "--evidence", "not wet"], 2, "`\\+ goal`"),
        (["odds", "sky.pl", "-q", "sky(_)", "--evidence", "\\+ sky(sunny)"], 0, "mean `sun`?"),
        (["odds", "sky.pl", "-q", "sky(true)"], 0, "Its values are `cloud`, `sun`."),
        (["why", "map.rules", "-q", "at(s)", "--evidence", "at(g)"], 2, "has none"),
        (["ask", "map.rules", "-q", "at(g)"], 1, "fires no productions"),
        (["ask", "fd.pl", "-q", "X #<= 3"], 2, "`#=<`"),
        (["ask", "fd.pl", "-q", "[X, Y] in 1..3"], 2, "`ins`"),
        (["ask", "fd.pl", "-q", "X in 1..3, label(X)"], 2, "`label([X])`"),
    ],
)
def test_a_mistake_in_a_command(thusly_cli, command, status, mend):
    result = thusly_cli(*command)
    assert result.status == status
    assert mend in result.err


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("query(sky(sun) | sky(cloud)).", '"given"'),
        ("evidence(sky(sunny), false).", "mean `sun`?"),
        ("0.9::warm :- sky(sunny).", "mean `sun`?"),
        ("warm if sky(sunny).", "mean `sun`?"),
        ("0.3:fog.", "two colons"),
        ("at(Home). rule go: if at(a) then at(b).", "has a variable"),
    ],
)
def test_a_mistake_in_a_file(thusly_cli, folder, text, mend):
    (folder / "more.rules").write_text(text)
    result = thusly_cli("check", "sky.pl", "more.rules")
    assert mend in result.out + result.err


@pytest.mark.parametrize(
    "text",
    ["sky(sunny).", "sky(sunny) :- true, true.", "day(sunny). 0.1::sky(X) :- day(X).", ""],
)
def test_a_value_that_something_gives_is_not_doubted(thusly_cli, folder, text):
    (folder / "more.pl").write_text(text or ":- assertz(sky(sunny)).")
    assert thusly_cli("odds", "sky.pl", "more.pl", "-q", "sky(sunny) ; sky(sun)").err == ""


def test_why_takes_evidence(thusly_cli):
    def cause(*evidence):
        return thusly_cli("why", "lawn.pl", "-q", "wet", *evidence).out.splitlines()[-1]

    assert "hose" in cause()
    assert "rain" in cause("--evidence", "\\+ hose")


def test_lists_that_no_world_gives_are_left_out(thusly_cli):
    goal = "findall(S, sky(S), L)"
    odds = thusly_cli("odds", "sky.pl", "-q", goal, "--json").json["odds"]
    assert sorted(odds.values()) == pytest.approx([0.3, 0.7])
    asked = thusly_cli("odds", "sky.pl", "-q", "findall(S, sky(S), [])", "--json").json["odds"]
    assert not any(asked.values())


def test_a_comparison_shows_up_a_heuristic_that_overestimates_off_the_plan(thusly_cli):
    cheap, dear = thusly_cli("plan", "map.rules", "--compare", "ucs,astar", "--json").json[
        "comparison"
    ]
    assert (cheap["cost"], dear["cost"]) == (2, 5)
    assert "overestimates" in dear["notice"]


def test_goals_of_pddl_that_lack_their_and(thusly_cli, folder):
    (folder / "d.pddl").write_text("(define (domain d) (:predicates (p) (q)))")
    (folder / "p.pddl").write_text("(define (problem p) (:domain d) (:init) (:goal (p) (q)))")
    assert "(and " in thusly_cli("plan", "d.pddl", "p.pddl").err


@pytest.mark.parametrize(
    ("goal", "status"),
    [("(at b)", 2), ("(and (p) (at b))", 2), ("(p and p)", 0), ("(not q)", 0), ("at(b)", 0)],
)
def test_a_goal_for_a_pddl_task_is_in_the_rule_language(thusly_cli, folder, goal, status):
    (folder / "d.pddl").write_text("(define (domain d) (:predicates (p) (q) (at ?x)))")
    (folder / "p.pddl").write_text(
        "(define (problem p) (:domain d) (:objects b) (:init (p) (at b)) (:goal (p)))"
    )
    result = thusly_cli("plan", "d.pddl", "p.pddl", "--goal", goal)
    assert (result.status, "not in PDDL" in result.err) == (status, status == 2)


def test_an_empty_plan_says_why(thusly_cli):
    assert "holds at the start" in thusly_cli("plan", "map.rules", "--goal", "at(G)").out


def test_the_cave_has_no_arrow(thusly_cli):
    result = thusly_cli("wumpus", "--play", "--seed", "2", input="shoot north\n")
    assert "no arrow" in result.err + result.out
