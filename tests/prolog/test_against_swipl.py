"""Random programs give SWI-Prolog's answers in its order, whether compiled or interpreted."""

import random
import subprocess

import pytest

from tests.prolog.prolog import answers, start

VARIABLES = ("X", "Y", "Z", "W")
CONSTANTS = ("a", "b", "[]", "0", "1", "2", "1.0")
TYPE_TESTS = ("var", "nonvar", "atom", "integer", "number", "atomic", "compound")
COMPARISONS = ("<", ">", "=<", ">=", "=:=", "=\\=")

# Neither system checks for cycles. SWI-Prolog is told to report them, and those cases are skipped.
DRIVER = r"""
show(Goal) :-
    catch((Goal, \+ \+ plain(Goal), write(' '), fail ; true), Ball, told(Ball)), nl.
told(error(Formal, _)) :- !, functor(Formal, Name, _), write(Name).
told(_) :- write(thrown).
walk([], _).
walk([H|T], X) :- ( H = X ; H \== a, walk(T, X) ).
down(N, N).
down(N, M) :- integer(N), N > 0, K is N - 1, down(K, M).
"""
PLAIN = "plain(Goal) :- copy_term(Goal, Copy, _), numbervars(Copy, 0, _), print(Copy)."


class Author:
    """Writes predicates that each call only earlier ones, so that every goal ends."""

    def __init__(self, seed, waits=None):
        self.waits, self.delays = waits, 8 if waits else 0
        self.chance = random.Random(seed)
        self.prefix = f"p{seed}_"
        self.known = []

    def term(self, depth=2):
        roll = self.chance.random()
        if roll < 0.5:
            return self.chance.choice((*VARIABLES, "_"))
        if roll < 0.85 or not depth:
            return self.chance.choice(CONSTANTS)
        shape = self.chance.choice(("f({})", "f({}, {})", "[{}|{}]", "[{}, {}]"))
        return shape.format(self.term(depth - 1), self.term(depth - 1))

    def expression(self, depth=2):
        if not depth or self.chance.random() < 0.5:
            return self.chance.choice(("N", "N", "0", "1", "2", "-3"))
        shape = self.chance.choice(("({} + {})", "({} - {})", "({} * {})", "({} // 2)", "abs({})"))
        return shape.format(self.expression(depth - 1), self.expression(depth - 1))

    def call(self, name, arity):
        return f"{name}({', '.join(self.term() for _ in range(arity))})" if arity else name

    def simple(self):
        choose, term = self.chance.choice, self.term
        if self.known and self.chance.random() < 0.45:
            return self.call(*choose(self.known))
        number = choose(VARIABLES)
        sums = (f"{term(0)} is {{}}", f"{{}} {choose(COMPARISONS)} {{}}")
        arithmetic = choose(sums).format(self.expression(), self.expression()).replace("N", number)
        return choose(
            (
                *("!", "!", "true", "fail", f"{term()} = {term()}", f"{term(0)} = {term()}"),
                *(f"{term()} \\= {term()}", f"{term(0)} == {term()}", f"{term(0)} \\== {term()}"),
                f"{choose(TYPE_TESTS)}({term(0)})",
                f"(number({number}), {arithmetic})",
                f"(member({number}, [0, 1, 2]), {arithmetic})",
                f"member({term()}, [{term()}, {term()}, {term()}])",
                f"walk([{term()}, {term()}], {term()})",
                f"down(2, {term(0)})",
                f"dif({term(1)}, {term(1)})" if self.uses_dif else "true",
                *(self.delayed() for _ in range(self.delays)),
                "throw(ball)" if self.chance.random() < 0.2 else "true",
            )
        )

    def delayed(self):
        """A goal that waits, and that writes, fails, chooses or throws when it is woken."""
        choose, variable = self.chance.choice, lambda: self.chance.choice(VARIABLES)
        woken = choose(
            (
                *(f"write({choose('klmn')})", "fail", f"{variable()} = {self.term(1)}"),
                f"member({variable()}, [{self.term(0)}, {self.term(0)}])",
                f"{choose(TYPE_TESTS)}({variable()})",
                self.call(*choose(self.known)) if self.known else "throw(ball)",
            )
        )
        if self.waits == "freeze":
            return f"freeze({variable()}, {woken})"
        tests = [f"nonvar({variable()})", f"ground({self.term(1)})", f"?=({variable()}, a)"]
        condition = choose(("{}", "{}", "({}, {})", "({} ; {})"))
        return f"when({condition.format(choose(tests), choose(tests))}, {woken})"

    def goal(self, depth):
        if not depth or self.chance.random() < 0.6:
            return self.simple()
        shapes = [
            *("({} ; {})", "({} ; {})", "({} -> {} ; {})", "({} -> {} ; {})", "({} -> {})"),
            *("({} *-> {} ; {})", "\\+ ({})", "call(({}))", "once(({}))", "ignore(({}))"),
            *("forall(({}), ({}))", "catch(({}), ball, ({}))"),
        ]
        shapes.append(f"findall({self.term(1)}, ({{}}), {self.chance.choice(VARIABLES)})")
        shape = self.chance.choice(shapes)
        return shape.format(*(self.body(depth - 1) for _ in range(shape.count("{}"))))

    def body(self, depth):
        return ", ".join(self.goal(depth) for _ in range(self.chance.choice((1, 1, 2, 2, 3))))

    def program(self):
        """The clauses, the predicates' indicators, and goals to ask."""
        self.uses_dif = self.chance.random() < (0.5 if self.waits else 0.25)
        clauses, goals = [], []
        for number in range(4):
            key = f"{self.prefix}{number}", self.chance.choice((0, 1, 2, 2, 3))
            for _ in range(self.chance.randint(1, 4)):
                is_fact = self.chance.random() < (0.7 if number == 0 else 0.2)
                clauses.append(self.call(*key) + ("." if is_fact else f" :- {self.body(2)}."))
            self.known.append(key)
            general = f"{key[0]}({', '.join(VARIABLES[: key[1]])})" if key[1] else key[0]
            goals += [general, self.call(*key), self.call(*key)]
        return "\n".join(clauses), [f"{name}/{arity}" for name, arity in self.known], goals


def expected_lines(swipl, folder, programs):
    """What SWI-Prolog writes for each goal."""
    text = [":- style_check(-singleton), style_check(-no_effect).", DRIVER]
    text.append(":- set_prolog_flag(optimise_unify, false), set_prolog_flag(occurs_check, error).")
    text.append(PLAIN)
    for clauses, _, goals in programs:
        text += [clauses, *(f":- show({goal})." for goal in goals)]
    (folder / "all.pl").write_text("\n".join(text))
    command = [swipl, "-q", "-t", "halt", str(folder / "all.pl")]
    done = subprocess.run(command, capture_output=True, text=True, input="", timeout=60)
    return iter(done.stdout.splitlines())


def check(seeds, swipl, folder, capsys, monkeypatch, waits=None):
    programs = [Author(seed, waits).program() for seed in seeds]
    lines = expected_lines(swipl, folder, programs)
    solved = 0
    for clauses, indicators, goals in programs:
        expected = [next(lines) for _ in goals]
        dynamic = f":- dynamic {', '.join(indicators)}.\n"
        # Whole predicates compiled, clauses interpreted, and clauses compiled one by one.
        for declaration, hot in (("", 50), (dynamic, 10**9), (dynamic, 1)):
            monkeypatch.setattr("thusly.prolog.indexed_calls._HOT", hot)
            kb = start(declaration + clauses + DRIVER + PLAIN)
            for goal, line in zip(goals, expected, strict=True):
                if "occurs_check" not in line:
                    answers(kb, f"show({goal})")
                    assert capsys.readouterr().out == line + "\n", (
                        f"{declaration}{clauses}\n?- {goal}"
                    )
                    solved += bool(line)
    return solved


def test_random_programs_answer_as_in_swipl(swipl, tmp_path, capsys, monkeypatch):
    assert check(range(60), swipl, tmp_path, capsys, monkeypatch) > 600


@pytest.mark.parametrize("waits", ["freeze", "when"])
def test_random_programs_with_delayed_goals_answer_as_in_swipl(
    waits, swipl, tmp_path, capsys, monkeypatch
):
    assert check(range(30), swipl, tmp_path, capsys, monkeypatch, waits) > 300
