import re

from playwright.sync_api import expect

from tests.web.gestures import choose, edit_world, load, press, save, set_number, square, tell


def test_telling_refusing_explaining_and_undoing(page):
    page.goto("#wumpus")
    tell(page, 2, 1, "breeze")
    tell(page, 1, 2, "stench")
    expect(square(page, 3, 1)).to_contain_text("deadly100%")
    expect(square(page, 2, 2)).to_contain_text("✓ safe0%")

    tell(page, 4, 4, "stench")
    expect(page.locator(".report")).to_contain_text("Refused")
    expect(page.locator(".clash[data-square='4,4'], .clash[data-square='1,2']")).to_have_count(2)
    expect(square(page, 4, 4)).to_contain_text("unsafe")

    choose(page, "Ask why")
    square(page, 3, 1).click()
    expect(page.locator(".report")).to_contain_text("(2,1) had a breeze")
    expect(page.locator("[data-figure=Pit]")).to_have_text("100%")

    page.reload()
    expect(page.locator(".report")).to_contain_text("(3,1) is deadly")
    press(page, "Undo")
    expect(square(page, 1, 2)).to_contain_text("✓ safe")
    expect(square(page, 3, 1)).to_contain_text("unsafe")

    edit_world(page, "physics.pl", "0.2::", "0.5::")
    expect(square(page, 3, 1)).to_contain_text("67%")  # A pit is here in 2 of 3 caves.


def test_a_large_cave_by_keyboard_and_by_file(page, thusly_cli, tmp_path):
    page.goto("#wumpus")
    page.get_by_role("application").focus()
    for key in ("b", "ArrowRight", "Enter", "ArrowLeft", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(square(page, 2, 2)).to_contain_text("86%")

    set_number(page, "Width", 50)
    set_number(page, "Height", 50)
    tell(page, 40, 30, "glitter")
    expect(square(page, 41, 30)).to_have_class("square safe")
    choose(page, "Zoom in")
    expect(square(page, 41, 30)).to_contain_text("safe0%")
    expect(square(page, 41, 30)).to_be_in_viewport()
    saved = save(page, tmp_path)
    squares = thusly_cli("wumpus", "--percepts", saved, "--json").json["squares"]
    assert [(each["x"], each["y"]) for each in squares if "golden" in each["verdicts"]] == [
        (40, 30)
    ]

    load(page, "bad.txt", b"1 1\n2 1 breze")
    expect(page.locator(".problem")).to_contain_text(re.compile("bad.txt:2:5.*Did you mean breeze"))
    load(page, "small.txt", "# --size 3x2 --glitter same\r\n1 1 Stench\r\n".encode("utf-8-sig"))
    expect(page.locator(".board .square")).to_have_count(6)
    expect(square(page, 1, 1)).to_have_text("stench")


def test_a_click_counts_though_its_square_is_redrawn_while_the_button_is_down(page):
    page.goto("#wumpus")
    expect(square(page, 3, 1)).to_contain_text("%")
    page.get_by_label("breeze", exact=True).check()
    square(page, 3, 1).hover()
    page.mouse.down()
    for key in ("ArrowRight", "Enter"):
        page.get_by_role("application").press(key)
    expect(square(page, 3, 1)).to_contain_text("56%")
    page.mouse.up()
    expect(square(page, 3, 1)).to_contain_text("breeze")
