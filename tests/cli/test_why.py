from xml.etree import ElementTree

import pytest

RULES = "n(1).\nn(2).\nbig(X) if n(X) and X > 1.\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.rules").write_text(RULES)
    return tmp_path


def test_json_nests_steps_of_one_shape(thusly_cli):
    result = thusly_cli("why", "a.rules", "-q", "big(X)", "--json")
    told, _ = result.json["because"]
    assert result.status == 0
    assert result.json.items() >= {"goal": "big(2)", "holds": True, "line": 3}.items()
    assert told.items() >= {"goal": "n(2)", "file": "a.rules", "line": 2, "because": []}.items()


def test_a_fact_from_a_file_cites_its_line(thusly_cli, folder):
    (folder / "n.csv").write_text("2\n\n7\n7\n8\n")
    result = thusly_cli("why", "a.rules", "--facts", "n=n.csv", "-q", "n(2), n(7), n(8)", "--json")
    places = [(step["file"], step["line"]) for step in result.json["because"]]
    assert places == [("a.rules", 2), ("n.csv", 3), ("n.csv", 5)]


def test_a_goal_that_does_not_hold_exits_with_1(thusly_cli):
    result = thusly_cli("why", "a.rules", "-q", "big(1)", "--json")
    assert (result.status, result.json["holds"]) == (1, False)
    assert [(step["goal"], step["holds"]) for step in result.json["because"]] == [
        ("n(1)", True),
        ("1>1", False),
    ]


@pytest.mark.parametrize(("goal", "words"), [("bgi(1)", "nothing defines"), ("big(", "expected")])
def test_a_bad_goal_exits_with_2(thusly_cli, goal, words):
    result = thusly_cli("why", "a.rules", "-q", goal, "--json")
    assert (result.status, result.json["status"]) == (2, "error")
    assert words in result.json["error"]["message"]


def test_a_run_that_does_not_end_exits_with_3(thusly_cli, folder):
    (folder / "loop.rules").write_text("c(0). rule up: if c(N) and M is N + 1 then c(M).")
    result = thusly_cli("why", "loop.rules", "-q", "c(1)", "--max-steps", "9", "--json")
    assert (result.status, result.json["status"]) == (3, "limit")


def test_pictures_and_pages_are_written(thusly_cli, folder):
    thusly_cli("why", "a.rules", "-q", "big(2)", "--svg", "p.svg", "--html", "p.html")
    assert "big(2)" in "".join(ElementTree.parse(folder / "p.svg").getroot().itertext())
    assert "X is 2, which is &gt; 1" in (folder / "p.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("target", ["a.rules", "n.csv", "missing/p.svg"])
def test_a_picture_that_cannot_be_written_loses_nothing(thusly_cli, folder, target):
    (folder / "n.csv").write_text("3\n")
    result = thusly_cli("why", "a.rules", "--facts", "n=n.csv", "-q", "big(2)", "--svg", target)
    assert result.status == 2
    assert target in result.err
    assert [(folder / name).read_text() for name in ("a.rules", "n.csv")] == [RULES, "3\n"]
