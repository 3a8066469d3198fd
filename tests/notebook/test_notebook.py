from xml.etree import ElementTree

import nbformat
import pytest
from nbclient import NotebookClient

from tests.conftest import ROOT
from thusly.notebook.cell import split

FURTHER_CELLS = {
    "mistake": "%%thusly\na(1).\nb(X) if a(X.\n?- b(X).",
    "unknown": "%%thusly\na(1).\n\n?- a(X), missing(X).",
    "endless": "%%thusly --prolog --timeout 0.1\nloop :- loop.\n?- loop.",
    "option": "%%thusly --wyh\n?- true.",
    "markup": "%%thusly\nname('<img src=x>').\n?- name('<img src=x>'), name(X).",
    "first": "%%thusly pets\ncat(tom).",
    "added": "%%thusly --add --run\nrule feed: if cat(C) then feed(C) ; fed(C).\n?- fed(Who)",
    "python": "print(pets.facts('fed'))",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Each cell's outputs, from one real kernel that runs the example and then further cells."""
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    for name, text in FURTHER_CELLS.items():
        notebook.cells.append(nbformat.v4.new_code_cell(text, id=name))
    folder = tmp_path_factory.mktemp("notebook")
    NotebookClient(notebook, timeout=300, allow_errors=True).execute(cwd=str(folder))
    return {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}


def forms(outputs, kind="text/plain"):
    return [each.data[kind] for each in outputs if kind in each.get("data", ())]


def test_the_example_runs_without_an_error_or_a_warning(outputs):
    example = [
        each for cell, shown in outputs.items() if cell not in FURTHER_CELLS for each in shown
    ]
    assert [each for each in example if "data" not in each] == []
    assert forms(outputs["cell-2"]) == [
        "?- ancestor(ann, Who).",
        "Who = bob\nWho = cal\nWho = dee",
        "?- ancestor(cal, ann).",
        "no",
    ]
    assert "parent(bob, dee)" in forms(outputs["cell-4"])[1]
    assert all(name in forms(outputs["cell-6"], "text/html")[0] for name in ("ann", "bob", "dee"))
    assert "0.4615" in forms(outputs["cell-11"])[1]  # 0.3 / (1 - 0.7 * 0.5)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("cell-8", "X = 2"),
        ("cell-9", "school"),
        ("cell-13", "Route from (1 B) to (8 H)"),
        ("cell-14", "24 moves"),
        ("cell-15", "deadly"),
    ],
)
def test_trees_routes_journeys_and_caves_are_pictures(outputs, cell, words):
    [picture] = forms(outputs[cell], "image/svg+xml")
    assert words in " ".join(ElementTree.fromstring(picture).itertext())


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("mistake", "cell.rules:3:"),
        ("unknown", "cell:4:"),
        ("endless", "timeout of 0.1 s"),
        ("option", "unrecognized arguments: --wyh"),
    ],
)
def test_a_mistake_fails_the_cell_with_a_message_and_no_traceback(outputs, cell, words):
    [error] = [each for each in outputs[cell] if each.output_type == "error"]
    assert words in error.traceback[0]
    assert ".py" not in "".join(error.traceback)


def test_markup_stays_text(outputs):
    shown = forms(outputs["markup"], "text/html")
    assert len(shown) == 2
    assert all("&lt;img" in each and "<img" not in each for each in shown)


def test_a_cell_adds_to_the_rules_of_an_earlier_one(outputs):
    assert forms(outputs["added"])[-1] == "Who = tom"
    assert outputs["python"][0].text == "[('tom',)]\n"


@pytest.mark.parametrize(
    ("text", "rules", "goals"),
    [
        ("a. ?- a. b.", "a. b.", [("a.", 1)]),
        ("?- a\n?- b\nc.", "c.", [("a", 1), ("b", 2)]),
        (
            "?- a,\nb\n  ; c.\n\n?- X =.. [f, 0'., '. '].",
            "",
            [("a,\nb\n  ; c.", 1), ("X =.. [f, 0'., '. '].", 5)],
        ),
        ("% ?- a.\n/*\n?- b.\n*/ p('?- c.').", "% ?- a. /* ?- b. */ p('?- c.').", []),
        ("?- X = 1.5 % why\n", "% why", [("X = 1.5", 1)]),
    ],
)
def test_goals_are_told_from_rules(text, rules, goals):
    cell = split(text)
    assert (" ".join(cell.rules.split()), cell.goals) == (rules, goals)
    assert len(cell.rules) == len(text)
