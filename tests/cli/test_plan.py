from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
COURIER = EXAMPLES / "pddl" / "courier.pddl", EXAMPLES / "pddl" / "morning.pddl"
SUSSMAN = EXAMPLES / "sussman.rules"


def test_json_gives_the_plan_its_cost_and_the_effort(thusly_cli):
    result = thusly_cli("plan", SUSSMAN, "--goal", "holding(a)", "--trace", "--json")
    document = result.json
    assert (result.status, document["status"], document["cost"]) == (0, "found", 3)
    assert document["plan"] == ["unstack(c,a)", "put_down(c)", "pick_up(a)"]
    assert [row["fired"] for row in document["cycles"]] == ["unstack", "put_down", "pick_up", None]
    assert document["expanded"] > 0 and document["seconds"] >= 0


def test_pddl_steps_are_in_brackets(thusly_cli):
    assert thusly_cli("plan", *COURIER, "--json").json["plan"][0] == "(load flour depot)"


@pytest.mark.parametrize(
    ("arguments", "status", "word"),
    [
        (["--goal", "on(a, a)"], 1, "impossible"),
        (["--max-steps", "2"], 3, "limit"),
        (["--goal", "onn(a, b)"], 2, "error"),
        (["--out", SUSSMAN], 2, "error"),
    ],
)
def test_the_exit_status_says_how_it_ended(thusly_cli, arguments, status, word):
    result = thusly_cli("plan", SUSSMAN, *arguments, "--json")
    assert (result.status, result.json["status"]) == (status, word)


def test_the_rules_that_are_shown_find_the_same_cost(thusly_cli, tmp_path):
    rules = tmp_path / "courier.rules"
    rules.write_text(thusly_cli("plan", *COURIER, "--show-rules").out, encoding="utf-8")
    result = thusly_cli("plan", rules, "--json")
    assert (result.json["cost"], result.err) == (18, "")


@pytest.mark.parametrize(("files", "cost"), [(COURIER, 18), ([SUSSMAN], 6)])
def test_a_plan_that_was_written_is_valid(thusly_cli, tmp_path, files, cost):
    thusly_cli("plan", *files, "--out", tmp_path / "plan")
    assert (tmp_path / "plan").read_text().splitlines()[-1].startswith(f"; cost = {cost} (")
    result = thusly_cli("plan", *files, "--validate", tmp_path / "plan", "--json")
    assert (result.status, result.json["status"], result.json["cost"]) == (0, "valid", cost)


@pytest.mark.parametrize(
    ("text", "step", "words"),
    [
        ("(load flour depot)\n\n(LOAD Flour depot)", 2, "`not carried(flour)` does not hold"),
        ("0: (ride depot bakery) [1]\n1: (ride bakery depot) [1]", 2, "`road(bakery, depot)`"),
        ("; why\n(lode flour depot)", 1, "there is no action `lode`"),
        ("(load flour)", 1, "`load` takes 2 arguments, not 1"),
        ("1. load(flour, depot)\n2. unload(cake).", 2, "`carried(cake)` does not hold"),
        ("(load flour depot)", None, "does not reach the goal: `at(flour, bakery)`"),
        ("", None, "does not reach the goal"),
    ],
)
def test_validation_names_the_first_step_that_fails(thusly_cli, tmp_path, text, step, words):
    (tmp_path / "plan").write_text(text)
    result = thusly_cli("plan", *COURIER, "--validate", tmp_path / "plan", "--json")
    assert (result.status, result.json["status"], result.json["step"]) == (1, "invalid", step)
    assert words in result.json["message"]
    assert step is None or result.json["line"] == len(text.splitlines())


@pytest.mark.parametrize("text", ["(load flour depot", "My plan\n(load flour depot)", "load(X)"])
def test_a_file_that_is_no_plan_is_bad_input(thusly_cli, tmp_path, text):
    (tmp_path / "plan").write_text(text)
    result = thusly_cli("plan", *COURIER, "--validate", tmp_path / "plan", "--json")
    assert (result.status, result.json["error"]["line"]) == (2, 1)


@pytest.mark.parametrize("name", ["is", "and", "or", "go"])
def test_pddl_under_any_file_and_action_name_is_planned_in_its_own_form(thusly_cli, tmp_path, name):
    domain, problem = tmp_path / "d.txt", tmp_path / "p.txt"
    domain.write_text(f"""(define (domain d) (:predicates (p ?x ?y))
        (:action {name} :parameters (?x ?y) :effect (p ?x ?y)))""")
    problem.write_text("(define (problem p) (:objects a b) (:goal (p a b)))")
    assert f"({name} a b)" in thusly_cli("plan", domain, problem).out


@pytest.mark.parametrize(("costs", "kind"), [((2, 0), "general"), ((1, 1), "unit")])
def test_a_plan_file_says_unit_cost_only_if_each_step_costs_one(thusly_cli, tmp_path, costs, kind):
    (rules := tmp_path / "two.rules").write_text(
        "a. rule x cost {}: if a then b. rule y cost {}: if b then c.".format(*costs)
    )
    thusly_cli("plan", rules, "--goal", "c", "--out", tmp_path / "plan")
    assert (tmp_path / "plan").read_text().splitlines()[-1] == f"; cost = 2 ({kind} cost)"


@pytest.mark.parametrize("ending", [" [D:1.00; C:0.10]", "[1]", "  [ 1.000 ]", " [D: 1]"])
@pytest.mark.parametrize("files", [COURIER, [SUSSMAN]])
def test_a_step_may_have_a_time_before_it_and_a_duration_after(thusly_cli, tmp_path, files, ending):
    steps = thusly_cli("plan", *files, "--json").json["plan"]
    lines = [f"{at}.0003:   {step}{ending}\n" for at, step in enumerate(steps)]
    (tmp_path / "plan").write_text("".join(lines))
    result = thusly_cli("plan", *files, "--validate", tmp_path / "plan", "--json")
    assert (result.json["status"], result.json["steps"]) == ("valid", len(steps))
