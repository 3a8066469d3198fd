from itertools import combinations, product
from pathlib import Path
from random import Random

import pytest

import thusly
from thusly.prolog import builtin_names

EXAMPLES = Path(__file__).parents[2] / "examples" / "pddl"
COURIER = (EXAMPLES / "courier.pddl").read_text(encoding="utf-8")
MORNING = (EXAMPLES / "morning.pddl").read_text(encoding="utf-8")


@pytest.fixture
def load(tmp_path):
    def load_texts(domain, problem):
        paths = tmp_path / "domain.pddl", tmp_path / "problem.pddl"
        for path, text in zip(paths, (domain, problem), strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return thusly.load(*paths)

    return load_texts


@pytest.fixture
def solve(load):
    """The steps of a task given as its sections. Both directions must agree on the cost."""

    def steps(domain, problem):
        texts = f"(define (domain d) {domain})", f"(define (problem p) (:domain d) {problem})"
        kb = load(*texts).start()
        forward, backward = kb.plan(), kb.plan(direction="backward")
        assert (forward.status, forward.cost) == (backward.status, backward.cost)
        found = [" ".join([step.functor, *step.args]) for step in forward.steps]
        return found if forward.status == "found" else forward.status

    return steps


GO = "(:action go :parameters (?x) :precondition (at home) :effect (and (at ?x) (not (at home))))"


@pytest.mark.parametrize(
    "order", ["(:constants home) (:predicates (at ?x))", "(:predicates (at ?x)) (:constants home)"]
)
def test_constants_count_before_or_after_predicates_and_with_no_requirements(solve, order):
    assert solve(order + GO, "(:objects work) (:init (at home)) (:goal (at work))") == ["go work"]


@pytest.mark.parametrize("parts", [":parameters () :precondition ()", ":precondition (and)", ""])
def test_an_action_may_have_no_parameters_and_no_precondition(solve, parts):
    domain = f"(:predicates (lit)) (:action light {parts} :effect (lit))"
    assert solve(domain, "(:init) (:goal (lit))") == ["light"]


@pytest.mark.parametrize(
    ("kind", "movable"),
    [("vehicle", "van bike"), ("truck", "van"), ("(either truck crate)", "van box")],
)
def test_a_parameter_takes_the_objects_of_its_types_and_their_subtypes(solve, kind, movable):
    domain = f"""(:types lorry - truck truck cycle - vehicle crate) (:predicates (moved ?x))
                 (:action move :parameters (?x - {kind}) :effect (moved ?x))"""
    for name in ("van", "bike", "box"):
        problem = f"(:objects van - lorry bike - cycle box - crate) (:goal (moved {name}))"
        assert solve(domain, problem) == ([f"move {name}"] if name in movable else "impossible")


def test_facts_that_no_action_touches_may_be_in_the_start_and_the_goal(solve):
    domain = f"(:constants home) (:predicates (at ?x) (sunny) (red ?x)) {GO}"
    start = "(:objects work) (:init (at home) (sunny) (red work))"
    assert solve(domain, f"{start} (:goal (and (at work) (sunny)))") == ["go work"]
    assert solve(domain, f"{start} (:goal (and (at work) (red home)))") == "impossible"


@pytest.mark.parametrize(
    ("condition", "length"),
    [
        ("(= ?x a)", 1),
        ("(and (on ?x) (not (= ?x a)))", 2),
        ("(or (on b) (and (on b) (on c)))", 2),
        ("(imply (on a) (on b))", 2),
        ("(not (on a))", 2),
        ("(not (or (on a) (not (on c))))", 3),
        ("(forall (?y) (on ?y))", 3),
        ("(exists (?x ?y) (and (on ?x) (on ?y) (not (= ?x ?y))))", 2),
        ("(not (exists (?y) (on ?y)))", 2),
        ("(pair)", 3),
        ("(not (not (on a)))", 1),
    ],
)
def test_each_kind_of_condition(solve, condition, length):
    domain = f"""(:requirements :adl :derived-predicates) (:constants a b c)
        (:predicates (on ?x) (done) (pair)) (:derived (pair) (and (on b) (on c)))
        (:action up :parameters (?x) :effect (on ?x))
        (:action down :parameters (?x) :effect (not (on ?x)))
        (:action finish :parameters (?x) :precondition {condition} :effect (done))"""
    assert len(solve(domain, "(:init (on a)) (:goal (done))")) == length


def test_conditional_effects_all_see_the_facts_as_they_were(solve):
    domain = """(:predicates (on ?x)) (:action flip :effect (forall (?x)
                (and (when (on ?x) (not (on ?x))) (when (not (on ?x)) (on ?x)))))"""
    start = "(:objects a b) (:init (on a))"
    assert solve(domain, f"{start} (:goal (and (on b) (not (on a))))") == ["flip"]
    assert solve(domain, f"{start} (:goal (and (on b) (on a)))") == "impossible"


def test_costs_count_only_under_the_metric(load):
    assert load(COURIER, MORNING).start().plan().cost == 18
    plan = load(COURIER, MORNING.replace("(:metric minimize (total-cost))", "")).start().plan()
    assert plan.cost == len(plan.steps) == 7


@pytest.mark.parametrize(
    "saved",
    [
        str.upper,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ?", "?").replace(" - ", " -"),
    ],
)
def test_files_read_the_same_however_they_are_saved(load, saved):
    assert load(saved(COURIER), saved(MORNING)).text == load(COURIER, MORNING).text


def test_the_problem_may_come_first(load):
    assert load(MORNING, COURIER).start().plan().cost == 18


def test_the_translation_is_a_rule_file_that_runs_without_warnings(load):
    program = thusly.parse(load(COURIER, MORNING).text)
    assert (program.warnings, program.start().plan().cost) == ((), 18)


@pytest.mark.parametrize("arity", [0, 1, 2, 3])
def test_names_of_the_rule_language_and_of_prolog_are_ordinary_names(solve, arity):
    words = {"if", "then", "rule", "record", "set", "halt", "key", "cost", "mod", "table", "goal"}
    words |= {"1st", "it's", "a.b", "%", "\\", "é", ","}
    words |= {name for name, count in builtin_names() if count == arity and name.islower()}
    words -= {"and", "or", "not", "forall", "exists", "when", "imply", "increase"}
    names = sorted(words)
    facts = [f"({name} {f'{name} ' * arity})" for name in names]
    declared = " ".join(f"({name} {' '.join(['?a', '?b', '?c'][:arity])})" for name in names)
    actions = " ".join(
        f"(:action {name} :parameters (?x - {name}) :precondition (and {before} (= ?x {name}))"
        f" :effect (and {after} (not {before})))"
        for name, before, after in zip(names, facts, facts[1:], strict=False)
    )
    constants = " ".join(f"{name} - {name}" for name in names)
    domain = f"(:types {' '.join(names)}) (:constants {constants}) (:predicates {declared})"
    steps = solve(domain + actions, f"(:init {facts[0]}) (:goal {facts[-1]})")
    assert steps == [f"{name} {name}" for name in names[:-1]]


@pytest.mark.parametrize(
    ("old", "new", "file", "line", "words"),
    [
        ("(road ?from ?to))", "(road ?from ?to)", "domain", 12, "never closed"),
        ("(carried ?x - parcel))", "(carried ?x - parcel)", "domain", 6, "never closed"),
        (
            "(:types place parcel)",
            "(:types place parcel))",
            "domain",
            26,
            "closed already on line 4",
        ),
        ("(total-cost)))\n", "(total-cost))\n", "problem", 4, "never closed"),
        ("(here ?to)", "(hear ?to)", "domain", 13, "unknown predicate `hear`"),
        ("(here ?to)", "(here ?too)", "domain", 13, "Did you mean `?to`?"),
        ("(here ?to)", "(here ?to ?from)", "domain", 13, "`here` takes 1 argument, not 2"),
        ("cake - parcel", "cake - parcels", "problem", 6, "unknown type `parcels`"),
        ("(at cake school)", "(at cakes school)", "problem", 13, "unknown object `cakes`"),
        ("(minutes ?from ?to))))", "(mins ?from ?to))))", "domain", 16, "unknown function"),
        (":typing", ":durative-actions", "domain", 3, "`:durative-actions` is not supported"),
        ("(:action load", "(:durative-action load", "domain", 18, "`:durative-actions`"),
        ("(not (carried ?x)))\n", "(< (total-cost) 9))\n", "domain", 20, "`:numeric-fluents`"),
        ("minimize", "maximize", "problem", 14, "not supported"),
        ("bakery) 4", "bakery) -4", "problem", 8, "zero or more"),
        (":precondition (carried", ":precond (carried", "domain", 25, "`:precondition`?"),
        ("(:action unload", "(:action load", "domain", 23, "declared twice"),
        ("(:domain courier)", "(:domain post)", "problem", 5, "for the domain `post`"),
        ("(:goal", "(:goals", "problem", 13, "Did you mean `:goal`?"),
        ("(here depot) (at flour", "(" * 200 + ")" * 200 + "(at flour", "problem", 7, "limit"),
    ],
)
def test_a_mistake_gives_its_file_line_and_cause(load, old, new, file, line, words):
    texts = {"domain": COURIER, "problem": MORNING}
    assert old in texts[file]
    texts[file] = texts[file].replace(old, new)
    with pytest.raises(thusly.Error) as caught:
        load(**texts)
    assert (Path(caught.value.file).stem, caught.value.line) == (file, line)
    assert words in str(caught.value)


def test_a_domain_alone_asks_for_its_problem():
    with pytest.raises(thusly.Error, match="this domain has no problem"):
        thusly.load(EXAMPLES / "courier.pddl")


TYPED = """(:types car - vehicle place) (:predicates (at ?v - car ?p - place))
    (:action stay :parameters (?v ?p) :precondition (at ?v ?p) :effect (at ?v ?p))"""


def test_swapped_arguments_are_refused_by_type(solve):
    with pytest.raises(thusly.Error, match="`home` is not of the type `car` that `at` needs"):
        solve(TYPED, "(:objects c - car home - place) (:init (at home c)) (:goal (at c home))")


def test_an_object_with_only_a_supertype_or_none_is_accepted(solve):
    assert solve(TYPED, "(:objects c - vehicle home) (:init (at c home)) (:goal (at c home))") == []


@pytest.mark.filterwarnings("error")
def test_removing_and_adding_one_fact_is_no_mistake(solve):
    action = "(:action send :precondition (free) :effect (and (not (free)) (free) (sent)))"
    task = "(:init (free)) (:goal (and (sent) (free)))"
    assert solve(f"(:predicates (free) (sent)) {action}", task) == ["send"]


@pytest.mark.parametrize(
    ("place", "objects", "words"),
    [
        ("?x", "a b", "no object is of the type `block`"),
        ("?x - block", "a b", "needs it to be of the type `block`"),
        ("?x - block", "b - block a", "needs it to be of the type `block`"),
    ],
)
def test_an_object_that_lacks_its_type_is_pointed_out(load, place, objects, words):
    domain = f"""(define (domain d) (:types block) (:predicates (held {place}))
                 (:action take :parameters (?x - block) :effect (held ?x)))"""
    with pytest.warns(thusly.RuleWarning, match=words):
        program = load(domain, f"(define (problem p) (:objects {objects}) (:goal (held a)))")
    assert program.warnings[0].file.endswith("problem.pddl")


def test_pddl_is_known_by_its_text_whatever_the_file_is_called(tmp_path):
    (domain := tmp_path / "d.txt").write_text(f"; A comment.\n{COURIER.upper()}")
    (problem := tmp_path / "p").write_text(MORNING)
    assert thusly.load(domain, problem).start().plan().status == "found"


def test_an_error_in_the_translation_points_into_the_pddl_file(load):
    domain = """(define (domain d) (:predicates (p) (q))
    (:derived (p) (not (q)))
    (:derived (q) (not (p))))"""
    with pytest.raises(thusly.Error) as caught:
        load(domain, "(define (problem p) (:domain d) (:init) (:goal (p)))")
    assert caught.value.file.endswith("domain.pddl")
    assert caught.value.problems[0].text.strip().startswith("(:derived")


@pytest.mark.parametrize(
    "body",
    [
        "(forall (?y) (imply (e ?x ?y) (safe ?y)))",
        "(not (exists (?y) (and (e ?x ?y) (not (safe ?y)))))",
        "(forall (?y - node) (imply (not (safe ?y)) (not (e ?x ?y))))",
        "(forall (?y ?z) (or (not (= ?y ?z)) (not (e ?x ?y)) (safe ?z)))",
        "(and (calm ?x) (forall (?y - nothing) (safe ?y)))",
    ],
)
@pytest.mark.filterwarnings("error")
def test_forall_in_a_recursive_derived_predicate_means_that_no_cycle_is_in_reach(load, body):
    domain = f"""(define (domain d) (:types node nothing)
        (:predicates (e ?x ?y) (safe ?x) (calm ?x)) (:derived (safe ?x) {body})
        (:derived (calm ?x) (forall (?y) (not (and (e ?x ?y) (not (safe ?y))))))
        (:action cut :parameters (?x ?y) :precondition (e ?x ?y) :effect (not (e ?x ?y))))"""
    for seed in range(4):
        edges = set(Random(seed).sample(list(product("abcd", repeat=2)), 6))

        def safe(edges):
            found = set()
            for _ in "abcd":
                found = {x for x in "abcd" if all(y in found for tail, y in edges if tail == x)}
            return found

        facts = " ".join(f"(e {x} {y})" for x, y in sorted(edges))
        problem = f"(define (problem p) (:objects a b c d - node) (:init {facts}) (:goal (safe a)))"
        kb = load(domain, problem).start()
        assert {row[0] for row in kb.facts("safe")} == safe(edges)
        cuts = (cut for count in range(7) for cut in combinations(edges, count))
        assert kb.plan().cost == next(len(cut) for cut in cuts if "a" in safe(edges - {*cut}))
        assert "a" in safe(edges - {tuple(step.args) for step in kb.plan(strategy="greedy").steps})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (":typing", ":typing :fluents"),
        (":typing", ":typing :numeric-fluents :preferences :constraints"),
        ("(total-cost)", "total-cost"),
    ],
)
def test_unused_requirements_and_a_bare_total_cost_change_nothing(load, old, new):
    assert old in COURIER
    changed = load(COURIER.replace(old, new), MORNING.replace(old, new))
    assert changed.text == load(COURIER, MORNING).text


FUELLED = """(define (domain d) (:requirements :fluents) (:predicates (there))
    (:functions (fuel) (fare) (total-cost))
    (:action go :precondition (and {}) :effect (and (there) (increase total-cost fare) {})))"""
TRIP = """(define (problem p) (:init (= (fuel) -3) (= fare 4)) (:goal (there))
    (:metric minimize total-cost))"""


def test_a_function_needs_no_brackets_and_an_unused_one_may_be_negative(load):
    assert load(FUELLED.format("", ""), TRIP).start().plan().cost == 4


@pytest.mark.parametrize(
    "parts",
    [
        ("(> (fuel) 0)", ""),
        ("(= (fuel) 0)", ""),
        ("(not (= fuel 0))", ""),
        ("", "(decrease (fuel) 1)"),
        ("", "(increase fuel 1)"),
        ("", "(assign (fare) 1)"),
    ],
)
def test_numeric_fluents_in_use_are_refused_by_name(load, parts):
    with pytest.raises(thusly.Error, match="needs `:numeric-fluents`, which is not") as caught:
        load(FUELLED.format(*parts), TRIP)
    assert caught.value.line == 3
