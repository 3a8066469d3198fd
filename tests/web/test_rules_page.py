from playwright.sync_api import expect

from tests.web.gestures import (
    ask,
    await_held,
    choose,
    editor,
    hold,
    load,
    new_program,
    press,
    save,
    visit,
)
from tests.web.launch import serving


def results(page):
    return page.locator(".results")


def test_answers_proofs_failures_runs_plans_and_odds(page):
    page.goto("#rules")
    press(page, "Ask")
    page.get_by_text("Who = eve").click()
    expect(page.locator(".proof .leaf .code")).to_have_text(
        ["parent(ann, bob)", "parent(bob, dee)", "parent(dee, eve)"]
    )
    ask(page, "ancestor(eve, ann)")
    press(page, "Why not?")
    expect(page.locator(".proof")).to_be_focused()
    expect(page.locator(".proof")).to_contain_text("✕parent(eve, ann)")

    choose(page, "Run")
    press(page, "Run")
    expect(results(page)).to_contain_text("Complete after 3 firings")
    page.get_by_text("invited(dee)").first.click()
    expect(page.locator(".proof")).to_contain_text("birthday(eve)")

    page.get_by_label("Program").select_option(label="farmer.rules")
    press(page, "Plan")
    expect(page.locator(".terms li")).to_have_count(7)

    page.get_by_label("Program").select_option(label="odds/alarm.pl")
    press(page, "Odds")
    expect(page.locator(".odds")).to_contain_text("burglary0.284172")


def test_mistakes_are_marked_at_their_line_and_work_is_kept(page, tmp_path):
    page.goto("#rules")
    load(page, "pets.rules", "cat(zoë).\r\npet(X) if cta(X).\r\n".encode("utf-16"))
    expect(page.locator(".line.warning u")).to_contain_text("cta")
    editor(page).press("Control+End")
    page.keyboard.type("/* a\nb */ dog(.")
    expect(page.locator(".line").nth(3)).to_have_class("line error")
    expect(page.locator(".line .comment")).to_have_text(["/* a", "b */"])
    page.reload()
    text = "cat(zoë).\npet(X) if cta(X).\n/* a\nb */ dog(."
    expect(editor(page)).to_have_value(text)
    assert save(page, tmp_path).read_text(encoding="utf-8") == text


def test_a_refused_file_is_still_reported_after_a_late_check(page):
    page.goto("#city")
    hold(page, "rules/check")
    visit(page, "Your rules")
    load(page, "huge.rules", b"%" * 3_000_000)
    expect(page.locator(".problem")).to_contain_text("past the limit of 2 MB")
    await_held(page)
    hold(page)
    expect(page.locator(".checked")).to_contain_text("No mistakes found")
    expect(page.locator(".problem")).to_contain_text("past the limit of 2 MB")
    new_program(page)
    expect(page.locator(".problem")).to_have_count(0)


def test_markup_typed_as_an_atom_stays_text(page):
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    page.goto("#rules")
    editor(page).fill(f"name('{markup}').\nsay(X) :- name(X), write(X).")
    ask(page, "say(X)")
    page.locator(".answer summary").click()
    for place in (".answer > summary", ".proof", ".output", ".copy"):
        expect(page.locator(place)).to_contain_text(markup)
    ask(page, f"'{markup}'(1)")
    expect(results(page).locator(".problem")).to_contain_text("<img")
    expect(page.locator("main img, main b")).to_have_count(0)


def test_an_endless_rule_is_stopped_and_the_next_request_works(page):
    page.goto("#rules")
    editor(page).fill("loop :- loop.\nfine(1).")
    ask(page, "loop")
    visit(page, "Knight")
    expect(page.locator(".headline")).to_contain_text("5 moves")
    visit(page, "Your rules")
    press(page, "Stop")
    expect(results(page)).to_contain_text("The work was stopped")
    ask(page, "fine(X)")
    expect(page.locator(".answer")).to_contain_text("X = 1")


def test_answers_that_come_after_an_edit_are_shown_as_out_of_date(page):
    page.goto("#rules")
    hold(page, "rules/ask")
    press(page, "Ask")
    editor(page).fill("ancestor(ann, nobody).")
    await_held(page)
    hold(page)
    expect(page.locator(".results.stale")).to_contain_text("4 answers")


def test_files_of_the_command_line_make_one_program(served_page, tmp_path):
    page = served_page
    (tmp_path / "facts.pl").write_text("cat(tom).")
    (tmp_path / "pets.rules").write_text("% Pets\npet(X) if cat(X).")
    with serving("facts.pl", "pets.rules", cwd=tmp_path) as workbench:
        page.goto(f"{workbench.address}/#rules")
        ask(page, "pet(tom)")
        page.locator(".answer summary").click()
        press(page, "pets.rules:2")
        expect(editor(page)).to_have_value("% Pets\npet(X) if cat(X).")


def test_every_page_fits_a_phone_and_the_theme_is_kept(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("")
    press(page, "Dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    landmarks = {"City": ".route", "Knight": ".piece", "Wumpus": ".risk", "Your rules": ".line"}
    for name, landmark in landmarks.items():
        visit(page, name)
        expect(page.locator(f"main {landmark}").first).to_be_visible()
        assert page.locator("html").evaluate("root => root.scrollWidth") == 360


def test_typing_brings_back_a_program_that_another_tab_closed(page):
    page.goto("#rules")
    new_program(page)
    other = page.context.new_page()
    other.goto("#rules")
    press(other, "Close")
    expect(page.get_by_role("button", name="Delete")).to_be_visible()
    editor(page).fill("important(1).")
    page.reload()
    expect(editor(page)).to_have_value("important(1).")
    expect(page.locator("optgroup[label=Yours]")).to_contain_text("new.rules")


def test_a_file_that_is_not_unicode_is_read_with_a_warning(page):
    page.goto("#rules")
    load(page, "pets.rules", "cat(zoë).\n".encode("cp1252"))
    expect(editor(page)).to_have_value("cat(zoë).\n")
    expect(page.get_by_text("was read as Windows-1252")).to_be_visible()
