"""Python functions that a run calls."""

from datetime import date
from decimal import Decimal

import pytest

import thusly

RULES = """:- dynamic order/1, extra/1.
rule approve:
  if order(O) then notify(O) ; not order(O) and approved(O).
if extra(X) then noted(X).
"""


@pytest.fixture
def kb():
    return thusly.parse(RULES, name="orders.rules", warn=False).start()


def test_a_handler_gets_python_values(kb):
    values = [Decimal("1.50"), date(2024, 2, 29), None, True, 1.0, 1, [1, ["a"]], "[]"]
    got = []
    kb.on("notify", got.append)
    kb.add_all("order", [(value,) for value in values])
    kb.run()
    assert list(map(repr, got)) == list(map(repr, values))


def test_an_exception_names_the_rule_and_that_firing_has_no_effect(kb):
    failure = ConnectionError("no mail server")

    def notify(order):
        if order == 2:
            raise failure

    kb.on("notify", notify)
    kb.add_all("order", [(1,), (2,), (3,)])
    with pytest.raises(thusly.Error, match=r"rule `approve`.*no mail server") as caught:
        kb.run()
    assert (caught.value.file, caught.value.line) == ("orders.rules", 2)
    assert caught.value.__cause__ is failure
    assert (kb.facts("approved"), kb.facts("order")) == ([(1,)], [(2,), (3,)])
    kb.on("notify", print)
    assert kb.run().firings == 2


def test_a_handler_sees_the_facts_from_before_its_firing_and_may_change_them(kb):
    def notify(order):
        assert kb.holds("order(O) and not approved(O)", O=order)
        kb.add("extra", order)
        kb.remove("order", 2)

    kb.on("notify", notify)
    kb.add_all("order", [(1,), (2,)])
    assert kb.run().firings == 2
    assert kb.facts("approved") == kb.facts("noted") == [(1,)]


def test_a_set_keeps_what_the_handler_changed_in_the_same_record():
    kb = thusly.parse("""
        record order(id, status, note) key id.
        order(1, new, none).
        if order(id: O, status: new) then stamp(O) ; set order(id: O, status: done).
    """).start()
    kb.on("stamp", lambda order: kb.update("order", id=order, note="stamped"))
    assert (kb.run().firings, kb.facts("order")) == (1, [(1, "done", "stamped")])


def test_a_handler_cannot_run_its_own_knowledge_base_but_can_run_a_fork(kb):
    def try_out(order):
        fork = kb.fork()
        fork.on("notify", print)
        tried.append(fork.run().firings)

    tried = []
    kb.add("order", 1)
    kb.on("notify", lambda order: kb.run())
    with pytest.raises(thusly.Error, match="cannot start a run"):
        kb.run()
    kb.on("notify", try_out)
    assert (kb.run().firings, tried) == (1, [1])


def test_an_asynchronous_handler_is_refused_and_not_skipped(kb):
    async def notify(order):
        pass

    kb.on("notify", notify)
    kb.add("order", 1)
    with pytest.raises(thusly.Error, match="asynchronous"):
        kb.run()
    assert kb.facts("approved") == []
