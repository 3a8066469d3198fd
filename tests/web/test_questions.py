"""Consultations, decision tables, tests and odds under Your rules."""

from playwright.sync_api import expect

import thusly
from tests.conftest import ROOT
from tests.web.gestures import choose, editor, load, press, share
from thusly.web.catalogue import catalogue

FEES = b"""decision fee(land: text, kilos: decimal) gives (fee: decimal) by first from "fees.csv".
test "light": expect fee(land: de, kilos: 1, fee: 4.90).
test "<b>heavy</b>": expect fee(land: de, kilos: 9, fee: 4.90).
"""


def test_a_consultation_has_why_and_back_and_goes_into_a_link(served_page, fresh_page, workbench):
    page, results = served_page, served_page.locator(".results")
    page.goto("#rules")
    page.get_by_label("Program").select_option(label="animals.rules")
    for name in ("Ask", "Yes", "grey"):
        press(page, name)
    expect(results.locator(".headline")).to_have_text("Does it have a trunk?")
    press(page, "Back")
    page.get_by_text("Why is this asked?").click()
    expect(results.locator("details")).to_contain_text("whether it is the cheetah")
    press(page, "tawny")
    page.get_by_label("Reply").fill("heavy")
    page.keyboard.press("Enter")
    expect(results.locator(".problem")).to_contain_text("is not a number")
    page.keyboard.type("190\n")
    page.get_by_text("Name = lion").click()
    expect(page.locator(".proof")).to_contain_text("It is a mammal.")

    other = fresh_page(workbench.address)
    other.goto(share(page))
    expect(other.locator(".answer")).to_contain_text("Name = lion")
    expect(other.locator(".replies b")).to_have_text(["yes", "tawny", "190"])


def test_replies_outlast_a_reload_unless_the_rules_have_changed(served_page):
    page = served_page
    page.goto("#rules")
    page.get_by_label("Program").select_option(label="animals.rules")
    for name in ("Ask", "Yes", "grey"):
        press(page, name)
    page.reload()
    expect(page.locator(".results .headline")).to_have_text("Does it have a trunk?")
    expect(page.locator(".replies b")).to_have_text(["yes", "grey"])
    editor(page).fill(editor(page).input_value() + "other(rules).\n")
    page.reload()
    expect(page.locator(".results")).to_contain_text("Ask finds every answer")


def test_a_table_from_a_csv_file_decides_and_is_tested(page):
    page.goto("#rules")
    rows = b"land;kilos;fee\r\nde;< 2;4,90\r\nde;-;7,90\r\nfr;-;12,90\r\n"
    load(page, "fees.rules", FEES, ("fees.csv", rows))
    expect(page.locator(".tab")).to_have_count(2)
    choose(page, "Decide")
    page.get_by_label("land", exact=True).fill("de")
    page.get_by_label("kilos").fill("1.5")
    press(page, "Decide")
    expect(page.locator(".results .headline")).to_have_text("fee: 4.90")
    expect(page.locator(".decision td:last-child")).to_have_text(["wins", "fits", ""])
    page.get_by_label("kilos").fill("much")
    press(page, "Decide")
    expect(page.locator(".results .problem")).to_contain_text("kilos")
    press(page, "2")
    expect(editor(page)).to_have_value(rows.decode().replace("\r", ""))

    choose(page, "Test")
    press(page, "Test")
    expect(page.locator(".results .headline")).to_have_text("1 passed, 1 failed")
    expect(page.locator("[data-status=failed]")).to_contain_text("<b>heavy</b>")
    expect(page.locator("[data-status=failed] .proof")).to_contain_text("7.90")


def test_odds_take_evidence_and_a_run_gives_its_reasons(served_page):
    page = served_page
    page.goto("#rules")
    load(page, "wet.pl", b"0.2::rain. 0.4::hose. wet :- rain. wet :- hose. query(rain).")
    expect(page.locator(".tab")).to_have_text("wet.pl")
    choose(page, "Odds")
    page.get_by_label("Evidence").fill(r"wet, \+ hose")
    press(page, "Odds")
    expect(page.locator(".odds td").nth(1)).to_have_text("1")
    page.get_by_label("Evidence").fill("wet")
    page.get_by_label("Method").select_option("likeliest")
    press(page, "Odds")
    expect(page.locator(".results .terms li")).to_have_text(["hose"])
    expect(page.locator(".results")).to_contain_text(f"{0.8 * 0.4 / 0.52:.6}")

    load(page, "n.rules", b"n(1). n(2).\nrule r priority X: if n(X) then say(X).")
    expect(page.locator(".tab")).to_have_text("n.rules")
    choose(page, "Run")
    press(page, "Run")
    expect(page.locator(".cycles tbody tr").first).to_contain_text("priority 2")
    expect(page.locator(".cycles tbody td").nth(2)).to_have_text("r {X=1}, r {X=2}")


def test_the_pricing_example_has_the_table_of_its_workbook():
    [files] = [x["files"] for x in catalogue(list)["programs"] if x["verb"] == "test"]
    assert [file["name"] for file in files] == ["pricing.rules", "discounts.csv", "tests.rules"]
    path = ROOT / "examples" / "pricing" / "pricing.rules"
    copy = thusly.parse(files[0]["text"], name=str(path), allow_files=True)
    ours, theirs = (x.tables["discount"].rows for x in (copy, thusly.load(path, allow_files=True)))
    assert [(x.tests, x.outputs) for x in ours] == [(x.tests, x.outputs) for x in theirs]
