"""Each result belongs to the request that made it, and what was interrupted can be tried again."""

import re

from playwright.sync_api import expect

from tests.web.gestures import (
    ask,
    await_held,
    choose,
    editor,
    hold,
    load,
    press,
    square,
    tell,
    visit,
)
from tests.web.launch import serving


def test_a_clicked_answer_shows_its_own_proof(page):
    page.goto("#rules")
    editor(page).fill(
        "parent(ann, bob). parent(bob, cal). parent(bob, dee).\n"
        "grandparent(G, C) :- parent(G, P), parent(P, C).\n"
        ":- random_between(1, 1000000000, N), assertz(dealt(N)).\n"
        "roll(X) :- between(1, 2, _), dealt(N), random_between(1, 1000000000, R), X is N + R."
    )
    ask(page, "grandparent(G, _)")
    page.locator(".answer > summary").nth(1).click()
    expect(page.locator(".proof .leaf .code")).to_have_text(
        ["parent(ann, bob)", "parent(bob, dee)"]
    )
    ask(page, "roll(X)")
    second = page.locator(".answer > summary", has_text="X = ").nth(1)
    second.click()
    number = second.locator(".number").text_content()
    expect(page.locator(".proof .step").first).to_contain_text(f"✓roll({number})")


def test_an_answer_that_does_not_come_again_gets_no_other_answers_proof(client):
    question = {"files": [{"name": "a.pl", "text": "p(1). p(2)."}], "goal": "p(X)"}
    reply = client.post("/api/rules/why", json={**question, "answer": 1, "line": "X = 3"}).json()
    assert "did not come again" in reply["problems"][0]["message"]
    reading = {**question, "goal": "read(X)", "input": "a.", "answer": 0, "line": "X = a"}
    reply = client.post("/api/rules/why", json=reading).json()
    assert "read from Input" in reply["problems"][0]["message"]


def test_old_results_are_marked_or_gone_and_a_result_names_its_question(served_page):
    page = served_page
    page.goto("#wumpus")
    expect(square(page, 3, 1)).to_contain_text("%")
    hold(page, "wumpus/risks", "rules/ask", "knight/journey")
    tell(page, 2, 1, "breeze")
    expect(page.locator(".board-card.old")).to_be_visible()
    expect(page.locator("[data-figure=Risk]")).to_have_text("…")
    load(page, "other.txt", b"1 1 stench\n")
    expect(square(page, 1, 1)).to_contain_text("stench")
    expect(page.locator(".board .risk")).to_have_count(0)
    hold(page)
    expect(square(page, 2, 1)).to_contain_text("50%")
    expect(page.locator(".old")).to_have_count(0)

    visit(page, "Knight")
    expect(page.locator(".headline")).to_contain_text("to square 2")
    hold(page, "knight/journey")
    page.locator("[data-square='6']").click()
    expect(page.locator(".old .headline")).to_contain_text("to square 2")
    hold(page)
    expect(page.locator(".stage:not(.old) .headline")).to_contain_text("to square 6")

    visit(page, "Your rules")
    press(page, "Ask")
    expect(page.locator(".answer")).to_have_count(4)
    hold(page, "rules/ask")
    ask(page, "parent(bob, X)")
    expect(page.locator(".results")).to_have_text("Ask parent(bob, X)Working…")
    page.get_by_label("Goal").fill("something else")
    hold(page)
    expect(page.locator(".results")).to_contain_text("Ask parent(bob, X)2 answers")


def test_a_reply_to_a_question_that_was_left_is_not_shown(served_page):
    page = served_page
    page.goto("#rules")
    hold(page, "rules/ask")
    press(page, "Ask")
    await_held(page)
    choose(page, "Run")
    hold(page)
    press(page, "Run")
    expect(page.locator(".results .headline")).to_have_text("Complete after 3 firings")


def test_stop_keeps_the_answers_and_output_so_far(page):
    page.goto("#rules")
    editor(page).fill("p(1). p(2).\np(_) :- write(looping), loop.\nloop :- loop.")
    ask(page, "p(X)")
    expect(page.locator(".output")).to_have_text("looping")
    press(page, "Stop")
    expect(page.locator(".results")).to_contain_text("The work was stopped")
    expect(page.locator(".answer .code")).to_have_text(["X = 1", "X = 2"])
    expect(page.locator(".output")).to_have_text("looping")
    page.locator(".answer > summary").nth(1).click()
    expect(page.locator(".proof")).to_contain_text("p(2)")


def test_boards_can_be_tried_again_after_stop(served_page):
    page = served_page
    page.goto("#knight")
    hold(page, "city/route", "wumpus/risks")
    visit(page, "City")
    press(page, "Stop")
    hold(page, "wumpus/risks")
    press(page, "Try again")
    expect(page.locator(".headline:visible")).to_contain_text("Route from")
    visit(page, "Wumpus")
    tell(page, 2, 1, "breeze")
    expect(square(page, 1, 2)).to_contain_text("safe")
    expect(page.locator("[data-figure=Risk]")).to_have_text("…")
    press(page, "Stop")
    expect(page.locator("[data-figure=Risk]")).to_have_text("–")
    hold(page)
    press(page, "Try again")
    expect(page.locator("[data-figure=Risk]")).to_have_text("0%")
    expect(page.locator(".problem")).to_have_count(0)


def test_the_page_goes_on_by_itself_when_the_server_is_back(fresh_page):
    with serving() as first:
        page = fresh_page(first.address)
        page.goto("#wumpus")
        expect(square(page, 3, 1)).to_contain_text("%")
    tell(page, 2, 1, "breeze")
    expect(page.locator(".problem.error")).to_contain_text("does not answer")
    with serving("--port", first.port):
        expect(square(page, 3, 1)).to_contain_text("56%")
        expect(page.locator(".problem")).to_have_count(0)


def test_a_refused_file_marks_no_square_of_the_present_cave(served_page):
    page = served_page
    page.goto("#wumpus")
    load(page, "clash.txt", b"1 2 stench\n4 4 stench\n")
    expect(page.locator(".refusal .headline")).to_have_text("Refused: clash.txt")
    expect(page.locator(".clash")).to_have_count(0)


def test_messages_fit_the_page_and_why_not_follows_a_run(served_page):
    page = served_page
    page.goto("#rules")
    choose(page, "Run")
    press(page, "Run")
    expect(page.locator(".results")).to_contain_text("Complete after")
    choose(page, "Why not")
    page.get_by_label("Goal").fill("invited(ann)")
    press(page, "Explain")
    expect(page.locator(".results")).to_contain_text("(after a run)It holds")
    page.get_by_label("Program").select_option(label="odds/alarm.pl")
    choose(page, "Ask")
    ask(page, "burglary")
    expect(page.locator(".results .problem")).to_contain_text(re.compile("Odds"))
    expect(page.locator(".results .problem")).not_to_contain_text("kb.")
