"""What must be in sight on a laptop's screen, which is the tests' 1280×720."""

import pytest
from playwright.sync_api import expect

from tests.web.gestures import choose, edit_world, editor, press, set_number, square


@pytest.fixture
def page(served_page):
    return served_page


def expect_in_sight(page, *selectors):
    for selector in selectors:
        expect(page.locator(f"{selector}:visible").first).to_be_visible()
        for each in page.locator(f"{selector}:visible").all():
            expect(each).to_be_in_viewport(ratio=0.98)
    assert page.locator("html").evaluate("root => root.scrollHeight") == 720


@pytest.mark.parametrize("chaining", ["Forward", "Side by side"])
def test_stepping_through_the_city_needs_no_scrolling(page, chaining):
    page.goto("#city")
    choose(page, chaining)
    expect(page.locator(".counts:visible").last).to_contain_text("13 in the plan")
    for _ in range(3):
        press(page, "Step")
        expect_in_sight(
            page, ".player", ".board", "[data-state=fired]", ".legend", ".headline", ".facts"
        )
    forward = page.locator("[data-mode=forward]")
    expect(forward.locator("[data-facts=Plan]")).to_have_text("(1 B n) (2 B e)")
    expect(forward.locator("[data-facts='Working memory']")).to_contain_text(
        "at(2,2) closed(1,6,e)"
    )


def test_a_tour_has_move_numbers_and_needs_no_scrolling(page):
    page.goto("#knight")
    set_number(page, "Size", 5)
    choose(page, "Tour")
    expect(page.locator(".move-number")).to_have_text([str(move) for move in range(25)])
    press(page, "Back")
    expect_in_sight(page, ".player", ".board", "tr[aria-current]", "[data-state=fired] .state")


def test_a_square_of_a_large_cave_can_be_read_and_found(page):
    page.goto("#wumpus")
    expect(page.locator(".glossary dt")).to_have_count(6)
    for side in ("Width", "Height"):
        set_number(page, side, 10)
    expect(square(page, 10, 10)).to_contain_text("%")
    for mark in (".verdict", ".risk"):
        assert square(page, 10, 10).locator(mark).bounding_box()["height"] >= 12
    square(page, 7, 4).hover()
    expect(page.locator(".pointed")).to_contain_text("(7,4), unsafe")
    set_number(page, "Width", 40)
    choose(page, "Zoom in")
    page.get_by_label("Go to").fill("(37, 9)")
    page.keyboard.press("Enter")
    expect(page.locator(".report")).to_contain_text("Square (37,9)")
    expect(page.locator(".coordinates", has_text="37,9")).to_be_in_viewport()


def test_a_mistake_on_a_board_leads_to_its_line(page):
    page.goto("#wumpus")
    edit_world(page, "agent.pl", "golden(X, Y)    :-", "golden(X, Y)    :- )")
    page.locator(".problem .place").first.click()
    expect(page.locator(".line.error")).to_be_in_viewport()
    expect(editor(page)).to_be_focused()
    before = editor(page).evaluate("input => input.value.slice(0, input.selectionStart)")
    assert before.endswith("golden(X, Y)    :- ")
