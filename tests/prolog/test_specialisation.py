"""Direct functions change nothing but speed: not answers, their order, output or errors."""

import re
import sys
import threading
from pathlib import Path

import pytest

import thusly
from tests.prolog.prolog import answers, start
from tests.prolog.test_against_swipl import DRIVER, PLAIN, VARIABLES, Author
from thusly.prolog import specialisation

PROGRAMS = sorted((Path(__file__).parents[2] / "benchmarks/prolog_programs").glob("*.pl"))
HELPERS = """
:- dynamic noted/1.
noted(a).
:- dynamic rule/2.
rule([], none).
rule([X|_], f(X)) :- X \\== b.
rule([b|T], R) :- rule(T, R).
shape(f(a), [1]). shape(f(b, 1), [2]). shape([a], f(0)).
beside(X, Y, [X, Y|_]).
beside(X, Y, [_|T]) :- beside(X, Y, T).
near(X, Y, L) :- beside(X, Y, L) ; beside(Y, X, L).
pair(a, 1). pair(b, 2). pair(b, f(1)).
copy([], []).
copy([H|T], [H|R]) :- copy(T, R).
size([], 0).
size([_|T], N) :- size(T, M), N is M + 1.
halve([], [], []).
halve([H|T], A, B) :- ( H == a -> A = [H|C], halve(T, C, B) ; B = [H|C], halve(T, A, C) ).
sign(X, neg) :- X < 0.
sign(X, pos) :- X >= 0.
drop(X, [X|T], T).
drop(X, [H|T], [H|R]) :- H \\== X, drop(X, T, R).
kind(a, 1). kind(b, X) :- X = 2. kind(f(X), X). kind(f(X, _), X) :- !. kind(0, 3).
kind([], 4). kind([X|_], X). kind(f(_), 5). kind(1, 6).
word(one) --> [a].
word(X) --> [f(X)], !.
word(two(X)) --> [b], word(X).
word(any) --> [_].
join([], L, L).
join([H|T], L, [H|R]) :- join(T, L, R).
twice([], [], []).
twice([H|T], [H, _|A], [K|B]) :- kind(H, K), !, twice(T, A, B).
twice([H|T], A, [H|B]) :- write(skip), twice(T, A, B).
first(f(X, _), X).
below(f(X), f(Y)) :- X < Y.
bump(X, Y) :- Y is X + 1, !.
fill(X, Y) :- var(X), X = a, Y > 0.
both(X, Y) :- first(f(X, Y), Z), nonvar(Z), \\+ Y = Z.
merge([], L, L).
merge([X|A], [], [X|A]).
merge([X|A], [X|B], [X|C]) :- merge(A, B, C).
merge([X|A], [Y|B], [X|C]) :- X < Y, merge(A, [Y|B], C).
merge([X|A], [Y|B], [Y|C]) :- X > Y, merge([X|A], B, C).
rank(X, X, same) :- atomic(X), !.
rank(a, _, 1). rank(f(X), X, 2). rank(f(_, a), b, 3). rank(b, f(_), 4). rank(1.0, _, 5).
rank(g(_), _, 6). rank(0, 0, 7). rank([], _, 8). rank([_|_], [_|_], 9). rank(1, _, 10).
rank(f, _, 11). rank(h(_), _, 12). rank(X, a, X). rank(2, _, 13). rank(f(b), _, 14).
digit(0, X) :- X = a. digit(1, _). digit(2, b). digit(3, c). digit(4, d). digit(5, e).
digit(a, f). digit(b, g). digit([], h). digit(1.0, i).
solve(true) :- !.
solve((A, B)) :- !, solve(A), solve(B).
solve(G) :- clause(G, B), solve(B).
"""


class ModedAuthor(Author):
    """Also passes results along in new variables, writes, errs, and changes the database."""

    def term(self, depth=2):
        if self.chance.random() < 0.25:
            return self.chance.choice("ABCD")
        return super().term(depth)

    def simple(self):
        if self.chance.random() < 0.55:
            return super().simple()
        term, choose = self.term, self.chance.choice
        one, new = choose(VARIABLES), choose("ABCD")
        number = choose((one, "1", "2", "1.0"))
        items = f"[{term(0)}, {term(0)}, {term(0)}]"
        return choose(
            (
                *(f"copy({items}, {new})", f"size({items}, {term(0)})", f"{one} = f({new})"),
                *(f"halve({items}, {new}, {term(0)})", f"drop({term(0)}, {items}, {new})"),
                *(f"kind({term(1)}, {new})", f"pair({term(0)}, {term(0)})", f"{one} = {new}"),
                *(f"write({choose('klmn')})", f"sign({choose((one, '1', '-1'))}, {new})"),
                *(
                    f"functor({term(1)}, {term(0)}, {term(0)})",
                    f"functor({new}, f, {choose('01234')})",
                ),
                *(f"arg({choose((one, '1', '2'))}, f({term()}, b), {term(0)})", "!"),
                *(
                    f"{term(1)} =.. [{term(0)}|{new}]",
                    f"{new} =.. [f|{choose(('[]', '[a]', one))}]",
                ),
                *(f"call(kind({term(1)}), {new})", f"call(=, {term(1)}, {new})"),
                *(f"maplist(kind, [a, {term(0)}], {new})", f"length({items}, {term(0)})"),
                *(f"assertz(noted({choose('abc')}))", f"retract(noted({term(0)}))"),
                f"once(clause(kind({term(1)}, {new}), _))",
                *(f"word({new}, {items}, {term(0)})", f"twice({items}, {new}, _)"),
                *(f"join(_, {new}, {items})", f"solve(join({term(0)}, {new}, {items}))"),
                *(f"first({term(1)}, {term(0)})", f"below({term(1)}, f({number}))"),
                *(f"bump({number}, {term(0)})", f"fill({term(0)}, {number})"),
                *(f"both({term(0)}, {term(0)})", f"rank({term(1)}, {term(1)}, {term(0)})"),
                *(f"merge([0, {number}], [{number}, 2], {term(0)})", f"digit({term(1)}, {new})"),
                f"{term(0)} is min({number} * 3, 7 // ({number} - 1)) mod max({number}, 2)",
                *(f"near(f({term(0)}), {term(1)}, [f(a), {term(1)}, [b], f({one})])",) * 2,
                *(f"select([{term(0)}|{term(0)}], [[a], {term(1)}, [b, 1]], {term(0)})",) * 2,
                *(f"rule({items}, {term(1)})", f"shape({term(1)}, {term(1)})"),
                *(f"rule([b, {term(0)}], {new})", "once(retract((rule(_, _) :- _)))"),
                f"assertz((rule([{choose('ab')}|T], g(R)) :- rule(T, R)))",
                *(f"atom_concat({choose(('a', one))}, b, {new})", f"length({term(1)}, {new}), !"),
                *(f"solve(noted({term(0)}))", f"retract(noted({choose('abc')}))"),
            )
        )

    def program(self):
        """Each goal is the body of a clause, so that it is compiled in its own mode."""
        clauses, _, goals = super().program()
        goals += [f"once({goal})" for goal in goals[::3]]
        asks = [f"ask({at}, Out) :- {goal}, Out = [X, Y, Z, A]." for at, goal in enumerate(goals)]
        return "\n".join([clauses.replace(", ", ",\n "), *asks]), len(goals)


def specialise(monkeypatch, *, room=600, fuel=32, credit=10**9):
    """Run every call directly from the first, with this much stack and fuel."""
    monkeypatch.setattr(specialisation, "_HOT_CALLS", 1)
    monkeypatch.setattr(specialisation, "_STEPS_PER_FUNCTION", 0)
    monkeypatch.setattr(specialisation, "_FIRST_CREDIT", credit)
    monkeypatch.setattr(specialisation, "_MOST_CREDIT", credit)
    monkeypatch.setattr(specialisation.Specialiser, "_room", lambda self: room)
    monkeypatch.setattr("thusly.prolog.stable_code._HOT", 1)
    monkeypatch.setattr("thusly.prolog.resolution._LONGEST_DIRECT_RUN", -1)
    monkeypatch.setattr("thusly.prolog.fuel._MOST_CALLS", fuel)
    monkeypatch.setattr("thusly.prolog.fuel._SECONDS", -1 if fuel < 100 else 60)


def never_specialise(monkeypatch):
    monkeypatch.setattr(specialisation, "_HOT_CALLS", float("inf"))
    monkeypatch.setattr(specialisation, "_LONG_WORK", float("inf"))
    monkeypatch.setattr("thusly.prolog.stable_code._HOT", float("inf"))


def outcome(kb, goal, capsys):
    try:
        ending = answers(kb, goal, timeout=5)
    except thusly.Error as error:
        ending = re.sub(r"_G?\d+", "_", str(error))
    return capsys.readouterr().out, ending


def outcomes(program, count, capsys):
    kb = program.start()
    goal = "ask({}, _Out), \\+ \\+ plain(_Out), fail"
    return [outcome(kb, goal.format(at), capsys) for at in range(count)]


@pytest.mark.parametrize("seeds", [range(n, n + 10) for n in range(0, 30, 10)])
def test_random_programs_do_the_same_with_and_without(seeds, capsys, monkeypatch):
    written = errors = 0
    for seed in seeds:
        clauses, count = ModedAuthor(seed).program()
        program = thusly.parse(HELPERS + clauses + DRIVER + PLAIN, name="test.pl", warn=False)
        never_specialise(monkeypatch)
        expected = outcomes(program, count, capsys)
        tight = 2 - specialisation.SPARE_DEPTH
        for limits in ({"fuel": 10**6}, {"fuel": 3}, {"room": 1}, {"room": tight}, {"credit": 300}):
            specialise(monkeypatch, **limits)
            assert outcomes(program, count, capsys) == expected, f"{seed} {limits}\n{clauses}"
        written += sum(bool(text) for text, _ in expected)
        errors += sum(type(ending) is str for _, ending in expected)
    assert written > 10 and errors


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_the_classic_programs_answer_the_same(path, monkeypatch):
    text = path.read_text().replace("primes(10000)", "primes(300)").replace(", 7, 8], []", "], []")
    text = text.replace("tak(18, 12, 6", "tak(9, 6, 3").replace("10, Power", "4, Power")
    program = thusly.parse(text, name=path.name, warn=False)
    never_specialise(monkeypatch)
    expected = answers(program.start(), "once(work(Result))")
    specialise(monkeypatch, room=5, fuel=50, credit=20_000)
    assert answers(program.start(), "once(work(Result))") == expected != []


DEEP = """
size([], 0).
size([_|T], N) :- size(T, M), N is M + 1.
copy([], []).
copy([H|T], [H|R]) :- copy(T, R).
even(0, yes) :- !.
even(N, R) :- M is N - 1, odd(M, R).
odd(0, no) :- !.
odd(N, R) :- M is N - 1, call(even, M, R).
main(N, R) :- numlist(1, 20000, L), copy(L, C), size(C, S), even(S, E), N = S, R = E.
"""


def test_deep_recursion_goes_on_in_frames_even_in_a_thread_with_a_small_stack(monkeypatch):
    monkeypatch.setattr(specialisation, "_HOT_CALLS", 1)
    monkeypatch.setattr(specialisation, "_STEPS_PER_FUNCTION", 0)
    found, limit = [], sys.getrecursionlimit()
    thread = threading.Thread(target=lambda: found.extend(answers(start(DEEP), "main(N, R)")))
    # Python 3.13 frees nested tuples by a recursion that alone overflows the smaller stack.
    before = threading.stack_size(2 << 20 if sys.version_info >= (3, 13) else 256 << 10)
    try:
        thread.start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert found == ["20000 yes"]
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize("left", [120, 400, 700])
def test_a_caller_may_have_used_most_of_pythons_stack(left, monkeypatch):
    monkeypatch.setattr(specialisation, "_HOT_CALLS", 1)
    monkeypatch.setattr(specialisation, "_STEPS_PER_FUNCTION", 0)
    kb = start(DEEP)

    def descend():
        if specialisation._is_shallower_than(sys.getrecursionlimit() - left):
            return descend()
        return answers(kb, "main(N, R)")

    assert descend() == ["20000 yes"]


FIB = """
fib(N, F) :- N < 2, !, F = N.
fib(N, F) :- A is N - 1, B is N - 2, fib(A, G), fib(B, H), F is G + H.
main(N, F) :- fib(N, G), F = G.
"""


@pytest.fixture
def compiled(monkeypatch):
    """The modes that have been compiled."""
    compiled = []
    original = specialisation.compile_direct
    monkeypatch.setattr(
        specialisation, "compile_direct", lambda *args: compiled.append(args[0]) or original(*args)
    )
    return compiled


def test_a_determinate_program_runs_directly_by_default(compiled):
    kb = start(FIB)
    assert answers(kb, "main(8, F)") == ["21"] and not compiled
    assert answers(kb, "main(22, F)") == ["17711"]
    assert [(mode.key, mode.outputs) for mode in compiled][:1] == [(("fib", 2), (1,))]


def test_a_large_program_that_runs_briefly_compiles_few_functions(compiled):
    chain = "".join(f"p{n}(X, Y) :- q(X, Z), p{n + 1}(Z, Y).\n" for n in range(200))
    kb = start(chain + "p200(X, X). q(X, Y) :- Y is X + 1. main(Y) :- p0(0, X), Y = X.")
    assert answers(kb, "forall(between(1, 150, _), main(_)), main(Y)") == ["200"]
    assert 0 < len(compiled) < 60


@pytest.mark.parametrize("change", ["assertz(step(c, d))", "retract((step(b, _) :- _))"])
def test_a_hot_dynamic_predicate_keeps_the_logical_update_view(change):
    kb = start("""
        :- dynamic step/2.
        step(a, X) :- X = b.
        step(b, X) :- X = c.
        count(Goal, N) :- findall(x, Goal, All), length(All, N).""")
    assert kb.holds("forall(between(1, 500, _), (step(a, _), clause(step(a, _), _)))")
    both = "count(step(_, _), Called), count(clause(step(_, _), _), Read)"
    goal = f"count((step(_X, _), (_X == a -> {change} ; true)), During), {both}"
    assert answers(kb, goal) == ["2 3 3" if "assert" in change else "2 1 1"]


def test_a_dynamic_predicate_that_runs_as_if_static_sees_its_own_changes(monkeypatch, compiled):
    specialise(monkeypatch)
    kb = start("""
        :- dynamic walk/2.
        walk([], end).
        walk([turn|T], R) :- asserta((walk(_, turned) :- !)), walk(T, R).
        walk([step|T], R) :- walk(T, R).
        go(Steps, R) :- walk(Steps, End), R = End.""")
    assert answers(kb, "forall(between(1, 20, _), go([step, step], end))") != []
    assert ("walk", 2) in [mode.key for mode in compiled]
    assert answers(kb, "go([step, turn, step], R)") == ["turned"]


def test_a_table_sees_a_change_to_a_predicate_that_ran_as_if_static(monkeypatch):
    specialise(monkeypatch)
    kb = start(":- dynamic part/1. part(f(a)). :- table whole/1. whole(X) :- part(f(X)).")
    assert kb.holds("forall(between(1, 20, _), part(f(_)))")
    assert answers(kb, "whole(X)") == ["a"]
    assert answers(kb, "assertz(part(f(b))), findall(_X, whole(_X), _L), msort(_L, M)") == ["[a,b]"]


def test_a_clause_in_line_is_replaced_even_in_a_caller_that_is_running(monkeypatch):
    specialise(monkeypatch)
    kb = start("""
        colour(X) :- X = red.
        main(A-B) :- colour(A), swap, colour(B).
        swap :- ( nb_current(swap, _) -> abolish(colour/1), assertz(colour(blue)) ; true ).
        top(R) :- main(S), R = S.""")
    assert answers(kb, "colour(_), top(R)") == ["red-red"]
    assert answers(kb, "nb_setval(swap, yes), top(R)") == ["red-blue"]


def test_a_spread_argument_reaches_a_predicate_that_is_redefined():
    kb = start("in(X, [X|_]). in(X, [_|T]) :- in(X, T). value(K, V) :- in(K-V, [a-1, b-2]).")
    assert answers(kb, "value(b, V)") == ["2"]
    assert answers(kb, "abolish(in/2), assertz(in(K-K, _)), value(b, V), !, K = k")[0] == "k b"


def test_arithmetic_is_compiled_again_just_once_when_it_meets_a_float(compiled):
    kb = start(FIB)
    assert answers(kb, "main(22, F)") == ["17711"]
    before = len(compiled)
    assert answers(kb, "main(22.0, F), main(22, G)") == ["17711.0 17711"]
    assert before < len(compiled) <= before + 4


def test_compiled_comparisons_order_terms_as_sorting_does():
    kb = start("""
        rising([_]).
        rising([A|Later]) :- below(Later, A), compare(O, A, A), O == (=), rising(Later).
        below([], _).
        below([B|Bs], A) :- A @< B, \\+ B @=< A, compare(O, B, A), O == (>), below(Bs, A).""")
    assert kb.holds("_Z = 3, msort([b, f(_X), _Y, _Z, 1, _X, 2, 1.0, a, f(_Y)], _S), rising(_S)")
    assert not kb.holds("sort(0, @>=, [_X, _Y], _S), rising(_S)")


def test_a_clause_of_a_hundred_goals_is_compiled():
    goals = ", ".join(f"X{n + 1} is X{n} + 1" for n in range(100))
    program = thusly.parse(f"far(X0, X100) :- {goals}.", name="far.pl")
    assert "def predicate" in program.code()
    assert answers(program.start(), "far(0, X)") == ["100"]


def test_direct_callers_see_facts_that_are_told_later(monkeypatch):
    specialise(monkeypatch)
    kb = start("colour(red). all(L) :- findall(C, colour(C), L). top(L) :- all(M), L = M.")
    assert answers(kb, "top(L)") == ["[red]"]
    kb.add("colour", "blue")
    assert answers(kb, "top(L)") == ["[red,blue]"]


def test_a_last_solution_leaves_no_choice(monkeypatch, capsys):
    specialise(monkeypatch)
    kb = start("""
        two(X) :- X = 1 ; X = 2.
        pick(Y) :- two(X), Y = X.
        top :- setup_call_cleanup(true, (pick(Y), write(Y)), write(done)), write(;), fail.""")
    assert not kb.holds("top")
    assert capsys.readouterr().out == "1;2done;"


def test_budgets_hold_once_a_predicate_runs_directly():
    kb = start(FIB)
    assert kb.holds("main(22, _)")
    with pytest.raises(thusly.LimitError, match=r"timeout .*`fib/2`"):
        kb.holds("main(90, _)", timeout=0.05)
    with pytest.raises(thusly.LimitError, match=r"3,000 steps, in .*`fib/2`"):
        kb.holds("main(90, _)", max_steps=3000)


def test_a_timeout_stops_loops_over_clauses_that_call_nothing(monkeypatch):
    specialise(monkeypatch, fuel=10**6)
    monkeypatch.setattr("thusly.prolog.fuel._SECONDS", 0.01)
    digits = "".join(f"digit({n}, _). " for n in range(10))
    kb = start(f"{digits} all :- {'digit(_, a), ' * 14}fail. top :- all, true, nl.")
    with pytest.raises(thusly.LimitError, match="timeout"):
        kb.holds("forall(between(1, 3, _), top)", timeout=0.1)


def test_an_error_has_the_place_of_its_call_at_the_end_of_a_branch(monkeypatch):
    text = """p(X) :- ( X = 1 -> atom(a),
        catch(atom_length(_, _), other, true) ; true ), write(a), write(b).
        top :- p(_), nl."""
    for choose in (never_specialise, specialise):
        choose(monkeypatch)
        with pytest.raises(thusly.Error, match=r":2:9:"):
            start(text).holds("top")


def test_an_error_has_the_place_of_an_earlier_call_that_is_tried_again(monkeypatch):
    text = """two(1). two(_) :- catch(atom_length(_, _), other, true).
        p :- two(X),
        catch(X = 2, _, true), nl.
        top :- p, nl."""
    for choose in (never_specialise, specialise):
        choose(monkeypatch)
        with pytest.raises(thusly.Error, match=r":2:14:"):
            start(text).holds("top")


def test_a_list_is_built_in_a_loop_however_long(monkeypatch):
    specialise(monkeypatch, room=20, fuel=10**6)
    monkeypatch.setattr(specialisation.Specialiser, "resume", lambda *_: pytest.fail("in frames"))
    kb = start("""
        down(0, []) :- !.
        down(N, [N|T]) :- M is N - 1, down(M, T).
        main(R) :- down(5000, L), L = [A, B|_], length(L, N), R = A/B/N.
        top(R) :- main(S), R = S.""")
    assert answers(kb, "top(R)") == ["5000/4999/5000"]


def test_a_name_inside_an_argument_selects_a_clause_and_leaves_no_choice(capsys):
    kb = start("sign(1) --> [plus]. sign(-1) --> [minus]. sign(0) --> [zero].")
    assert kb.holds("setup_call_cleanup(true, sign(S, [minus], _), write(done)), write(S)")
    assert capsys.readouterr().out == "done-1"
    assert answers(kb, "sign(S, [W], [])") == ["1 plus", "-1 minus", "0 zero"]


def test_a_redefinition_reaches_direct_callers(monkeypatch):
    specialise(monkeypatch)
    kb = start("""
        colour(X) :- X = red.
        look(X) :- colour(Y), X = Y.
        main(A, B) :- look(X), abolish(colour/1), assertz(colour(blue)), look(Y), A = X, B = Y.
        top(R) :- main(A, B), R = A-B.""")
    assert answers(kb, "top(R)") == ["red-blue"]


def test_a_goal_that_is_delayed_later_still_wakes(monkeypatch, capsys):
    specialise(monkeypatch)
    kb = start("""
        set(X) :- X = 1, write(set).
        main :- set(_), freeze(Y, write(woken)), set(Y), nl.
        top :- main, main.""")
    assert kb.holds("top")
    assert capsys.readouterr().out == "setwokenset\n" * 2
