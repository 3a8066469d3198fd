"""Calls that take turns, and changes that are made wholly or not at all."""

import itertools
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import thusly
from tests.interrupts import interrupted_at


@pytest.fixture
def hasty():
    """Threads change places as often as Python allows."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def in_threads(work):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, range(8)))


class Undo(Exception):
    pass


ACCESS = """
:- dynamic user/1, member/2, banned/1.
within(U, G) if member(U, G).
within(U, G) if member(U, H) and within(H, G).
barred(U) if within(U, G) and banned(G).
allow(U) if user(U) and not barred(U).
"""


def test_threads_that_ask_get_right_answers(hasty):
    kb = thusly.parse(ACCESS).start()
    kb.add_all("user", [(u,) for u in range(300)])
    kb.add_all("member", [(u, f"g{u % 6}") for u in range(300)] + [("g1", "g3"), ("g3", "g5")])
    kb.add("banned", "g5")
    found = in_threads(lambda _: [u for u in range(300) if kb.holds("allow(U)", U=u)])
    assert found == [list(range(0, 300, 2))] * 8


BANK = """
record account(id: int, balance: int) key id.
:- dynamic transfer/3.
rich(A) if account(id: A, balance: B) and B >= 100.
rule move:
  if   transfer(T, A, B) and account(id: A, balance: X) and account(id: B, balance: Y)
       and Less is X - 1 and More is Y + 1
  then moved(T) ; not transfer(T, A, B)
       and set account(id: A, balance: Less) and set account(id: B, balance: More).
"""


@pytest.mark.parametrize("durable", [False, True])
def test_threads_that_ask_add_remove_and_run_see_a_serial_order(hasty, tmp_path, durable):
    program = thusly.parse(BANK)
    kb = program.open(tmp_path / "bank.db") if durable else program.start()
    kb.add_all("account", [(a, 100) for a in range(6)])
    moved, rich, balances = [], set(kb.facts("rich")), [100] * 6
    kb.on("moved", moved.append)
    kb.watch("rich", lambda added, removed: rich.symmetric_difference_update(added + removed))

    def work(thread):
        draw, made = random.Random(thread), []
        for turn in range(30):
            made.append((thread * 100 + turn, *draw.sample(range(6), 2)))
            assert kb.add("transfer", *made[-1])
            if draw.random() < 0.3 and kb.remove("transfer", *made[-1]):
                made.pop()
            if draw.random() < 0.2:
                with suppress(Undo), kb.transaction():
                    kb.update("account", id=0, balance=-5)
                    raise Undo
            kb.run()
            # Between any two calls, every account is there and no money is missing.
            goal = "between(0, 5, A), account(id: A, balance: B)"
            answers = list(kb.ask(goal, direction=draw.choice(["backward", "backward", "forward"])))
            assert len(answers) == 6 and sum(each["B"] for each in answers) == 600
        return made

    made = [transfer for each in in_threads(work) for transfer in each]
    assert sorted(moved) == sorted(number for number, _, _ in made)
    for _, source, target in made:
        balances[source] -= 1
        balances[target] += 1
    kb.close()
    for each in [kb, program.restore(tmp_path / "bank.db")] if durable else [kb]:
        assert sorted(each.facts("account")) == list(enumerate(balances))
        assert set(each.facts("rich")) == rich == {(a,) for a in range(6) if balances[a] >= 100}


def test_open_answers_see_their_own_threads_changes_and_no_others():
    kb = thusly.parse(":- dynamic n/1.\nn(1).").start()
    answers = kb.ask("between(1, inf, _), aggregate_all(count, n(_), N)")
    assert next(answers) == {"N": 1}
    kb.add("n", 2)
    assert next(answers) == {"N": 2}
    other = threading.Thread(target=kb.add, args=("n", 3))
    other.start()
    other.join()
    assert next(answers) == {"N": 2} and len(kb.facts("n")) == 3


def test_threads_may_share_answers_and_goals_that_assert(hasty):
    kb = thusly.parse(":- dynamic n/1.\nn(0).").start()
    shared = kb.ask("between(1, 400, X)")

    def work(_):
        return [a["X"] for a in shared if [*kb.ask("retract(n(N)), M is N + 1, assertz(n(M))")]]

    assert sorted(itertools.chain(*in_threads(work))) == list(range(1, 401))
    assert kb.facts("n") == [(400,)]


def test_threads_share_a_program_from_its_first_use(hasty):
    program = thusly.parse(ACCESS + "user(0). rule r: if allow(U) then in(U). ok(U) :- in(U).")

    def work(thread):
        kb = program.start()
        kb.tell(f"user({thread + 1}). member(0, g). banned(g).")
        kb.run()
        return [*kb.ask("ok(U)")], kb.why("ok(U)").holds, kb.holds("barred(0)")

    assert in_threads(work) == [([{"U": thread + 1}], True, True) for thread in range(8)]


SHOP = """
record order(id: int, state: text) key id.
:- dynamic tag/1.
order(1, new). order(2, new).
waiting(O) if order(id: O, state: new).
known(X) :- tag(X).
known(a).
rule ship: if waiting(O) then set order(id: O, state: sent) and tag(O).
"""


def swap(kb, _):
    with kb.transaction():
        kb.remove("order", id=1)
        kb.add("order", 3, "new")


CALLS = {
    "add": lambda kb, _: kb.add("order", 3, "new"),
    "add a clause": lambda kb, _: kb.add("known", "b"),
    "add_all": lambda kb, _: kb.add_all("order", [(3, "new"), (4, "new")]),
    "add_all clauses": lambda kb, _: kb.add_all("known", [("b",), ("c",)]),
    "add_file": lambda kb, folder: kb.add_file("order", folder / "orders.csv"),
    "tell": lambda kb, _: kb.tell("order(3, new). tag(t). known(b)."),
    "remove": lambda kb, _: kb.remove("order", 1, "new"),
    "remove a clause": lambda kb, _: kb.remove("known", "a"),
    "remove by field": lambda kb, _: kb.remove("order", state="new"),
    "update": lambda kb, _: kb.update("order", id=1, state="held"),
    "transaction": swap,
    "assert": lambda kb, _: kb.holds("assertz(order(3, new))"),
    "run": lambda kb, _: kb.run(),
}


def state(kb):
    backward = [
        sorted(map(str, kb.ask(goal))) for goal in ("order(I, S)", "waiting(O)", "known(X)")
    ]
    return kb.facts("order"), set(kb.facts("waiting")), backward, kb.fork().run().added


# Python drops an exception that is raised while answers are being finalised.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("call", "durable"),
    [(call, False) for call in CALLS] + [(call, True) for call in ("tell", "transaction", "run")],
)
def test_ctrl_c_at_any_moment_of_a_call_leaves_all_of_it_or_none(call, durable, tmp_path):
    (tmp_path / "orders.csv").write_text("id,state\n3,new\n4,new\n")
    program, work = thusly.parse(SHOP), CALLS[call]
    start, draw = program.start(), random.Random(1)
    start.run(max_steps=0)
    start.save(tmp_path / "start.db")
    work(done := start.fork(), tmp_path)
    allowed = [state(start), state(done)]
    if call == "run":
        # Each firing is whole.
        (half := start.fork()).run(max_steps=1)
        allowed.append(state(half))
    moment = 0
    while True:
        kb = start.fork()
        if durable:
            kb.save(tmp_path / "kb.db")
            kb = program.open(tmp_path / "kb.db")
            kb.watch("waiting", lambda added, removed: None)
        with kb:
            if not interrupted_at(moment, lambda: work(kb, tmp_path)):  # noqa: B023
                break
            assert state(kb) in allowed, moment
            if durable:
                assert state(program.restore(tmp_path / "kb.db")) == state(kb), moment
        moment += draw.randint(1, (1 + moment // 20) * (10 if durable else 2))
    assert moment > 5


def test_a_transaction_that_raises_leaves_facts_firings_and_prolog_as_they_were():
    kb = thusly.parse(SHOP).start()
    before = state(kb)
    with pytest.raises(Undo), kb.transaction():
        kb.run()
        kb.tell("known(b). fresh(1).")
        assert kb.holds(
            "asserta(tag(z)), assertz((tag(X) :- X = y)), nb_setval(v, 1), op(200, xf, up)"
        )
        raise Undo
    assert state(kb) == before and not kb.holds("nb_current(v, _)")
    for goal in ("fresh(X)", "X = (3 up)"):
        with pytest.raises(thusly.Error):
            kb.holds(goal)


def test_transactions_nest_and_open_answers_outlast_a_rollback():
    kb = thusly.parse(SHOP).start()
    with kb.transaction():
        for answer in kb.ask("order(id: O)"):
            with suppress(Undo), kb.transaction():
                kb.remove("order", id=answer["O"])
                kb.add("tag", answer["O"])
                if answer["O"] == 1:
                    raise Undo
    assert kb.facts("order") == [(1, "new")] and kb.facts("tag") == [(2,)]


@pytest.mark.parametrize("strategy", ["order", "recent", "random"])
def test_a_handler_may_roll_a_transaction_back(strategy):
    kb = thusly.parse(SHOP + "rule tell: if tag(O) and not waiting(O) then told(O) ; true.").start()

    def try_it(order):
        with suppress(Undo), kb.transaction():
            kb.remove("tag", order)
            kb.add("order", 9, "new")
            assert kb.why_not("tell").because
            raise Undo

    kb.on("told", try_it)
    run = kb.run(strategy=strategy)
    assert sorted(map(str, run.actions)) == ["told(1)", "told(2)"] and len(run.added) == 4


def test_a_refused_tell_changes_nothing_that_a_rule_could_notice():
    kb = thusly.parse(SHOP + "rule quiet: if not tag(x) then hush ; true.").start()
    kb.run()
    with pytest.raises(thusly.Error, match="already"):
        kb.tell("tag(x). order(1, new).")
    assert kb.run().firings == 0


def test_a_watcher_hears_once_for_each_call_and_may_change_the_knowledge_base():
    kb, heard = thusly.parse(SHOP).start(), []
    kb.watch("waiting", lambda added, removed: [kb.add("gone", o) for (o,) in removed])
    kb.add_all("gone", [(0,)])
    stop = kb.watch("gone", lambda added, removed: heard.append(sorted(added)))
    kb.watch("known", lambda added, removed: heard.append(len(added)))
    kb.run()
    assert heard == [[(1,), (2,)], 2]
    stop()
    kb.remove("gone", 0)
    assert len(heard) == 2


def test_a_watcher_that_raises_does_not_keep_others_from_hearing():
    kb, heard = thusly.parse(SHOP).start(), []
    kb.watch("order", lambda added, removed: 1 / 0)
    kb.watch("order", lambda added, removed: heard.append((added[0].state, removed[0].state)))
    with pytest.raises(ZeroDivisionError):
        kb.update("order", id=1, state="held")
    assert heard == [("held", "new")]
    with pytest.raises(thusly.Error, match="Did you mean `order`"):
        kb.watch("ordr", print)
