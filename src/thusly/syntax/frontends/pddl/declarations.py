"""The sections of a domain and a problem, and the names that they declare."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Source, Span
from thusly.syntax.frontends.pddl.forms import Form, read_forms

REQUIREMENTS = (
    ":strips",
    ":typing",
    ":equality",
    ":negative-preconditions",
    ":disjunctive-preconditions",
    ":existential-preconditions",
    ":universal-preconditions",
    ":quantified-preconditions",
    ":conditional-effects",
    ":adl",
    ":action-costs",
    ":derived-predicates",
)
# Files often declare more than they use. Each use of these is refused where it stands.
_HARMLESS_IF_UNUSED = (
    ":fluents",
    ":numeric-fluents",
    ":object-fluents",
    ":preferences",
    ":constraints",
    ":timed-initial-literals",
    ":domain-axioms",
)
_SECTIONS = {
    "domain": [
        ":requirements",
        ":types",
        ":constants",
        ":predicates",
        ":functions",
        ":action",
        ":derived",
    ],
    "problem": [":requirements", ":domain", ":objects", ":init", ":goal", ":metric", ":length"],
}
_UNSUPPORTED_SECTIONS = {
    ":durative-action": ":durative-actions",
    ":constraints": ":constraints",
    ":process": ":time",
    ":event": ":time",
    ":axiom": ":domain-axioms",
}

TypedList = list[tuple[Form, tuple[Form, ...]]]
"""Each item of a typed list with its type: none, one, or those of an `either`."""


def unsupported(requirement: str, span: Span, subject: str = "") -> Error:
    message = f"{subject} needs `{requirement}`, which" if subject else f"`{requirement}`"
    return Error(
        f"{message} is not supported", span, f"Thusly reads these: {' '.join(REQUIREMENTS)}."
    )


def unknown(kind: str, form: Form, known: Collection[str], section: str) -> Error:
    hint = did_you_mean(form.word, known) or f"Declare it under `{section}`."
    return Error(f"unknown {kind} `{form.word}`", form.span, hint)


def typed_list(forms: Sequence[Form]) -> TypedList:
    typed: TypedList = []
    waiting: list[Form] = []
    rest = iter(forms)
    for form in rest:
        if not form.word.startswith("-"):
            waiting.append(form)
            continue
        kind = Form(form.word[1:], (), form.span) if form.word != "-" else next(rest, None)
        if kind is None:
            raise Error("a type must follow `-`", form.span)
        kinds = kind.parts[1:] if kind.head == "either" and kind.parts[1:] else (kind,)
        for each in kinds:
            each.name("a type")
        typed += [(item, kinds) for item in waiting]
        waiting = []
    return typed + [(item, ()) for item in waiting]


class Define:
    """One `(define …)`. Its sections may come in any order."""

    def __init__(self, form: Form) -> None:
        if form.head != "define" or len(form.parts) < 2 or form.parts[1].head not in _SECTIONS:
            raise form.unexpected("`(define (domain NAME) …)` or `(define (problem NAME) …)`")
        self.form = form
        self.kind = form.parts[1].head
        self.name = form.parts[1].operands(1)[0].name(f"the {self.kind}'s name")
        self.sections: dict[str, list[Form]] = defaultdict(list)
        for section in form.parts[2:]:
            self._add(section)

    def _add(self, section: Form) -> None:
        head, known = section.head, _SECTIONS[self.kind]
        if head in _UNSUPPORTED_SECTIONS:
            raise unsupported(_UNSUPPORTED_SECTIONS[head], section.parts[0].span, f"`{head}`")
        if not head.startswith(":"):
            raise section.unexpected(f"a section of the {self.kind}, such as `({known[3]} …)`")
        if head not in known:
            hint = did_you_mean(head, known) or f"Its sections are {' '.join(known)}."
            raise Error(f"a {self.kind} has no section `{head}`", section.parts[0].span, hint)
        if head == ":requirements":
            for requirement in section.parts[1:]:
                if not requirement.word.startswith(":"):
                    raise requirement.unexpected("a requirement, such as `:strips`")
                if requirement.word not in REQUIREMENTS + _HARMLESS_IF_UNUSED:
                    raise unsupported(requirement.word, requirement.span)
        self.sections[head].append(section)

    def entries(self, head: str) -> list[Form]:
        return [entry for section in self.sections[head] for entry in section.parts[1:]]

    def typed(self, head: str) -> TypedList:
        return [each for section in self.sections[head] for each in typed_list(section.parts[1:])]

    def only(self, head: str) -> Form | None:
        """A section that cannot be repeated."""
        if len(self.sections[head]) > 1:
            raise Error(f"`{head}` is given twice", self.sections[head][1].parts[0].span)
        return next(iter(self.sections[head]), None)


def domain_and_problem(sources: Sequence[Source]) -> tuple[Define, Define]:
    found: dict[str, Define] = {}
    for source in sources:
        # Files of 1998 begin with a line for Lisp.
        forms = [form for form in read_forms(source) if form.head != "in-package"]
        if not forms:
            raise Error("this file holds no PDDL domain or problem", Span(source, 0, 0))
        for definition in map(Define, forms):
            if found.setdefault(definition.kind, definition) is not definition:
                span, hint = definition.form.parts[1].span, "Give one domain and one problem."
                raise Error(f"this is a second {definition.kind}", span, hint)
    for kind, other in (("domain", "problem"), ("problem", "domain")):
        if kind not in found:
            hint = "Give both files: thusly plan DOMAIN.pddl PROBLEM.pddl"
            raise Error(f"this {other} has no {kind}", found[other].form.parts[1].span, hint)
    domain, problem = found["domain"], found["problem"]
    if (section := problem.only(":domain")) and (
        named := section.operands(1)[0]
    ).word != domain.name:
        message = f"the problem is for the domain `{named.word}`, not `{domain.name}`"
        raise Error(message, named.span, "Give that domain's file, or mend the name.")
    return domain, problem


class Declarations:
    """Types with their parents, objects with all their types, and each predicate's arity."""

    def __init__(self, domain: Define, problem: Define) -> None:
        self.types: dict[str, list[str]] = {"object": []}
        for item, parents in domain.typed(":types"):
            self.types.setdefault(item.name("a type"), []).extend(each.word for each in parents)
            for parent in parents:
                self.types.setdefault(parent.word, [])
        self.objects: dict[str, set[str]] = {}
        objects = domain.typed(":constants") + problem.typed(":objects")
        for item, kinds in objects:
            types = self._with_parents(self.type_names(kinds))
            self.objects.setdefault(item.name("an object"), set()).update(types)
        self.untyped = {
            item.word: item
            for item, kinds in objects
            if not kinds and self.objects[item.word] == {"object"}
        }
        self.wanted_types: dict[str, list[str]] = {}
        """For an untyped object, the types of the first typed place where a fact puts it."""
        self.predicates = self._arities(domain.entries(":predicates"), "predicate")
        self._signatures = {
            form.head: [kinds for _, kinds in self.parameters(form.parts[1:])]
            for form in domain.entries(":predicates")
        }
        self.derived = {form.operands(2)[0].head for form in domain.sections[":derived"]}
        functions = domain.typed(":functions")
        for function, kinds in functions:
            if any(kind.word != "number" for kind in kinds):
                raise unsupported(":object-fluents", function.span, "a function that is no number")
        self.functions = self._arities(
            [function.as_call() for function, _ in functions], "function"
        )

    def type_names(self, kinds: Sequence[Form]) -> list[str]:
        for kind in kinds:
            if kind.word not in self.types:
                raise unknown("type", kind, self.types, ":types")
        return [kind.word for kind in kinds] or ["object"]

    def parameters(self, forms: Sequence[Form]) -> list[tuple[Form, list[str]]]:
        parameters = []
        for item, kinds in typed_list(forms):
            if not item.word.startswith("?") or item.word == "?":
                raise item.unexpected("a variable, such as `?x`")
            parameters.append((item, self.type_names(kinds)))
        return parameters

    def check_objects(self, fact: Form) -> None:
        """Refuse an object of a type unrelated to its place's, as swapped arguments have."""
        for arg, wanted in zip(fact.parts[1:], self._signatures[fact.head], strict=True):
            kinds = self.objects.get(arg.word)
            if arg.word in self.untyped and "object" not in wanted:
                self.wanted_types.setdefault(arg.word, wanted)
            # Loose files give an object only a supertype, or none, and planners accept them.
            if kinds and kinds.isdisjoint(wanted) and not kinds <= self._with_parents(wanted):
                types = "` or `".join(wanted)
                message = f"`{arg.word}` is not of the type `{types}` that `{fact.head}` needs here"
                raise Error(message, arg.span, "Are the arguments in the declared order?")

    def _with_parents(self, kinds: Sequence[str]) -> set[str]:
        found, waiting = {"object"}, list(kinds)
        while waiting:
            if (kind := waiting.pop()) not in found:
                found.add(kind)
                waiting += self.types[kind]
        return found

    def _arities(self, forms: Sequence[Form], kind: str) -> dict[str, int]:
        arities: dict[str, int] = {}
        for form in forms:
            if not form.items(f"a {kind}"):
                raise form.unexpected(f"a {kind}")
            name, arity = form.parts[0].name(f"a {kind}"), len(self.parameters(form.parts[1:]))
            if arities.setdefault(name, arity) != arity:
                raise Error(f"the {kind} `{name}` is declared twice", form.span)
        return arities
