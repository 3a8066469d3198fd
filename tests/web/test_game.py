"""Playing Wumpus World on its page."""

from playwright.sync_api import expect

from tests.web.gestures import await_held, choose, hold, press, set_number, share, square, tell
from tests.web.test_layout import expect_in_sight


def test_a_game_is_played_beside_the_cave_that_is_being_edited(served_page):
    page = served_page
    page.goto("#wumpus")
    tell(page, 2, 1, "breeze")
    expect(square(page, 3, 1)).to_contain_text("56%")
    choose(page, "Play")
    set_number(page, "Seed", 3)
    status = page.locator(".game .headline")
    expect(status).to_have_text("You are at (1,1), and sense nothing.")
    square(page, 4, 4).click()
    expect(page.locator(".problem")).to_contain_text("You know no way to (4,4)")
    press(page, "Hint")
    expect(page.locator(".advice")).to_have_text("Rule nearest_safe_square: go(1,2).")
    expect(page.locator(".token")).to_have_count(1)

    hold(page, "wumpus/play")
    press(page, "north")
    press(page, "Grab")
    await_held(page)
    hold(page)
    expect(status).to_contain_text("You have the gold")
    choose(page, "Ask why")
    square(page, 2, 2).click()
    expect(page.locator(".report")).to_contain_text("(1,2) was visited and had no breeze")
    expect_in_sight(page, ".board", ".game")
    press(page, "Play on")
    expect(page.locator("[data-figure=Score]")).to_have_text("996")
    expect(page.locator(".token.prize")).to_have_attribute("data-square", "1,2")
    choose(page, "Advise")
    expect(square(page, 2, 1)).to_contain_text("breeze")
    expect(square(page, 1, 2)).not_to_contain_text("glitter")


def test_keeping_a_shared_game_leaves_the_cave_of_the_reader(served_page, fresh_page, workbench):
    page, other = served_page, fresh_page(workbench.address)
    page.goto("#wumpus")
    choose(page, "Play")
    set_number(page, "Seed", 4)
    square(page, 1, 2).click()
    expect(page.locator(".game .headline")).to_contain_text("You fall into a pit at (1,2)")
    other.goto("#wumpus")
    tell(other, 2, 1, "stench")
    expect(other.locator(".report")).to_contain_text("Square (2,1)")
    other.goto(share(page))
    press(other, "Keep as mine")
    expect(other.locator(".game .headline")).to_contain_text("You fall into a pit at (1,2)")
    choose(other, "Advise")
    expect(square(other, 2, 1)).to_contain_text("stench")
