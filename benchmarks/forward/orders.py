"""Twelve business rules on customers and orders, as definitions, as productions and in CLIPS."""

from __future__ import annotations

import random
from typing import Any

import thusly
from benchmarks.forward.peer import Rows, as_text, environment_with, facts_of
from benchmarks.harness import Clock

REGIONS = ("us", "eu", "uk", "jp")
RESULTS = ("discount", "flag", "review", "active", "approved", "ships")

RECORDS = """
record customer(id: int, tier: text, region: text, age: int, score: int) key id.
record order(id: int, customer: int, amount: int, quantity: int, category: text, country: text)
  key id.
"""
RULES = (
    (
        "discount(O, gold)",
        "order(id: O, customer: C, amount > 500) and customer(id: C, tier: gold)",
    ),
    (
        "discount(O, silver)",
        "order(id: O, customer: C, amount > 800) and customer(id: C, tier: silver)",
    ),
    ("discount(O, bulk)", "order(id: O, quantity >= 18)"),
    (
        "discount(O, senior)",
        "order(id: O, customer: C, category: books) and customer(id: C, age >= 65)",
    ),
    ("flag(O, risky)", "order(id: O, customer: C, amount > 700) and customer(id: C, score < 400)"),
    (
        "flag(O, abroad)",
        "order(id: O, customer: C, country: To, amount > 900) and customer(id: C, region: Home)"
        " and To \\== Home",
    ),
    ("flag(O, minor)", "order(id: O, customer: C, category: wine) and customer(id: C, age < 21)"),
    ("review(O)", "flag(O, _)"),
    ("active(C)", "order(customer: C, amount > 950)"),
    ("approved(O)", "order(id: O) and not review(O)"),
    (
        "ships(O, express)",
        "approved(O) and order(id: O, customer: C) and customer(id: C, tier: gold)",
    ),
    ("ships(O, freight)", "approved(O) and order(id: O, category: tools, quantity > 15)"),
)
FORMS = {
    "definitions": RECORDS + "\n".join(f"{head} if {body}." for head, body in RULES),
    "productions": RECORDS + "\n".join(f"if {body} then {head}." for head, body in RULES),
}

CLIPS_RULES = """
(defrule gold (customer ?c gold ? ? ?) (order ?o ?c ?a&:(> ?a 500) ? ? ?)
  => (assert (discount ?o gold)))
(defrule silver (customer ?c silver ? ? ?) (order ?o ?c ?a&:(> ?a 800) ? ? ?)
  => (assert (discount ?o silver)))
(defrule bulk (order ?o ? ? ?q&:(>= ?q 18) ? ?) => (assert (discount ?o bulk)))
(defrule senior (customer ?c ? ? ?age&:(>= ?age 65) ?) (order ?o ?c ? ? books ?)
  => (assert (discount ?o senior)))
(defrule risky (customer ?c ? ? ? ?s&:(< ?s 400)) (order ?o ?c ?a&:(> ?a 700) ? ? ?)
  => (assert (flag ?o risky)))
(defrule abroad (customer ?c ? ?home ? ?) (order ?o ?c ?a&:(> ?a 900) ? ? ~?home)
  => (assert (flag ?o abroad)))
(defrule minor (customer ?c ? ? ?age&:(< ?age 21) ?) (order ?o ?c ? ? wine ?)
  => (assert (flag ?o minor)))
(defrule review (flag ?o ?) => (assert (review ?o)))
(defrule active (order ? ?c ?a&:(> ?a 950) ? ? ?) => (assert (active ?c)))
(defrule approved (declare (salience -1)) (order ?o ? ? ? ? ?) (not (review ?o))
  => (assert (approved ?o)))
(defrule express (customer ?c gold ? ? ?) (order ?o ?c ? ? ? ?) (approved ?o)
  => (assert (ships ?o express)))
(defrule freight (order ?o ? ? ?q&:(> ?q 15) tools ?) (approved ?o)
  => (assert (ships ?o freight)))
"""


def generate(customers: int, orders: int, rng: random.Random | None = None) -> tuple[Rows, Rows]:
    rng = rng or random.Random(1)
    pick, between = rng.choice, rng.randint
    tiers = ("gold", "silver", "basic", "basic")
    categories = ("books", "wine", "tools", "toys", "food")
    return (
        [
            (number, pick(tiers), pick(REGIONS), between(16, 80), between(300, 850))
            for number in range(customers)
        ],
        [
            (n, rng.randrange(customers), between(1, 1000), between(1, 20), pick(categories), to)
            for n, to in enumerate(rng.choices(REGIONS, k=orders))
        ],
    )


def decide(program: thusly.Program, customers: Rows, orders: Rows) -> dict[str, Rows]:
    kb = program.start()
    kb.add_all("customer", customers)
    kb.add_all("order", orders)
    kb.run()
    return {name: kb.facts(name) for name in RESULTS}


def decide_in_clips(environment: Any, customers: Rows, orders: Rows) -> dict[str, Rows]:
    environment.reset()
    environment.load_facts(as_text("customer", customers) + as_text("order", orders))
    environment.run()
    return {name: facts_of(environment, name) for name in RESULTS}


def _engine(form: str) -> tuple[Any, Any]:
    if form == "clipspy":
        return decide_in_clips, environment_with(CLIPS_RULES)
    return decide, thusly.parse(FORMS[form])


def _comparable(results: dict[str, Rows]) -> dict[str, Rows]:
    return {
        name: sorted((row[0], *map(str, row[1:])) for row in rows) for name, rows in results.items()
    }


def orders(clock: Clock, form: str, size: int = 100_000) -> dict[str, Rows]:
    """One large job. `form` is one of FORMS, or `clipspy`."""
    facts = generate(size // 10, size)
    work, engine = _engine(form)
    with clock.running():
        results = work(engine, *facts)
    return _comparable(results)


def requests(clock: Clock, form: str, number: int = 2_000) -> list[dict[str, Rows]]:
    """Many small jobs, each from a fresh start."""
    rng = random.Random(1)
    jobs = [generate(4, 16, rng) for _ in range(number)]
    work, engine = _engine(form)
    with clock.running():
        results = [work(engine, *facts) for facts in jobs]
    return [_comparable(each) for each in results]
