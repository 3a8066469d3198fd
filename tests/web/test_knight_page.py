import re

from playwright.sync_api import expect

from tests.web.gestures import choose, edit_world, editor, press, set_number, visit

TABLE = [
    ["0", "1", "2", "1, 2", "1"],
    ["1", "8", "2", "13, 14", "13"],
    ["2", "3", "2", "5, 6", "5"],
    ["3", "4", "2", "7, 8", "7"],
    ["4", "9", "2", "15, 16", "15"],
    ["5", "2", "2", "", "halt"],
]


def test_the_table_fills_in_step_by_step_and_follows_edited_rules(page):
    page.goto("#knight")
    for count in range(1, len(TABLE) + 1):
        cells = [cell for row in TABLE[:count] for cell in row]
        expect(page.locator("tbody td:visible")).to_have_text(cells)
        press(page, "Step")
    expect(page.locator("[data-state=fired]")).to_contain_text("rule 1:")

    edit_world(page, "knight.rules", "rule 1: ", "% ")
    expect(page.locator("tbody td:nth-child(2)")).to_have_text(["1", "6", "7", "2"])

    edit_world(page, "knight.rules", "rule 2: ", "rule 2: (")
    page.locator(".problem .place").first.click()
    expect(page.locator(".line.error")).to_contain_text("rule 2:")


def test_other_squares_sizes_and_the_tour(page):
    page.goto("#knight")
    page.locator("[data-square='5']").click()
    expect(page.locator(".outcome")).to_contain_text("No rule leads to square 5")
    set_number(page, "Size", 5)
    choose(page, "Backward")
    page.get_by_label("Strategy").select_option("shortest")
    expect(page.locator(".headline")).to_have_text("Path from square 1 to square 5: 2 moves")
    choose(page, "Tour")
    expect(page.locator(".headline")).to_contain_text("24 moves")
    page.reload()
    expect(page.locator(".board .move")).to_have_count(24)
    visited = page.locator("tbody td:nth-child(2)").all_text_contents()
    assert sorted(map(int, visited)) == list(range(1, 26))


def test_the_backward_table_ends_where_the_goal_meets_the_start(page):
    page.goto("#knight")
    choose(page, "Backward")
    expect(page.locator("thead th").nth(2)).to_have_text("Start")
    expect(page.locator("tbody tr").last.locator("td")).to_have_text(["3", "1", "1", "", "halt"])


def test_tabs_share_rules_and_keep_their_own_boards(page):
    page.goto("#knight")
    path = page.locator("tbody td:nth-child(2)")
    expect(path).to_have_count(6)
    page.locator("[data-square='2']").click()
    other = page.context.new_page()
    other.goto("#knight")
    other.locator("[data-square='6']").click()
    edit_world(other, "knight.rules", "rule 1: ", "% ")
    expect(path).to_have_text(["1", "6", "7", "2"])
    page.reload()
    expect(path).to_have_text(["1", "6", "7", "2"])

    visit(page, "Edit knight.rules")
    edit_world(other, "knight.rules", "rule 2: ", "% second ")
    expect(editor(page)).to_have_value(re.compile("% second "))
