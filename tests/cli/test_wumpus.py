import random
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.oracle import caves
from thusly.cli.questions import Prompt

TEXTBOOK = "tell 1 1\ntell 2 1 breeze\ntell 1 2 stench\n"
BREEZES = "1 1\n1 2 breeze\n2 1 breeze\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def replies(result):
    """What followed each prompt."""
    return [part.partition("\n")[2].rstrip() for part in result.out.split("\nwumpus> ")[1:]]


def squares(result):
    return {(square["x"], square["y"]): square for square in result.json["squares"]}


def test_the_prompt_answers_questions(thusly_cli):
    questions = "safe 2 2\nDeadly (2, 2)\nask 3 1\ndeadly\ngolden\nunsafe(4,4).\nquit\nsafe 1 1"
    result = thusly_cli("wumpus", input=TEXTBOOK + questions)
    assert (result.status, result.err) == (0, "")
    assert replies(result)[3:] == [
        "Yes: (2,2) is safe.",
        "No: (2,2) is not deadly.",
        "(3,1) is unsafe, deadly and promising.",
        "Deadly: (1,3) (3,1)",
        "Golden: no square",
        "Yes: (4,4) is unsafe.",
        "",
    ]


def test_why_is_in_the_caves_words(thusly_cli):
    reply = replies(thusly_cli("wumpus", input=TEXTBOOK + "why 2 2"))[-1]
    assert "(2,2) has no pit: (1,2) was visited and had no breeze." in reply


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tell 1 1 breeze", "(1,1), (1,2) and (2,1)"),
        ("tell 3 1", "No cave fits"),
        ("tell 9 9", "outside the 4x4 cave"),
        ("tell 2 2 breez", "Did you mean `breeze`?"),
        ("tell", "two numbers"),
        ("safe 2", "two numbers"),
        ("safe 2 2 2", "comes after the square"),
        ("dedly 2 2", "Did you mean `deadly`?"),
        ("save", "name is needed"),
        ("save no/folder.txt", "cannot write"),
        ("load absent.txt", "cannot read"),
        ("\x1b[31m", "\\x1b"),
    ],
)
def test_a_wrong_line_is_explained_and_what_was_told_stays(thusly_cli, line, cause):
    result = thusly_cli("wumpus", input=f"{TEXTBOOK}{line}\ndeadly")
    assert result.status == 0
    assert cause in result.err
    assert replies(result)[-1] == "Deadly: (1,3) (3,1)"


def test_undo_takes_back_a_replacement(thusly_cli):
    lines = "tell 1 1\ntell 1 1 breeze\nsafe 1 2\nundo\nsafe 1 2\nundo\nundo"
    result = thusly_cli("wumpus", input=lines)
    assert [replies(result)[2], replies(result)[4]] == [
        "No: (1,2) is not safe.",
        "Yes: (1,2) is safe.",
    ]
    assert "nothing to undo" in result.err


def test_lines_that_arrive_together_get_the_replies_that_each_would(thusly_cli):
    rng = random.Random(1)
    told = caves.explored((8, 8), 0.7, rng).told
    lines = [f"tell {x} {y} {' '.join(sorted(sensed))}" for (x, y), sensed in told.items()]
    for other in ("tell 4 4 stench glitter", "tell 8 1 stench", "undo", "undo", "tell 9 9", "safe"):
        lines.insert(rng.randrange(10, len(lines)), other)
    lines += [lines[0], "undo", "undo", "safe", "deadly"]
    together, apart = (
        thusly_cli("wumpus", "--size", 8, input=gap.join(lines)) for gap in ("\n", "\n#\n")
    )
    assert "No cave fits" in together.err
    assert (replies(together), together.err) == (replies(apart)[::2], apart.err)


def test_what_is_saved_loads_as_the_same_cave(thusly_cli):
    options = ("--size", "6x4", "--glitter", "adjacent")
    told = thusly_cli("wumpus", *options, "--json", input="tell 6 4 glitter\ntell 1 1\nsave My.txt")
    loaded = thusly_cli("wumpus", "--percepts", "My.txt", "--json")
    assert loaded.json == told.json
    assert loaded.json["size"] == [6, 4]
    promising = {at for at, square in squares(loaded).items() if "promising" in square["verdicts"]}
    assert promising == {(6, 4), (5, 4), (6, 3)}


def test_the_json_has_every_square(thusly_cli):
    Path("cave.txt").write_text(TEXTBOOK.replace("tell ", ""))
    result = thusly_cli("wumpus", "--percepts", "cave.txt", "--json")
    assert (result.status, result.json["status"], len(squares(result))) == (0, "complete", 16)
    assert squares(result)[2, 2]["verdicts"] == ["safe", "promising"]
    assert [squares(result)[at]["visited"] for at in ((2, 1), (2, 2))] == [True, False]


@pytest.mark.parametrize(("text", "line"), [("1 1\n2 1 smell", 2), ("1 1 stench\n1 2\n2 1", 3)])
def test_a_wrong_file_is_refused_at_its_line(thusly_cli, text, line):
    Path("cave.txt").write_text(text)
    result = thusly_cli("wumpus", "--percepts", "cave.txt", "--json")
    assert (result.status, result.json["error"]["line"]) == (2, line)


def test_the_board_can_be_read_without_colour(thusly_cli):
    lines = TEXTBOOK + "tell 2 2 glitter\nboard"
    board = replies(thusly_cli("wumpus", "--size", 3, "--ascii", input=lines))[-1]
    assert board.splitlines()[:11] == [
        "  +-------+-------+-------+",
        "3 |DEADLY | safe  |unsafe |",
        "  |       |       |       |",
        "  +-------+-------+-------+",
        "2 |  [S]  |  [G]  | safe  |",
        "  |       | GOLD  |       |",
        "  +-------+-------+-------+",
        "1 |  [ ]  |  [B]  |DEADLY |",
        "  |       |       |       |",
        "  +-------+-------+-------+",
        "      1       2       3",
    ]


def test_the_textbooks_odds_in_json_on_the_board_and_in_the_picture(thusly_cli):
    Path("cave.txt").write_text(BREEZES)
    result = thusly_cli("wumpus", "--percepts", "cave.txt", "--odds", "--json", "--svg", "map.svg")
    pits = [round(squares(result)[at]["pit"], 2) for at in ((1, 3), (2, 2), (3, 1))]
    assert pits == [0.31, 0.86, 0.31]
    assert {"0.31", "0.86"} <= {element.text for element in ElementTree.parse("map.svg").iter()}
    board = replies(thusly_cli("wumpus", "--ascii", input=BREEZES + "odds"))[-1]
    assert "2 |  [B]  | 0.86  |" in board


def test_estimates_are_marked_and_have_intervals(thusly_cli):
    result = thusly_cli("wumpus", "--samples", 2000, "--seed", 1, "--json", input=BREEZES)
    low, high = squares(result)[2, 2]["intervals"]["pit"]
    assert (result.json["samples"], result.json["seed"]) == (2000, 1)
    assert 0.7 < low <= squares(result)[2, 2]["pit"] <= high < 1


@pytest.mark.parametrize("odds", [[], ["--odds"]])
def test_a_large_cave_fits_the_terminal(thusly_cli, odds):
    result = thusly_cli("wumpus", "--size", 50, "--svg", "c.svg", *odds, input=TEXTBOOK + "board")
    assert max(map(len, result.out.splitlines())) <= 80
    assert " 1 .B" in result.out or " 1 ..X" in result.out
    assert "X" in {element.text for element in ElementTree.parse("c.svg").iter()}


def test_edited_copies_change_the_verdicts_and_the_odds(thusly_cli):
    agent = thusly_cli("wumpus", "--show-rules").out
    Path("mine.pl").write_text(agent + "glitter_range(adjacent).\n")
    glitter = "tell 2 2 glitter\ngolden 2 2"
    assert replies(thusly_cli("wumpus", input=glitter))[-1].startswith("Yes")
    assert replies(thusly_cli("wumpus", "--rules", "mine.pl", input=glitter))[-1].startswith("No")
    physics = thusly_cli("wumpus", "--odds", "--show-rules").out
    Path("risky.pl").write_text(physics.replace("0.2::", "0.5::"))
    assert squares(thusly_cli("wumpus", "--physics", "risky.pl", "--json"))[4, 4]["pit"] == 0.5


def test_an_endless_agent_ends_at_the_budget(thusly_cli):
    agent = thusly_cli("wumpus", "--show-rules").out
    Path("loop.pl").write_text(
        agent.replace("\nsafe(X, Y) ", "\nsafe(X, Y) :- safe(Y, X).\nsafe(X, Y) ")
    )
    options = ("wumpus", "--rules", "loop.pl", "--max-steps", 20000)
    assert thusly_cli(*options, "--json").json["status"] == "limit"
    assert thusly_cli(*options, input="safe 1 1").status == 3


def test_the_table_of_odds_goes_from_the_safest_square_in_reach_to_the_deadliest(thusly_cli):
    printed = thusly_cli("wumpus", input="1 1\n2 1 breeze\n1 2 stench\nodds\n").out
    rows = [line.split() for line in printed.split("safest first:\n")[1].splitlines()[1:4]]
    assert [(row[0], row[-1]) for row in rows] == [("(2,2)", "0"), ("(1,3)", "1"), ("(3,1)", "1")]
    assert "... and 10 more squares." in printed


def test_a_mistake_in_piped_lines_is_placed_at_its_own_line(thusly_cli):
    error = thusly_cli("wumpus", "--json", input="tell 1 1\n\nsafe 9 9\n").json["error"]
    assert (error["line"], error["column"]) == (3, 6)


def test_load_takes_over_the_saved_cave_and_undo_brings_back_the_old_one(thusly_cli):
    saving = "tell 1 1\ntell 2 1 glitter\ntell 6 6\nsave cave.txt\n"
    thusly_cli("wumpus", "--size", "6", "--glitter", "adjacent", input=saving)
    result = thusly_cli("wumpus", input="tell 3 3 glitter\nload cave.txt\ngolden\nundo\ngolden\n")
    assert replies(result)[1:] == [
        "Loaded 3 squares from cave.txt, a 6x6 cave with --glitter adjacent.",
        "Golden: no square",
        "Undone, which leaves 1 square visited.",
        "Golden: (3,3)",
    ]


def test_save_replaces_percepts_and_nothing_else(thusly_cli):
    rules = thusly_cli("wumpus", "--show-rules").out
    Path("mine.pl").write_text(rules)
    Path("cave.txt").write_text("9 9 breeze\n")
    result = thusly_cli("wumpus", input="tell 1 1\nsave mine.pl\nsave cave.txt\n")
    assert "`mine.pl` is there already" in result.err
    assert Path("mine.pl").read_text() == rules
    assert Path("cave.txt").read_text() == "# --size 4x4 --glitter same\n1 1\n"


@pytest.mark.parametrize("world", [["wumpus"], ["knight"], ["city", "--from", "0A", "--to", "1A"]])
def test_no_world_draws_over_its_rules(thusly_cli, world):
    name = "mine.pl" if world == ["wumpus"] else "mine.rules"
    Path(name).write_text(rules := thusly_cli(*world, "--show-rules").out)
    result = thusly_cli(*world, "--rules", name, "--svg", name, input="")
    assert (result.status, Path(name).read_text()) == (2, rules)


def test_slips_at_the_prompt_change_nothing(thusly_cli):
    result = thusly_cli("wumpus", input="tell 1 1\nsaef 2 2\nforget 4 4\nundo\n")
    assert "Did you mean `safe`?" in result.err
    assert replies(result)[2:] == [
        "There is nothing to forget: (4,4) was not visited.",
        "Undone, which leaves 0 squares visited.",
    ]


def test_the_physics_given_as_the_agent_is_sent_to_its_own_option(thusly_cli):
    Path("mine.pl").write_text(thusly_cli("wumpus", "--odds", "--show-rules").out)
    assert "--physics" in thusly_cli("wumpus", "--odds", "--rules", "mine.pl", input="").err


def test_ctrl_c_on_a_typed_line_keeps_what_was_told(thusly_cli, monkeypatch):
    lines = iter(["tell 3 3 glitter", KeyboardInterrupt, "golden", EOFError])

    def typed(_question):
        if not isinstance(line := next(lines), str):
            raise line
        return line

    class Terminal(Prompt):
        def __init__(self, _words):
            super().__init__()
            self.interactive, self.read = True, typed

    monkeypatch.setattr("thusly.cli.wumpus_prompt.Prompt", Terminal)
    result = thusly_cli("wumpus")
    assert (result.status, result.out.splitlines()[-1]) == (0, "Golden: (3,3)")


def test_the_usual_cave_loads_as_itself_into_any_other(thusly_cli):
    thusly_cli("wumpus", input="tell 1 1\ntell 3 1 glitter\nsave cave.txt\n")
    result = thusly_cli("wumpus", "--glitter", "adjacent", input="load cave.txt\ngolden\n")
    assert replies(result)[1] == "Golden: (3,1)"


def test_a_percept_is_added_to_the_others_and_retracted_alone(thusly_cli):
    def sensed(lines):
        squares = thusly_cli("wumpus", "--json", input=lines).json["squares"]
        return {(at["x"], at["y"]): at["percepts"] for at in squares if at["visited"]}

    lines = "assert(breeze(2,1)).\nstench 2 1\n?- assertz(visited(1, 1)).\n"
    assert sensed(lines) == {(1, 1): [], (2, 1): ["breeze", "stench"]}
    assert sensed(f"{lines}retract(breeze(2,1)).\nretract visited 1 1\n") == {(2, 1): ["stench"]}


def test_telling_a_square_again_names_what_is_dropped(thusly_cli):
    out = thusly_cli("wumpus", input="tell 2 1 breeze\ntell 2 1 stench\n").out
    assert "That drops the breeze; to keep it: tell 2 1 breeze stench." in out
