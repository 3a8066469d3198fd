"""The editor, and the programs and files in it."""

import re

import pytest
from playwright.sync_api import expect

from tests.conftest import ROOT
from tests.web.gestures import ask, editor, load, new_program, press, save, visit
from tests.web.launch import serving


@pytest.fixture
def page(served_page):
    served_page.goto("#rules")
    return served_page


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def test_enter_and_tab_indent_and_escape_lets_tab_leave(page):
    new_program(page, "a.pl")
    page.keyboard.type("p(X) :-\n")
    expect(page.locator(".checked .place")).to_be_visible()
    keys(page, "Tab")
    page.keyboard.type("q(X),\nr(X).\nq(1).")
    expect(editor(page)).to_have_value("p(X) :-\n    q(X),\n    r(X).\nq(1).")
    keys(page, "Control+a", "Tab", "Shift+Tab", "Shift+Tab", "Control+/")
    expect(editor(page)).to_have_value("% p(X) :-\n%   q(X),\n%   r(X).\n% q(1).")
    keys(page, "Escape", "Tab")
    expect(editor(page)).not_to_be_focused()


def test_each_file_has_its_own_undo_which_outlasts_the_page(page):
    load(page, "a.pl", b"a(1).", ("b.pl", b"b(2)."))
    expect(editor(page)).to_have_value("a(1).")
    editor(page).fill("")
    press(page, "b.pl")
    keys(page, "Control+z")
    expect(editor(page)).to_have_value("b(2).")
    visit(page, "Knight")
    page.reload()
    visit(page, "Your rules")
    editor(page).press("Control+z")
    expect(editor(page)).to_have_value("a(1).")
    editor(page).press("Control+Shift+z")
    expect(editor(page)).to_have_value("")


def test_revert_goes_back_to_what_was_saved_and_can_be_undone(page):
    new_program(page, "homework")
    editor(page).fill("saved(1).")
    with page.expect_download() as download:
        keys(page, "Control+s")
    assert download.value.suggested_filename == "homework.rules"
    editor(page).fill("later(2).")
    press(page, "Revert")
    expect(editor(page)).to_have_value("saved(1).")
    keys(page, "Control+z")
    expect(editor(page)).to_have_value("later(2).")


def test_brackets_completion_find_and_replace(page):
    load(page, "a.pl", b"p(f(')'), % )\n  x).\n", ("b.pl", b"grandparent(a). % grandiose"))
    expect(editor(page)).to_have_value(re.compile("^p"))
    editor(page).focus()
    keys(page, "Control+Home", "ArrowRight")
    for line, bracket in enumerate("()"):
        expect(page.locator(".line").nth(line).locator(".bracket")).to_have_text(bracket)
    keys(page, "Control+End")
    page.keyboard.type("q :- gr")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["grandparent"])
    keys(page, "Tab")
    page.keyboard.type("(a), gr\n")
    expect(editor(page)).to_have_value(re.compile(r"q :- grandparent\(a\), gr\n  $"))

    keys(page, "Control+f")
    page.keyboard.type("gr\n")
    expect(page.get_by_role("search")).to_contain_text("2 of 2")
    page.get_by_label("Replace with").fill("$&")
    press(page, "All")
    expect(editor(page)).to_have_value(re.compile(r"q :- \$&andparent\(a\), \$&\n"))
    press(page, "Undo")
    expect(page.get_by_role("search")).to_contain_text("of 2")


def test_a_program_of_several_files_is_made_renamed_saved_and_loaded(page):
    new_program(page, "facts.pl")
    editor(page).fill("cat(tom).")
    press(page, "Add file")
    page.get_by_label("File name").fill("FACTS.pl")
    press(page, "Add")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.get_by_label("File name").fill("more.pl")
    press(page, "Add")
    editor(page).fill("pet(X) if cat(X).")
    expect(page.locator(".line.error")).to_have_count(1)
    press(page, "Rename")
    page.get_by_label("File name").fill("pets.rules")
    keys(page, "Enter")
    expect(page.locator(".checked")).to_contain_text("No mistakes")
    press(page, "Remove")
    expect(page.locator(".tab")).to_have_text(["facts.pl"])
    press(page, "Put back")

    downloads = []
    page.on("download", lambda download: downloads.append(download))
    with page.expect_download(lambda download: download.suggested_filename == "pets.rules"):
        press(page, "Save")
    files = [(each.suggested_filename, each.path().read_bytes()) for each in downloads]
    assert files == [("facts.pl", b"cat(tom)."), ("pets.rules", b"pet(X) if cat(X).")]
    press(page, "Close")
    load(page, *files[0], files[1])
    expect(page.locator(".tab")).to_have_text(["facts.pl", "pets.rules"])
    ask(page, "pet(X)")
    expect(page.locator(".answer")).to_contain_text("X = tom")


def test_pddl_is_loaded_as_its_translation(page):
    domain, problem = sorted((ROOT / "examples" / "pddl").glob("*.pddl"))[:2]
    load(page, domain.name, domain.read_bytes(), (problem.name, problem.read_bytes()))
    press(page, "Plan")
    expect(page.locator(".results .headline")).to_have_text("A plan")


def test_saved_city_rules_go_back_onto_the_board(page, tmp_path):
    page.goto("#rules/city.rules")
    editor(page).fill(editor(page).input_value().replace("rule north:", "rule up:"))
    saved = save(page, tmp_path).read_bytes()
    press(page, "Revert")
    load(page, "city (1).rules", saved)
    expect(page.locator(".problem")).to_contain_text("The board now runs these rules")
    visit(page, "See the board")
    expect(page.locator("[data-rule=up]:visible")).to_have_count(1)
    load(page, "mine.rules", saved.replace(b"rule up:", b"rule over:"))
    expect(page.locator("[data-rule=over]:visible")).to_have_count(1)
    press(page, "Put back")
    expect(page.locator("[data-rule=up]:visible")).to_have_count(1)


def test_a_file_that_changed_on_disk_is_not_hidden_behind_an_edit(page, tmp_path):
    file = tmp_path / "a.pl"
    file.write_text("a(1).")
    with serving(file) as workbench:
        page.goto(f"{workbench.address}/#rules")
        editor(page).fill("a(2).")
        file.write_text("a(3).")
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator(".problem")).to_contain_text("a.pl has changed on disk")
        expect(editor(page)).to_have_value("a(2).")
        press(page, "Take the new file")
        expect(editor(page)).to_have_value("a(3).")
        file.write_text("a(4).")
        page.reload()
        for text in ("a(4).", "a(3).", "a(2)."):
            expect(editor(page)).to_have_value(text)
            editor(page).press("Control+z")
        expect(page.locator(".problem")).to_have_count(0)
