"""No tab, reload, click or upgrade loses what the user made."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.web.gestures import (
    choose,
    editor,
    hold,
    load,
    press,
    second_tab,
    set_number,
    square,
    tell,
    visit,
)


@pytest.fixture
def page(served_page):
    return served_page


def barriers(page):
    return page.locator(".board:visible .barrier")


def test_looking_in_one_tab_never_overwrites_work_in_another(page):
    page.goto("#city")
    other = second_tab(page, "#city")
    for name in ("Knight", "Wumpus", "City"):
        visit(other, name)
    press(page, "Open all")
    press(other, "Step")
    visit(page, "Knight")
    set_number(page, "Size", 5)
    visit(other, "Knight")
    press(other, "Step")
    visit(page, "Wumpus")
    tell(page, 2, 1, "breeze")
    expect(square(page, 3, 1)).to_contain_text("56%")
    visit(other, "Wumpus")
    choose(other, "Ask why")
    square(other, 4, 4).click()
    expect(other.locator(".report")).to_contain_text("Square (4,4)")

    last = second_tab(page, "#wumpus")
    page.close()
    other.close()
    expect(square(last, 2, 1)).to_contain_text("breeze")
    visit(last, "Knight")
    expect(last.get_by_label("Size")).to_have_value("5")
    visit(last, "City")
    expect(last.locator(".headline:visible")).to_contain_text("Route")
    expect(barriers(last)).to_have_count(0)


def test_open_all_sample_and_load_can_be_undone(page):
    page.goto("#city")
    page.locator('[data-mode=forward] [data-dblock="(0 A n)"]').click()
    press(page, "Open all")
    press(page, "Sample")
    load(page, "city.cfg", b"(1 A n)")
    expect(barriers(page)).to_have_count(1)
    page.reload()
    for count in (13, 0, 14):
        press(page, "Undo")
        expect(barriers(page)).to_have_count(count)
    press(page, "Redo")
    expect(barriers(page)).to_have_count(0)


def test_quick_clicks_outlast_a_reload_and_a_refusal_outlasts_them(page):
    page.goto("#wumpus")
    set_number(page, "Width", 20)
    expect(square(page, 20, 1)).to_have_class("square unsafe")
    hold(page, "wumpus/square")
    tell(page, 10, 2, "stench")
    tell(page, 15, 2, "stench")
    tell(page, 5, 3)
    tell(page, 7, 3)
    page.reload()
    expect(page.locator(".outline.waiting")).to_have_count(4)
    hold(page)
    expect(page.locator(".report")).to_contain_text("Square (7,3)")
    expect(page.locator("footer")).to_contain_text("4 squares visited")
    page.reload()
    expect(page.locator(".refusal .headline")).to_have_text("Refused: stench at (15,2)")
    press(page, "Dismiss")
    expect(page.locator(".refusal, .clash")).to_have_count(0)


def test_the_knights_size_and_squares_stay_as_typed(page):
    page.goto("#knight")
    set_number(page, "Size", 4)
    choose(page, "Tour")
    expect(page.locator(".headline")).to_contain_text("No tour of the 4x4 board")
    choose(page, "Path")
    page.locator("[data-square='16']").click()
    choose(page, "Start")
    page.locator("[data-square='12']").click()
    set_number(page, "Size", 3)
    expect(page.locator(".headline")).to_contain_text("from square 1 to square 9")
    expect(page.locator(".problem").first).to_contain_text("Square 12 is off this board")
    set_number(page, "Size", 4)
    expect(page.locator(".headline")).to_contain_text("from square 12 to square 16")


def test_a_cave_says_what_it_drops_and_reads_a_size_below_a_comment(page):
    page.goto("#wumpus")
    load(page, "cave.txt", b"# Week 3\n\n# --size 6x3 --glitter same\n1 1\n6 3\n")
    expect(page.locator(".board .square")).to_have_count(18)
    set_number(page, "Width", 5)
    expect(page.locator(".problem")).to_contain_text("leaves out 1 visited square")
    press(page, "Undo")
    expect(square(page, 6, 3)).to_have_class("square visited")


def test_undo_says_when_older_changes_were_given_up(page):
    page.goto("#wumpus")
    hold(page, "wumpus/verdicts", "wumpus/risks")
    # As if another tab had loaded five files that each fill the largest cave.
    page.evaluate(
        """async () => {
          const work = (await import("./js/wumpus/changes.js")).caveWork(50);
          const squares = Array.from({ length: 2500 }, (_, at) => [at % 50, Math.floor(at / 50)]);
          for (const sensed of ["", "breeze", "", "breeze", ""]) {
            const percepts = squares.map(([x, y]) => [x + 1, y + 1, sensed]);
            work.set({ width: 50, height: 50, percepts });
          }
        }"""
    )
    page.reload()
    expect(page.locator("footer")).to_contain_text("2,500 squares")
    undo = page.get_by_role("button", name="Undo")
    while undo.is_enabled():
        undo.click()
    expect(page.locator(".problem")).to_contain_text("the oldest changes were given up")


def test_a_full_storage_is_reported_and_the_text_stays(page):
    page.goto("#rules")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    editor(page).fill("kept(1).")
    expect(page.locator("#notices")).to_contain_text("could not keep your work")
    visit(page, "Knight")
    visit(page, "Your rules")
    expect(editor(page)).to_have_value("kept(1).")


def test_work_that_version_1_left_opens_whole_and_only_once(page):
    """The file is the storage of a browser in which the first release was used."""
    stored = json.loads(Path(__file__).with_name("storage_1.json").read_text(encoding="utf-8"))
    page.goto("#rules")
    expect(editor(page)).to_be_visible()
    page.evaluate(
        "old => { sessionStorage.clear(); localStorage.clear(); Object.assign(localStorage, old) }",
        stored,
    )
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    expect(editor(page)).to_have_value("cat(zoë).\ndog(rex).")
    expect(page.get_by_label("Goal")).to_have_value("dog(X)")
    press(page, "Revert")
    page.reload()
    expect(editor(page)).to_have_value("cat(zoë).")
    for title, text in {"new.rules": "fresh(1).", "starter.rules": "mine(1)."}.items():
        page.get_by_label("Program").select_option(label=title)
        expect(editor(page)).to_have_value(text)

    visit(page, "City")
    expect(page.locator(".headline:visible")).to_contain_text("from (1 B) to (3 C)")
    expect(page.get_by_label("Backward")).to_be_checked()
    expect(barriers(page)).to_have_count(1)
    expect(page.locator("[data-rule=up]:visible")).to_have_count(1)
    visit(page, "Knight")
    expect(page.locator(".headline")).to_contain_text("from square 1 to square 20")
    visit(page, "Wumpus")
    expect(square(page, 3, 1)).to_contain_text("deadly")
    for visited in ("2 squares", "1 square"):
        press(page, "Undo")
        expect(page.locator("footer")).to_contain_text(visited)
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
