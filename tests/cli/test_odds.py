from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "odds"
ALARM, WIDE = str(EXAMPLES / "alarm.pl"), str(EXAMPLES / "checkerboard.pl")


def test_json_gives_the_textbook_answer(thusly_cli):
    result = thusly_cli("odds", ALARM, "-q", "burglary", "--json")
    assert result.status == 0
    odds = {"burglary": pytest.approx(0.284, abs=5e-4)}
    assert result.json == {"status": "complete", "exact": True, "odds": odds}


def test_a_wide_model_is_a_limit_and_samples_then_give_marked_estimates(thusly_cli):
    refused = thusly_cli("odds", WIDE, "--json")
    assert (refused.status, refused.json["status"]) == (3, "limit")
    found = thusly_cli("odds", WIDE, "--samples", "2000", "--seed", "1", "--json").json
    assert (found["exact"], found["samples"], found["seed"]) == (False, 2000, 1)
    low, high = found["intervals"]["pit(1,2)"]
    assert low < found["odds"]["pit(1,2)"] < high < low + 0.1


def test_no_goal_is_no_answer_and_says_how_to_give_one(thusly_cli, tmp_path):
    (tmp_path / "coin.pl").write_text("0.5::heads.")
    result = thusly_cli("odds", str(tmp_path / "coin.pl"))
    assert (result.status, result.out) == (1, "")
    assert "-q" in result.err


def test_what_the_program_writes_stays_out_of_the_json(thusly_cli, tmp_path):
    (tmp_path / "coin.pl").write_text("0.5::heads :- write(toss).")
    result = thusly_cli("odds", str(tmp_path / "coin.pl"), "-q", "heads", "--json")
    assert result.json["odds"] == {"heads": 0.5}


def test_a_chance_near_one_is_not_shown_as_one(thusly_cli, tmp_path):
    (tmp_path / "sure.pl").write_text("0.9999999999::a. query(a).")
    assert thusly_cli("odds", str(tmp_path / "sure.pl")).out == "a  0.9999999999\n"
