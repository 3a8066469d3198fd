"""Attributed variables, `dif`, `freeze` and `when`. The expected values are SWI-Prolog's."""

import pickle

import pytest

import thusly
from tests.prolog.prolog import answers, start

DOMAINS = """
domain(X, Values) :- sort(Values, Set), put_attr(Y, domain, Set), X = Y.
{0}attr_unify_hook(Set, Y) :-
    (   get_attr(Y, domain, Other)
    ->  ord_intersection(Set, Other, Both),
        ( Both = [Only] -> Y = Only ; Both \\== [], put_attr(Y, domain, Both) )
    ;   var(Y) -> put_attr(Y, domain, Set)
    ;   memberchk(Y, Set)
    ).
{0}attribute_goals(X) --> {{ get_attr(X, domain, Set) }}, [domain(X, Set)].
"""


def lines(kb, goal):
    found = kb.ask(goal)
    return [found.line(answer) for answer in found]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("freeze(X, fail), cuts(X)", []),
        ("freeze(X, X \\== a), cuts(X)", ["b"]),
        ("freeze(Y, X = woken), Y = 1, nonvar(X)", ["woken"]),
        ("freeze(Y, member(X, [1, 2])), Y = go", ["1", "2"]),
        ("freeze(Y, member(X, [1, 2])), once(Y = go)", ["1"]),
        ("freeze(Y, member(X, [1, 2])), ( Y = go -> true )", ["1"]),
        ("freeze(Y, member(X, [1, 2])), ( Y = go *-> true ; X = 0 )", ["1", "2"]),
        ("freeze(Y, fail), ( Y = 1 -> X = then ; X = else )", ["else"]),
        ("freeze(Y, fail), \\+ Y = 1, Y \\= 2, X = ok", ["ok"]),
        ("freeze(Y, true), Y \\= 2, X = wrong", []),
        ("freeze(X, X > 1), memberchk(X, [1, 2, 3])", ["2"]),
        ("freeze(X, X mod 2 =:= 0), between(1, 5, X)", ["2", "4"]),
        ("freeze(Y, throw(up)), catch((Y = 1, X = on), up, X = caught)", ["caught"]),
        ("( freeze(Y, fail), fail ; Y = 1, X = free )", ["free"]),
        ("freeze(Y, fail), ( f(Y, a) = f(1, b) ; X = forgotten )", ["forgotten"]),
        ("findall(Y, dif(Y, a), [X]), member(X, [a, b])", ["b"]),
        ("aggregate_all(bag(Y), dif(Y, a), [X]), member(X, [a, b])", ["b"]),
        ("freeze(Y, Y > 1), copy_term(Y, X), member(X, [1, 2])", ["2"]),
        ("dif(Y, a), copy_term_nat(Y, X), X = a", ["a"]),
        ("catch((dif(Y, a), throw(b(Y))), b(X), true), member(X, [a, b])", ["b"]),
        ("dif(Y, a), maplist([Z]>>(Z = a ; Z = b), [Y]), X = Y", ["b"]),
        ("when(ground(A + B), X is A + B), A = 1, B = 2", ["3"]),
        ("when((nonvar(A) ; nonvar(B)), member(X, [1])), A = 1, B = 2", ["1"]),
        ("when(?=(A, B), X = known), A = B", ["known"]),
        ("dif(A, B), ( ?=(A, B) -> X = known ; X = open )", ["open"]),
        ("dif(A, a), term_attvars(f(A, _), Vs), length(Vs, X)", ["1"]),
        ("call_residue_vars((dif(_, a), dif(B, b), B = c), Vs), length(Vs, X)", ["1"]),
        ("put_attr(A, m, 1), ( put_attr(A, m, 2), fail ; get_attr(A, m, X) )", ["1"]),
        ("put_attr(A, m, 1), del_attr(A, m), \\+ attvar(A), A = 1, X = A", ["1"]),
        ("freeze(A, X = 1), format(atom(_), '~@', [A = go])", ["1"]),
    ],
)
def test_constraints_hold_in_compiled_clauses_and_in_questions(body, expected):
    program = f"cuts(a) :- !. cuts(b). run(X) :- {body}."
    assert answers(start(program), "run(X)") == expected
    assert [thusly.show(each["X"]) for each in start(program).ask(body)] == expected


def test_code_that_was_running_before_the_first_delay_wakes_goals_too():
    kb = start("""
        pick(_, first). pick(a, second) :- !. pick(_, third).
        run(R) :- pick(X, R), ( R == first -> freeze(_, true), fail ; true ), nonvar(R), X = _.
        delay(X) :- G =.. [freeze, X, fail], call(G).
        late(R) :- delay(X), ( X = 1, ! , R = wrong ; R = right ).
    """)
    assert answers(kb, "late(R)") == ["right"]
    assert answers(kb, "run(R)") == ["second"]


@pytest.mark.parametrize(
    "program",
    [
        DOMAINS.format("domain:"),
        ":- module(domain, [domain/2]).\n" + DOMAINS.format(""),
        DOMAINS.format(""),
    ],
)
def test_a_program_defines_a_solver(program):
    kb = start(program + "other:attr_unify_hook(_, _) :- fail.")
    assert answers(kb, "domain(X, [a, b]), domain(Y, [b, c]), X = Y") == ["b b"]
    assert answers(kb, "domain(X, [a, b]), member(X, [c, b])") == ["b"]
    assert lines(kb, "domain(X, [b, a])") == ["X = _1, domain(_1,[a,b])"]
    assert answers(kb, "domain(_X, [a]), copy_term(_X, z, Goals)") == ["[domain(z,[a])]"]
    assert not kb.holds("put_attr(X, other, 1), X = 1")


def test_two_modules_keep_their_own_hooks(tmp_path):
    for name, test in (("even", "=:="), ("odd", "=\\=")):
        text = f":- module({name}, []).\nattr_unify_hook(_, N) :- N mod 2 {test} 0."
        (tmp_path / f"{name}.pl").write_text(text)
    kb = thusly.load(tmp_path / "even.pl", tmp_path / "odd.pl").start()
    assert answers(kb, "put_attr(X, odd, -), between(1, 4, X)") == ["1", "3"]
    assert answers(kb, "put_attr(X, even, -), between(1, 4, X)") == ["2", "4"]


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("put_attr(X, m, 1), X = 1", "attribute `m`"),
        ("when(atom(_), true)", "when_condition|when condition"),
        ("when(_, true)", "value|bound|instantiated"),
    ],
)
def test_misuse_is_an_error(goal, message):
    with pytest.raises(thusly.Error, match=message):
        start("").holds(goal)


def test_a_table_keeps_its_answers_constraints():
    kb = start("""
        :- table t/1, waits/1, n/2.
        t(X) :- t(X), dif(X, b).
        t(X) :- dif(X, a).
        waits(X) :- freeze(X, X > 1).
        n(1, 1). n(1, 2).
    """)
    assert not kb.holds("t(X), X = a")
    assert lines(kb, "t(X)") == ["X = _1, dif(_1,a)", "X = _1, dif(_1,a), dif(_1,b)"]
    for _ in range(2):
        assert answers(kb, "waits(X), member(X, [1, 2])") == ["2"]
    assert answers(kb, "dif(X, Y), n(X, Y)") == ["1 2"]


def test_answers_show_what_is_pending():
    kb = start("p(X) :- dif(X, a). p(b).")
    found = kb.ask("p(X)")
    assert found.to_json()["constraints"] == [
        [{"functor": "dif", "args": [{"var": "_1"}, "a"]}],
        [],
    ]
    assert "dif(_1,a)" in found._repr_html_()
    first, second = pickle.loads(pickle.dumps(list(found)))
    assert first == {"X": thusly.Variable("_1")}
    assert found.constraints(first) == [thusly.Term("dif", [first["X"], "a"])]
    assert found.constraints(second) == []
    assert "constraints" not in kb.ask("p(b)").to_json()
    assert lines(kb, "dif(f(X, Y), f(1, 2)), Y = 2") == ["X = _1, Y = 2, dif(_1,1)"]
    assert lines(kb, "dif(f(X, Y), f(1, 2)), Y = 3") == ["X = _1, Y = 3"]
    assert lines(kb, "freeze(X, p(Y)), when(ground(Y), true)") == [
        "X = _1, Y = _2, freeze(_1,p(_2)), when(ground(_2),true)"
    ]


def test_a_trace_shows_constraints_and_woken_goals(capsys):
    start("p(1).").holds("freeze(X, p(X)), trace, X = 1, notrace")
    shown = capsys.readouterr().err
    assert "{freeze(_" in shown.splitlines()[0]
    assert "Call: (2) p(1)" in shown


def test_a_program_keeps_its_own_when_and_frozen():
    kb = start(":- assertz(when(lunch, noon)). frozen(peas, 3).")
    assert answers(kb, "when(lunch, T), frozen(peas, N)") == ["noon 3"]


def test_a_long_stream_of_woken_goals_needs_no_python_stack():
    kb = start("""
        count(L, N) :- freeze(L, ( L = [_|T] -> count(T, M), when(ground(M), N is M + 1) ; N = 0 )).
    """)
    assert answers(kb, "count(_L, N), length(_L, 5000)") == ["5000"]


def test_a_definition_follows_the_facts_that_a_hook_reads():
    program = """
        :- dynamic banned/1.
        n(1). n(2).
        guard:attr_unify_hook(_, N) :- \\+ banned(N).
        passes(N) :- put_attr(X, guard, -), X = N.
        ok(N) if n(N) and passes(N).
    """
    kb = thusly.parse(program).start()
    assert kb.facts("ok") == [(1,), (2,)]
    kb.add("banned", 1)
    assert kb.facts("ok") == [(2,)]
