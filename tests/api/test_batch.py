import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count, islice

import pytest

import thusly

RULES = """
record person(name: text, age: int) key name.
:- dynamic limit/1, spin/1.
rule admit: if person(name: N, age: A) and limit(L) and A >= L then adult(N).
rule spin:  if spin(N) and M is N + 1 then not spin(N) and spin(M).
"""
PROGRAM = thusly.parse(RULES)
CASES = [{"person": [(f"p{age}", age)]} for age in range(300)]
CASES[7] = {"person": {"name": "x", "age": "old"}}
CASES[8] = "spin(0)"
EXPECTED = [
    {7: ("error", None), 8: ("limit", None)}.get(
        age, ("complete", [{"N": f"p{age}"}] * (age >= 18))
    )
    for age in range(300)
]


def decide(executor, cases=CASES):
    options = {"executor": executor, "shared": "limit(18)", "chunk_size": 4, "max_steps": 500}
    return PROGRAM.map(cases, "adult(N)", **options)


def summary(outcomes):
    return [(outcome.status, outcome.value) for outcome in outcomes]


def test_a_failed_case_is_reported_and_the_rest_are_kept():
    outcomes = list(decide(None))
    assert summary(outcomes) == EXPECTED
    assert [outcome.index for outcome in outcomes] == list(range(300))
    assert "`age` of `person` must be int" in outcomes[7].error.message


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_executors_give_the_same_outcomes(kind):
    with kind(2) as executor:
        assert summary(decide(executor)) == EXPECTED


def test_a_case_that_cannot_be_sent_fails_alone():
    with ProcessPoolExecutor(1) as executor:
        outcomes = decide(executor, [CASES[20], {"limit": [(threading.Lock(),)]}, CASES[21]])
        assert summary(outcomes) == [EXPECTED[20], ("error", None), EXPECTED[21]]


def test_cases_are_taken_as_outcomes_are_wanted():
    endless = ({"person": [("p", age)]} for age in count())
    with ThreadPoolExecutor(2) as executor:
        assert len(list(islice(decide(executor, endless), 10))) == 10
    assert next(endless)["person"][0][1] < 1000


def test_a_dask_cluster_gives_the_same_outcomes_though_a_worker_is_stopped(thusly_cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        outcomes = decide(client.get_executor(pure=False))
        first = summary(islice(outcomes, 20))
        nanny = next(iter(cluster.workers.values()))
        cluster.sync(nanny.process.process.kill)
        assert first + summary(outcomes) == EXPECTED
        arguments = each_person(tmp_path)
        on_cluster = thusly_cli(*arguments, "--scheduler", cluster.scheduler_address)
    assert on_cluster.json == thusly_cli(*arguments).json


def each_person(folder):
    (folder / "a.rules").write_text(RULES)
    (folder / "people.csv").write_text("name,age\nann,30\nbob,12\ncy,40\ncy,41\ndee,18\n")
    (folder / "limit.csv").write_text("18\n")
    facts = ["--facts", f"person={folder}/people.csv", "--facts", f"limit={folder}/limit.csv"]
    return ["run", folder / "a.rules", *facts, "--each", "name", "--show", "adult", "--json"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_decides_the_rows_with_one_value_together(thusly_cli, tmp_path, jobs):
    result = thusly_cli(
        *each_person(tmp_path), "--jobs", jobs, "--out", f"adult={tmp_path}/out.csv"
    )
    assert result.status == 2
    assert result.json["facts"] == {"adult": [["ann"], ["dee"]]}
    assert [each["case"] for each in result.json["failed"]] == ["cy"]
    assert (tmp_path / "out.csv").read_text() == "ann\ndee\n"


def test_shared_rows_from_a_generator_reach_every_chunk():
    with ThreadPoolExecutor(1) as executor:
        options = {"executor": executor, "shared": {"limit": iter([18])}, "chunk_size": 1}
        outcomes = PROGRAM.map(CASES[20:22], lambda kb: kb.ask("limit(L)"), **options)
        assert [outcome.to_json()["value"] for outcome in outcomes] == [[{"L": 18}]] * 2


def test_outcomes_before_a_failure_of_the_source_are_kept():
    def cases():
        yield from CASES[:6]
        raise ConnectionError

    outcomes = []
    with ThreadPoolExecutor(1) as executor, pytest.raises(ConnectionError):
        outcomes.extend(decide(executor, cases()))
    assert summary(outcomes) == EXPECTED[:6]


@pytest.mark.parametrize(
    "wrong", [{"cases": 5}, {"query": 3}, {"executor": ThreadPoolExecutor}, {"max_steps": -1}]
)
def test_a_wrong_argument_fails_the_batch_and_not_each_case(wrong):
    with pytest.raises(thusly.Error, match=next(iter(wrong))):
        PROGRAM.map(**{"cases": CASES, "query": "adult(N)", **wrong})


def test_what_follows_from_shared_facts_is_derived_once():
    looks = []
    program = thusly.parse(
        """:- dynamic order/1, price/2.
        live(Item, Price) if price(Item, Price) and looked(Item).
        rule quote: if order(Item) and live(Item, Price) then quoted(Price).""",
        functions={"looked": lambda item: looks.append(item) or True},
    )
    cases = [{"order": [n], "price": [(n, -n)]} for n in range(1, 50)]
    outcomes = program.map(cases, "quoted(P)", shared={"price": [(n, n) for n in range(300)]})
    assert [each.value for each in outcomes] == [[{"P": -n}, {"P": n}] for n in range(1, 50)]
    assert len(looks) < 1_000


def test_shared_facts_need_not_make_sense_without_a_case():
    program = thusly.parse(""":- dynamic n/1, skip/1.
        share(S) if n(N) and not skip(N) and S is 600 // N.
        rule best: if share(600) then found.""")
    outcomes = program.map(["skip(0)", "skip(1)"], "found", shared={"n": range(300)})
    assert [(each.status, each.value) for each in outcomes] == [("complete", [{}]), ("error", None)]


def test_a_function_that_only_asks_pays_for_no_closure():
    looks = []
    program = thusly.parse(
        ":- dynamic n/1. seen(N) if n(N) and looked(N).",
        functions={"looked": lambda number: looks.append(number) or True},
    )
    (outcome,) = program.map([{}], lambda kb: kb.holds("seen(3)"), shared={"n": range(300)})
    assert (outcome.value, looks) == (True, [3])
