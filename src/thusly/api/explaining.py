"""A knowledge base's questions to the explainer: proofs of answers, and resolution trees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from thusly.api.arguments import text_of
from thusly.api.engines import Engines
from thusly.api.queries import BackwardQuestion, Bindings, given_values
from thusly.api.rows import ground_cell
from thusly.core.budget import Budget
from thusly.core.cells import freeze
from thusly.core.errors import Error
from thusly.core.terms import Variable, variables
from thusly.results.question import reply_to
from thusly.syntax import Query

if TYPE_CHECKING:
    from thusly.explain import Explainer
    from thusly.explain.explainer import ChosenAnswer
    from thusly.prolog import Machine
    from thusly.results.proof import Explanation
    from thusly.results.resolution_tree import ResolutionTree

# A tree goes on past the first answer, where a goal that `ask` settles at once may never end.
_STEPS_FOR_A_TREE = 5_000_000


def explainer_of(engines: Engines) -> Explainer:
    """Explaining derives what definitions give. If they act through Prolog, a copy does that."""
    if engines.code.definitions_have_effects:
        from thusly.explain.sandbox import silence

        engines = engines.fork()
        silence(engines.machine())
    return engines.explainer()


def in_words(engines: Engines, explanation: Explanation) -> Explanation:
    """The explanation with the program's wordings, and with what the user replied to askables."""
    from thusly.results.proof import with_vocabulary

    vocabulary = engines.code.rules.vocabulary
    if not vocabulary.askables:
        return with_vocabulary(explanation, vocabulary)
    return with_vocabulary(explanation, vocabulary, partial(_reply_note, engines))


def _reply_note(engines: Engines, step: Explanation) -> str | None:
    from thusly.results.proof_words import UNASKED, UNKNOWN, claim_of

    goal, holds = claim_of(step)
    if holds or step.kind not in ("missing", "absent"):
        return None
    if (found := engines.code.rules.vocabulary.question_about(goal)) is None:
        return None
    reply = reply_to(engines.store, *found)
    if reply == "told":
        return None
    return {None: UNASKED, "unknown": UNKNOWN, "no": "answered no"}[reply]


def why(
    engines: Engines,
    query: Query,
    given: Bindings,
    budget: Budget,
    answer: int | None,
    seed: int | None,
) -> Explanation:
    choose = None
    if answer is not None:
        question = BackwardQuestion(engines, query, given)
        choose = partial(_choose, question, positive("answer", answer), budget)
    return explainer_of(engines).why(query, given, budget, choose, seed)


def _choose(
    question: BackwardQuestion, number: int, budget: Budget, machine: Machine
) -> ChosenAnswer:
    from thusly.explain.explainer import ChosenAnswer

    count = 0
    for count, _ in enumerate(islice(question.answers(machine, budget), number), 1):
        if count == number:
            terms = question.terms.items()
            values = {name: freeze(term) for name, term in terms if not variables(term)}
            return ChosenAnswer(question.solutions, values)
    if number > 1:
        message = f"there is no answer {number:,}, as the goal has {count or 'none'}"
        raise Error(message, question.query.span)
    return ChosenAnswer(1, {})


def resolution_tree(
    engines: Engines,
    query: Query,
    given: Bindings,
    limit: int | None,
    most_nodes: int,
    seed: int | None,
    max_steps: int | None,
    timeout: float | None,
) -> ResolutionTree:
    from thusly.explain.prolog import tree
    from thusly.explain.sandbox import Sandbox

    question = BackwardQuestion(engines, query, given)
    # The copy goes on from the original's random numbers, so the next `ask` draws the same ones.
    engines.machine().seed_random(None)
    machine = Sandbox(lambda: engines.store, engines.machine).machine()
    machine.seed_random(seed)
    if max_steps is None and timeout is None:
        max_steps = _STEPS_FOR_A_TREE
    return tree.resolution_tree(
        machine,
        question.pattern,
        question.terms,
        [each.name for each in query.variables],
        " ".join(query.span.text.split()),
        Budget(max_steps, timeout),
        None if limit is None else positive("limit", limit),
        positive("max_nodes", most_nodes),
    )


def positive(name: str, number: object) -> int:
    if type(number) is not int or number < 1:
        raise Error(f"`{name}` is a whole number from 1 up, not {number!r:.40}")
    return number


def by_chance(
    engines: Engines,
    goal: str | int,
    evidence: str | Sequence[str],
    values: dict[str, Any],
    budget: Budget,
) -> Explanation | None:
    """The likeliest proof, if the goal rests on chances."""
    query = engines.query(str(goal) if type(goal) is int else text_of(goal))
    # A selection is a chance too. Its name is enough here, to load the odds engine only then.
    selects = any(name.startswith("select_") for name, _ in engines.code.needed_by(query))
    if not (engines.code.rules.chances or selects):
        if evidence:
            hint = "Add what is known as a fact."
            raise Error("evidence needs a program with chances, and this has none", hint=hint)
        return None
    from thusly.api.probability_model import explain_by_chance

    return explain_by_chance(engines, query, evidence, values, budget)


def goal_and_values(
    engines: Engines, read: Callable[[object], Query], goal: str | int, values: dict[str, Any]
) -> tuple[Query, Bindings]:
    """A goal to explain. If it names a production, the values are for that rule's variables."""
    from thusly.explain import named_production

    query = read(str(goal) if type(goal) is int else goal)
    if named_production(engines.code.rules, query) is None:
        return query, given_values(engines.code.rules, [query], values)
    return query, {Variable(name): ground_cell(value) for name, value in values.items()}
