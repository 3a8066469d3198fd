import pytest

import thusly

pytestmark = pytest.mark.filterwarnings("error::thusly.RuleWarning")

RECORD = "record payment(who: text, amount: decimal)."
SUM = "aggregate_all(sum(A), payment(amount: A), S)"


@pytest.fixture
def payments(tmp_path):
    days = "".join(f"ann,50.00,2026-01-0{day}\n" for day in (1, 2, 3))
    (tmp_path / "a.csv").write_text(f"who,amount,day\nbob,1,2026-01-01\n{days}")
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    "rule",
    [
        f"total(S) if {SUM}.",
        f"rule r: if {SUM} then total(S).",
        "big(W, A) if payment(W, A) and A > 9. n(N) if aggregate_all(count, big(_, _), N).",
        "total(S) :- findall(A, payment(_, A), As), sum_list(As, S).",
    ],
)
def test_equal_rows_are_named_where_rules_aggregate_them(payments, rule):
    kb = thusly.parse(f"{RECORD} {rule}", warn=False).start()
    with pytest.warns(thusly.RuleWarning, match=r"(?s)a\.csv:4: .* lines 3, 4 and 5 .* apart"):
        assert kb.add_file("payment", payments) == 2
    with pytest.warns(thusly.RuleWarning, match="repeat facts of `payment` from before"):
        kb.add_file("payment", payments)
    with pytest.warns(thusly.RuleWarning, match="rows 1 and 3 are one fact"):
        kb.add_all("payment", [("cy", 1), ("cy", 2), ("cy", 1)])


def test_the_warning_waits_for_a_goal_that_aggregates_and_comes_once(payments):
    kb = thusly.parse(f"{RECORD} most(M) if aggregate_all(max(A), payment(_, A), M).").start()
    kb.add_file("payment", payments)
    assert kb.holds("most(_), payment(ann, _)")
    with pytest.warns(thusly.RuleWarning, match="lines 3, 4 and 5"):
        assert kb.holds(SUM)
    assert kb.holds(SUM)


@pytest.mark.parametrize("more", [[], ["--each", "who"]])
def test_a_command_names_the_lines_once(thusly_cli, payments, more):
    (rules := payments.with_name("a.rules")).write_text(f"{RECORD} total(S) if {SUM}.")
    result = thusly_cli("run", rules, "--facts", f"payment={payments}", "--show", "total", *more)
    assert (result.status, result.err.count("warning")) == (0, 1)
    assert "lines 3, 4 and 5" in result.err
