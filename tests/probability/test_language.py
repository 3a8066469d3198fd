"""What a model may say, and the faults that other engines have shipped."""

import math
import pickle
from decimal import Decimal

import pytest

import thusly


def start(text, name="model.pl"):
    return thusly.parse(text, name=name, warn=False).start()


def odds(text, *goals, **options):
    return dict(start(text).odds(*goals, **options))


def near(expected):
    return pytest.approx(expected, rel=1e-9, abs=0)


def test_parentheses_do_not_hide_a_contradiction():
    assert odds(r"0.3::a. 0.6::c. q :- ((\+ c, c), a).", "q") == {"q": 0}


def test_two_annotated_disjunctions_do_not_share_their_choices():
    text = "0.5::a; 0.5::b. 0.5::c; 0.5::d. 0.5::e(X); 0.5::f(X) :- member(X, [1, 2])."
    assert set(odds(text, "a, c", "a, d", "e(1), f(2)", "b, e(1)").values()) == {0.25}


def test_a_chance_may_be_a_variable_or_an_expression():
    text = """friend(a, b, 0.7). friend(b, c, 0.2).
              P::influences(X, Y) :- friend(X, Y, P).
              P/2::half(X); 1-P::rest(X) :- friend(X, _, P)."""
    assert odds(text, "influences(X, Y)", "half(a)", "rest(b)") == near(
        {"influences(a,b)": 0.7, "influences(b,c)": 0.2, "half(a)": 0.35, "rest(b)": 0.8}
    )


def test_small_chances_are_not_rounded_away():
    text = r"0.001::a. 1.0e-30::b. 1.0e-30::c. either :- b ; c. neither :- \+ either."
    assert odds(text, "a", "either", r"\+ neither", "b, c") == near(
        {"a": 0.001, "either": 2e-30, r"\+neither": 2e-30, "b,c": 1e-60}
    )


@pytest.mark.parametrize("samples", [None, 4000])
def test_thousands_of_observations_do_not_underflow(samples):
    # The first half favours one coin by 9¹⁰⁰⁰, and the second takes all but one toss of it back.
    text = r"""0.5::bent.
               0.9::heads(N) :- bent.
               0.1::heads(N) :- \+ bent.
               evidence(heads(N), true) :- between(1, 1000, N).
               evidence(heads(N), false) :- between(1001, 1999, N)."""
    found = odds(text, "bent", samples=samples, seed=1)["bent"]
    assert found == pytest.approx(0.9, abs=0.02 if samples else 1e-9)


def test_a_long_disjunction_stays_narrow():
    text = "0.001::fault(N) :- between(1, 3000, N). broken :- fault(_). evidence(broken)."
    assert odds(text, "fault(7)") == near({"fault(7)": 0.001 / (1 - 0.999**3000)})


def test_a_markov_chain_with_many_states_equals_the_forward_algorithm():
    states, steps = range(7), 12
    move = [[(1 + (a + 2 * b) % 7) / 28 for b in states] for a in states]
    text = "at(0, 0). evidence(seen(T)) :- between(1, 12, T). P::seen(T) :- at(T, S), P is (S+1)/8."
    belief = [1, 0, 0, 0, 0, 0, 0]
    for a in states:
        heads = "; ".join(f"{move[a][b]}::at(T, {b})" for b in states)
        text += f"\n{heads} :- T > 0, U is T - 1, at(U, {a})."
    for _ in range(steps):
        belief = [sum(belief[a] * move[a][b] for a in states) * (b + 1) / 8 for b in states]
    expected = {f"at(12,{s})": belief[s] / sum(belief) for s in states}
    assert odds(text, "at(12, S)") == near(expected)


def test_atoms_in_a_cycle_do_not_hold_each_other_up():
    assert odds("0.1::spark. a :- b. b :- a. a :- spark.", "a", "b") == {"a": 0.1, "b": 0.1}


def test_a_cycle_whose_rules_join_its_own_atoms_equals_its_linear_form():
    edges = "0.5::edge(X, Y) :- between(1, 4, X), between(1, 4, Y), X \\= Y."
    linear = "path(X, Y) :- edge(X, Y). path(X, Y) :- edge(X, Z), path(Z, Y)."
    doubled = linear.replace("edge(X, Z)", "path(X, Z)")
    assert odds(f"{edges} {doubled}", "path(1, 4)") == near(odds(f"{edges} {linear}", "path(1, 4)"))


def test_queries_that_are_too_wide_together_are_counted_apart():
    text = """0.5::on(N) :- between(1, 26, N). 0.5::power.
              pair(A, B) :- between(1, 26, A), between(A, 26, B), A < B,
                            (on(A), power ; on(B), power)."""
    found = odds(text, "pair(A, B)")
    assert len(found) == 325
    assert set(found.values()) == {0.375}


@pytest.mark.parametrize(
    ("text", "goal", "expected"),
    [
        ("d(X) :- select_uniform(d, [a, b, b, c], X, _).", "d(X)", [0.25, 0.5, 0.25]),
        ("d(I, X) :- select_uniform(I, [a, b], X, _).", "d(1, a), d(2, a)", [0.25]),
        ("d(I, X) :- select_uniform(I, [a, b], X, _).", "d(1, a), d(1, b)", [0]),
        ("d(R) :- select_uniform(d, [a, b], _, R).", "d(R)", [0.5, 0.5]),
        ("d(X) :- select_weighted(d, [1, 3], [a, b], X, _).", "d(X)", [0.25, 0.75]),
        ("d(X) :- select_weighted(d, [(1, a), (3, b)], X, _).", "d(X)", [0.25, 0.75]),
        ("", "select_uniform(d, [a, b], a, _), select_weighted(d, [1, 1], [a, b], a, _)", [0.25]),
        ("0.3::call. ignore(bob). q(X) :- ignore(X), call.", "q(bob)", [0.3]),
        ("p(1). p(2). 0.5::q :- p(_).", "q", [0.75]),
        ("d(X) :- select_uniform(d, [], X, _).", "d(a)", [0]),
        ("0.3::a. q(X) :- (a -> X = 1 ; X = 2).", "q(X)", [0.3, 0.7]),
        ("0.5::p(1). 0.5::p(2). q :- (p(_) -> true).", "q", [0.75]),
        ("0.5::p(1). 0.5::p(2). q :- forall(member(X, [1, 2]), p(X)).", "q", [0.25]),
        ("0.3::a. both(G, H) :- G, call(H).", r"both(a, \+ fail)", [0.3]),
        ("0.3::a. m(X, Y, X) :- X > Y, !. m(_, Y, Y). q(M) :- a, m(2, 1, M).", "q(M)", [0.3]),
        ("0.3::a. q(1) :- !, a. q(_).", "q(1)", [0.3]),
        ("0.3::a. f(1). f(1). q(N) :- findall(X, f(X), L), length(L, N), a.", "q(2)", [0.3]),
        ("p(1). 0.3::p(1). 0.3::p(2).", "p(X)", [1, 0.3]),
        ("p(_, 1). 0.3::p(a, 1).", "p(X, Y)", [1, 1]),
        ("0.3::p(1).", r"\+ p(_)", [0.7]),
        ("0.5::p(1). 0.5::p(2).", "aggregate_all(count, p(_), N)", [0.25, 0.5, 0.25]),
        ("0.5::p(1). 0.2::p(2).", "aggregate_all(sum(X), p(X), N)", [0.4, 0.4, 0.1, 0.1]),
        ("0.5::p(1). 0.2::p(2).", "aggregate_all(max(X), p(X), N)", [0.4, 0.2]),
        ("0.5::p(1). 0.2::p(2).", "aggregate_all(min(X), p(X), N)", [0.5, 0.1]),
        ("0.5::p(1, a). 0.5::p(2, a).", "aggregate_all(set(Y), p(_, Y), [a])", [0.75]),
        ("0.5::p(1, a). 0.5::p(2, a).", "aggregate_all(bag(Y), p(_, Y), [a])", [0.5]),
    ],
)
def test_goals_over_chances(text, goal, expected):
    assert list(odds(text, goal).values()) == near(expected)


def test_a_count_of_many_chances_is_binomial():
    text = "0.5::p(X) :- between(1, 30, X). heads(N) :- aggregate_all(count, p(_), N)."
    assert odds(text, "heads(N)") == near(
        {f"heads({n})": math.comb(30, n) / 2**30 for n in range(31)}
    )


def test_definitions_and_records_may_depend_on_chances():
    kb = start(
        """record order(id: int, total: decimal, risk: float) key id.
           record owed(total: decimal, by: text) key by.
           P::unpaid(O) :- order(id: O, risk: P).
           owed(T, all) if aggregate_all(sum(A), order(id: O, total: A) and unpaid(O), T).
           safe(O) if not unpaid(O) and order(id: O).""",
        "model.rules",
    )
    kb.add_all("order", [(1, Decimal("2.5"), 0.5), (2, Decimal("2.5"), 0.2)])
    assert list(kb.odds("owed(total: T)").values()) == near([0.4, 0.5, 0.1])
    assert dict(kb.odds("safe(O)")) == near({"safe(1)": 0.5, "safe(2)": 0.8})
    assert list(kb.odds("not safe(O) and order(id: O) and O > 1").values()) == near([0.2])


def test_told_facts_evidence_and_clauses_count_and_can_be_taken_back():
    kb = start(":- dynamic wet/0. 0.2::rain. 0.5::hose. wet :- rain. query(rain).")
    kb.tell("evidence(wet, true)")
    assert kb.odds() == {"rain": 1}
    assert kb.holds("assertz((wet :- hose))")
    assert dict(kb.odds()) == near({"rain": 1 / 3})
    kb.remove("evidence", "wet", "true")
    assert kb.odds() == {"rain": 0.2}
    kb.add("evidence", "rain", False)
    assert kb.odds() == {"rain": 0}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5::b.\n1.5::q.", "`1.5` is not between 0 and 1"),
        ("0.5::b.\n-0.1::q.", "not between 0 and 1"),
        ("w(7).\nP::q :- w(P).", "`7` is not between 0 and 1"),
        ("0.5::b.\n0.7::q; 0.4::r.", "sum to 1.1"),
        ("w(0.6).\nP::q; P::r :- w(P).", "sum to 1.2"),
        ("0.5::b.\nhigh::q.", "`high` is not a number"),
        ("0.5::q.\n0.5::(a, b).", "a chance cannot be given to this"),
        ("0.5::b.\nP::q.", "unbound variable"),
        ("q :- p(_).\n0.5::p(X).", "`X` is not bound"),
        ("0.5::a.\nq :- a, \\+ q.", "`q` depends on its own negation"),
        ("0.5::a.\nq :- a, !.", "a cut after a chance"),
        ("0.5::q.\nq :- !.", "a cut in `q/0`"),
        ("0.5::a.\nq :- a, assertz(b).", "`assertz/1` after a chance"),
        ("0.5::a.\nq :- catch(a, _, true).", "`catch/3` over a chance"),
        ("q :- predsort(p, [1, 2], _).\n0.5::p(<, 1, 2).", "such as `predsort`"),
        ("q :- once(p(X)), X > 1.\n0.5::p(1).", "`once` that binds variables"),
        ("0.5::a.\nq :- a, aggregate_all(count, q, 0).", "recursion through an aggregate"),
        ("0.5::q.\nevidence(q, maybe).", "`true` or `false`, not `maybe`"),
        ("0.5::q.\nevidence(qq).", "nothing defines `qq/0`"),
        ("0.5::q.\nevidence(q) :- q.", "evidence cannot itself depend on a chance"),
        ("0.5::a.\nq :- select_weighted(d, [1], [a, b], _, _).", "a weight for each value"),
    ],
)
def test_a_mistake_is_an_error_at_its_line(text, message):
    with pytest.raises(thusly.Error) as caught:
        odds(text, "q")
    assert message in caught.value.message
    assert (caught.value.file, caught.value.line) == ("model.pl", 2)


def test_a_misspelt_relation_in_a_definition_is_not_a_silent_zero():
    with pytest.raises(thusly.Error, match="Did you mean `rain/0`"):
        start("0.5::rain. wet if rainn.", "model.rules").odds("wet")


def test_impossible_evidence_names_only_the_observations_that_clash():
    text = r"""0.5::p(N) :- between(1, 500, N).
               differ(A, B) :- p(A), \+ p(B) ; \+ p(A), p(B).
               evidence(differ(N, M)) :- between(1, 499, N), M is N + 1.
               evidence(differ(200, 202))."""
    with pytest.raises(thusly.Error) as caught:
        odds(text, "p(1)")
    clash = ("differ(200,201)", "differ(201,202)", "differ(200,202)")
    assert caught.value.observations == clash
    assert all(each in caught.value.message for each in clash)
    assert pickle.loads(pickle.dumps(caught.value)).observations == clash


def test_endless_grounding_ends_at_the_budget_and_names_the_rule():
    with pytest.raises(thusly.LimitError, match=r"steps, in `p/1`\n"):
        odds("0.5::p(X) :- Y is X + 1, p(Y).", "p(0)", max_steps=5000)


def test_a_deep_model_does_not_use_pythons_stack():
    text = "ok(0). 0.999::ok(N) :- N > 0, M is N - 1, ok(M)."
    assert odds(text, "ok(3000)") == near({"ok(3000)": 0.999**3000})
