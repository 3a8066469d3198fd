"""Explanations in plain sentences: `wording`, `reasons` and `to_words`."""

import pickle

import pytest

import thusly

ORDERS = """
record customer(id, tier) key id.
record order(id, customer, total, status) key id.
:- wording(customer(id: C, tier: gold), "{C} has a gold card", "{C} has no gold card").
:- wording(big_spender(C), "{C} has spent 1,000 or more", "{C} has spent under 1,000").
:- wording(valued(C), "{C} is a valued customer").
:- wording(blocked(C), "{C} is blocked", "{C} is in good standing").
:- wording(approve, "order {O} was approved", "order {O} was not approved").

spent(C, Sum) if customer(id: C) and aggregate_all(sum(T), order(customer: C, total: T), Sum).
big_spender(C) if spent(C, Sum) and Sum >= 1000.
valued(C) if customer(id: C, tier: gold).
valued(C) if big_spender(C).
rule approve:
  if   order(id: O, customer: C, status: new, total < 500) and valued(C) and not blocked(C)
  then notify(C, O) ; set order(id: O, status: approved).

customer(ann, silver). customer(bob, silver). customer(cy, gold).
order(1, ann, 400, new). order(2, ann, 900, new). order(3, bob, 100, new). order(4, cy, 10, new).
blocked(cy).
"""


@pytest.fixture(scope="module")
def shop():
    kb = thusly.parse(ORDERS).start()
    kb.run()
    return kb


@pytest.mark.parametrize(
    ("goal", "reasons"),
    [
        ("valued(cy)", ["cy has a gold card"]),
        ("valued(bob)", ["bob has no gold card", "bob has spent under 1,000"]),
        ("notify(ann, 1)", ["ann has spent 1,000 or more", "ann is in good standing"]),
        (
            "order(id: 1, status: approved)",
            ["ann has spent 1,000 or more", "ann is in good standing"],
        ),
        ("notify(cy, 4)", ["cy is blocked"]),
        ("notify(ann, 2)", ["order 2 was not approved"]),
        ("spent(bob, 100)", []),
    ],
)
def test_reasons_are_the_deepest_worded_steps_that_decide(shop, goal, reasons):
    assert sorted(shop.why(goal).reasons()) == sorted(reasons)


@pytest.mark.parametrize("goal", ["valued(bob)", "notify(ann, 1)", "notify(cy, 4)", "valued(zed)"])
def test_words_have_no_file_line_or_variable(shop, goal):
    words = shop.why(goal).to_words()
    assert words == words.lower()
    assert not set("[]<>_✓✗") & set(words)


def test_prolog_clauses_have_words():
    text = """
    :- wording(flies(X), '{X} flies').
    :- wording(penguin(X), '{X} is a penguin', '{X} is no penguin').
    flies(X) :- bird(X, Kg), Kg < 20, \\+ penguin(X).
    bird(tux, 5). bird(tweety, 1). bird(ossie, 90). penguin(tux).
    """
    kb = thusly.parse(text, name="birds.pl").start()
    assert kb.why("flies(tux)").reasons() == ["tux is a penguin"]
    assert kb.why("flies(tweety)").reasons() == ["tweety is no penguin"]
    assert kb.why("flies(ossie)").to_words().splitlines() == [
        "it is not true that ossie flies, because",
        "  - bird(ossie, 90) holds",
        "  - 90 is not less than 20",
    ]
    assert kb.why("flies(tux)").to_words().splitlines()[1:] == [
        "  - tux is a penguin",
        "  - although bird(tux, 5) holds",
        "  - although 5 is less than 20",
    ]


def test_a_pickled_explanation_and_its_steps_keep_their_words(shop):
    proof = pickle.loads(pickle.dumps(shop.why("valued(cy)")))
    assert proof.because[0].reasons() == ["cy has a gold card"]


def test_a_long_proof_has_words():
    text = ':- wording(n(0), "it starts"). n(0). n(M) if n(N) and N < 1500 and M is N + 1.'
    proof = thusly.parse(text).start().why("n(1500)")
    assert proof.reasons() == ["it starts"]
    assert len(proof.to_words().splitlines()) > 1500


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (':- wording(p(Who), "{Woh} pays").', "`{Woh}` is not a variable of `p(Who)`"),
        (":- wording(p(X), 3).", "expected a text in quotes"),
        (':- wording(p/1, "pays").', "needs one goal"),
        ('record r(a). :- wording(r(b: X), "{X}").', "has no field `b`"),
    ],
)
def test_a_bad_wording_is_refused(text, message):
    with pytest.raises(thusly.Error) as caught:
        thusly.parse(text)
    assert message in caught.value.message


@pytest.mark.parametrize("name", ["wording", "askable"])
def test_a_program_keeps_its_own_predicate(name):
    text = f":- dynamic seen/2. {name}(A, B) :- assertz(seen(A, B)). :- {name}(p, 'text')."
    assert thusly.parse(text).start().facts("seen") == [("p", "text")]


@pytest.mark.parametrize(("goal", "hint"), [("mamal(X)", "`mammal`"), ("mammal", "`mammal/1`")])
def test_a_wording_for_a_misspelt_goal_is_warned_of(goal, hint):
    with pytest.warns(thusly.RuleWarning, match=hint):
        thusly.parse(f':- wording({goal}, "a mammal"). mammal(X) if furry(X). furry(rex).')
