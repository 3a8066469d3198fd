"""Stepping through a search, on the boards and as a tree."""

import json

import pytest
from playwright.sync_api import expect

import thusly
from tests.conftest import ROOT
from tests.web.gestures import ask, await_held, choose, edit_world, hold, load, press
from tests.web.test_layout import expect_in_sight
from thusly.api.planning import STRATEGIES
from thusly.web.allowance import Allowance
from thusly.web.runner import Runner

MAZE = """:- dynamic at/1.
at(a). way(a, b). way(a, c). way(b, a). way(b, d). way(c, '<b>e</b>').
rule go: if at(X) and way(X, Y) then go(Y) ; at(Y) and not at(X).
:- goal(at('<b>e</b>')).
"""
COUNTER = "n(0). rule up: if n(X) and Y in [1, 2] and Z is X + Y then up(Y) ; n(Z) and not n(X)."


def facts(page, title):
    return page.locator(f"[data-facts='{title}']:visible")


def search_of(text, **fields):
    body = json.dumps({"files": [{"name": "a.rules", "text": text}], **fields}).encode()
    return json.loads(Runner(Allowance(60, 1000)).answer("rules/search", body, len).body)


@pytest.mark.parametrize("mode", ["forward", "backward"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_frames_are_the_turns_of_the_search(strategy, mode):
    text = (ROOT / "examples" / "romania.rules").read_text()
    nodes = thusly.parse(text).start().plan(strategy=strategy, direction=mode).search
    frames = search_of(text, strategy=strategy, mode=mode)["frames"]
    taken = sorted((x for x in nodes if x.order is not None), key=lambda x: x.order)
    assert [x["node"] for x in frames if not x.get("is_back")] == [x.id for x in taken]
    assert all(x["reason"] and x["since"] <= x["node"] < x["made"] for x in frames)
    assert [x["halts"] for x in frames] == [False] * (len(frames) - 1) + [True]


def test_a_node_waits_until_a_cheaper_one_takes_its_place():
    reply = search_of((ROOT / "examples" / "romania.rules").read_text(), strategy="astar")
    [dearer] = [x for x in reply["nodes"] if x["remark"] == "f=450+0=450"]
    assert reply["frames"][dearer["seen_from"]]["new"] == ["at(pitesti)"]


def test_a_long_search_is_cut_and_still_ends_at_its_goal():
    reply = search_of(COUNTER, goal="n(300)", strategy="bfs")
    assert reply["note"].startswith("Only the first")
    assert reply["frames"][-2]["reason"].endswith("the record ends here")
    assert reply["frames"][-1]["halts"]


def test_the_boards_back_up_and_show_what_edited_rules_do(served_page):
    page = served_page
    page.goto("#city")
    page.get_by_role("application").focus()
    for key in ("s", "ArrowRight", "g"):
        page.keyboard.press(key)
    load(page, "city.cfg", b"(1 A n) (1 A e)")
    page.get_by_label("Strategy").select_option("dfs")
    expect(page.locator(".counts:visible")).to_have_text("2 expanded · 1 in the plan")
    for reason in ("first match", "back up to (0 A)", "north met a dead end"):
        press(page, "Step")
        expect(facts(page, "Reason")).to_contain_text(reason)
        expect_in_sight(page, ".player", ".board", ".facts")
    expect(facts(page, "Conflict set")).to_have_text("north tried east")
    expect(page.locator("[data-figure='Back at']")).to_have_text("(0 A)")
    expect(page.locator(".board .dead-end")).to_have_count(1)
    edit_world(page, "city.rules", " AND NOT closed(Street, Avenue, n)", "")
    expect(page.locator(".problem")).to_have_count(0)
    page.get_by_role("application").focus()
    for key in ("ArrowLeft", "ArrowUp", "ArrowUp", "g"):
        page.keyboard.press(key)
    expect(page.locator(".problem.warning")).to_contain_text("(1 A n), which is closed")

    page.goto("#knight")
    edit_world(page, "knight.rules", "at(8) AND NOT at(1)", "at(8) AND NOT at(1) AND left(1)")
    press(page, "Step")
    expect(facts(page, "Working memory")).to_have_text("at(8) left(1)")
    expect(facts(page, "Conflict set").locator("b")).to_have_text("13")


def test_a_search_tree_is_stepped_through_and_strategies_are_compared(page):
    page.goto("#rules")
    load(page, "maze.rules", MAZE.encode())
    expect(page.locator(".tab")).to_have_text("maze.rules")
    choose(page, "Plan")
    press(page, "Plan")
    press(page, "Compare strategies")
    expect(page.locator(".comparison tbody tr")).to_have_count(len(STRATEGIES))
    press(page, "Depth-first")
    for memory, made in [("at(a)", 3), ("at(b)", 5), ("at(d)", 5), ("at(a)", 5), ("at(c)", 6)]:
        expect(facts(page, "Working memory")).to_have_text(memory)
        expect(page.locator(".node:visible")).to_have_count(made)
        expect_in_sight(page, ".player", ".node.current", ".facts")
        press(page, "Step")
    expect(page.locator(".node.current.success")).to_contain_text("at('<b>e</b>')")
    press(page, "Done")


def test_a_resolution_tree_shows_its_cut_and_belongs_to_its_question(served_page):
    page = served_page
    page.goto("#rules")
    load(page, "cut.pl", b"p(1).\np(2).\np(3).\nq(X) :- p(X), X > 1, !.\n")
    expect(page.locator(".tab")).to_have_text("cut.pl")
    ask(page, "p(X)")
    hold(page, "rules/resolution")
    press(page, "Step through the resolution tree")
    await_held(page)
    ask(page, "q(X), dif(Y, X)")
    hold(page)
    expect(page.locator(".answer")).to_contain_text("dif(")
    expect(page.locator("dialog")).to_have_count(0)
    press(page, "Step through the resolution tree")
    for _ in range(3):
        press(page, "Step")
    expect(facts(page, "Backtracks to")).to_have_text("node 2")
    expect(page.locator(".node.warning")).to_have_count(0)
    press(page, "Step")
    expect(page.locator(".node.warning")).to_contain_text("p(3)")
