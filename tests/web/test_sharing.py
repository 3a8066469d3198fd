import base64
import json
import os
import zlib

from playwright.sync_api import expect

from tests.web.gestures import (
    ask,
    choose,
    edit_world,
    editor,
    load,
    press,
    set_number,
    share,
    square,
    tell,
    visit,
)


def link_of(content):
    data = content if isinstance(content, bytes) else json.dumps({"version": 1, **content}).encode()
    return "#share=" + base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")


def test_a_link_gives_a_fresh_profile_the_same_program_and_answer(page, fresh_page):
    page.goto("#rules")
    load(
        page,
        "dice.pl",
        b"roll(X) :- random_between(1, 1000000000, X).",
        ("zoë.rules", "who(zoë).".encode()),
    )
    expect(page.locator(".tab")).to_have_count(2)
    ask(page, "roll(X), who(W)")
    answer = page.locator(".answer .code").text_content()
    link = share(page)

    reader = fresh_page(link.partition("#")[0])
    reader.goto(link)
    expect(reader.locator(".answer .code")).to_have_text(answer)
    expect(reader.locator(".tab")).to_have_text(["dice.pl", "zoë.rules"])
    editor(reader).fill("mine(1).")
    reader.goto(link)
    expect(reader.locator(".answer .code")).to_have_text(answer)
    reader.get_by_label("Program").select_option(label="dice.pl, zoë.rules (shared)")
    expect(editor(reader)).to_have_value("mine(1).")


def test_shared_boards_stand_in_for_the_readers_own_until_they_are_kept(
    served_page, fresh_page, workbench
):
    page, reader = served_page, fresh_page(workbench.address)
    page.goto("#city")
    press(page, "Open all")
    choose(page, "Backward")
    city = share(page)
    visit(page, "Knight")
    set_number(page, "Size", 6)
    knight = share(page)
    visit(page, "Wumpus")
    tell(page, 2, 1, "breeze")
    edit_world(page, "physics.pl", "0.2::", "0.5::")
    expect(square(page, 3, 1)).to_contain_text("67%")
    cave = share(page)

    reader.goto("#wumpus")
    tell(reader, 1, 2, "stench")
    expect(reader.locator(".report")).to_contain_text("Square (1,2)")
    reader.goto(city)
    expect(reader.locator("[data-mode=backward] .headline")).to_contain_text("13 blocks")
    expect(reader.locator(".board:visible .barrier")).to_have_count(0)
    reader.goto(knight)
    expect(reader.get_by_label("Size")).to_have_value("6")
    reader.goto(cave)
    reader.reload()
    expect(square(reader, 3, 1)).to_contain_text("67%")
    tell(reader, 4, 4)
    press(reader, "Back to my own")
    expect(square(reader, 1, 2)).to_contain_text("stench")
    expect(reader.locator("footer")).to_contain_text("2 squares")
    expect(reader.locator(".edit-link .badge")).to_have_count(0)

    reader.goto(cave)
    press(reader, "Keep as mine")
    expect(reader.locator("#borrowed")).to_be_hidden()
    expect(square(reader, 3, 1)).to_contain_text("67%")
    press(reader, "Undo")
    expect(square(reader, 1, 2)).to_contain_text("stench")


def test_a_bad_link_gets_a_message_and_the_readers_work_stays(served_page):
    page = served_page
    page.goto("#rules")
    editor(page).fill("mine(1).")
    good = share(page)
    for link, words in [
        (good[:-10], "is broken"),
        ("#share=" + "A" * 70_000, "is too large"),
        ("#share=%%%", "is broken"),
        (link_of(b" " * 30_000_000), "is too large"),
        (link_of(b"null"), "is broken"),
        (link_of({"version": 2}), "later release"),
        (link_of({"page": "constructor"}), "is broken"),
        (link_of({"page": "rules", "title": "a", "files": [{"name": 1}]}), "is broken"),
        (link_of({"page": "knight", "board": {"size": 10**9, "start": 1, "goal": 2}}), "is broken"),
    ]:
        page.goto(link)
        expect(page.locator("#notices")).to_contain_text(words)
        expect(editor(page)).to_have_value("mine(1).")
        press(page, "Dismiss")

    markup = "<img src=x>"
    page.goto(
        link_of(
            {
                "page": "rules",
                "title": markup,
                "files": [{"name": markup, "text": ""}],
                "question": {"verb": "toString"},
            }
        )
    )
    expect(page.locator(".tab")).to_have_text(markup)
    editor(page).fill(f"% {os.urandom(60_000).hex()}")
    press(page, "Share")
    expect(page.locator("#notices")).to_contain_text("This work is too large")
