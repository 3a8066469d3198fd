"""`thusly site`: what it writes, and the runtime in its Web Workers."""

import json
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from tests.conftest import ROOT
from tests.web.gestures import ask, editor, press
from tests.web.launch import hosting
from thusly.web.site import PYODIDE


def catalogue(folder):
    return json.loads((folder / "catalogue.json").read_text(encoding="utf-8"))


def test_files_and_folders_become_programs_and_no_path_is_published(thusly_cli, tmp_path):
    (tmp_path / "week 2").mkdir()
    for name in ("one.pl", "week 2/a.pl", "week 2/b.rules"):
        (tmp_path / name).write_text("a(zoë).\r\n", encoding="utf-16")
    pddl = sorted((ROOT / "examples" / "pddl").glob("*.pddl"))[:2]
    out = tmp_path / "out"
    assert thusly_cli("site", out, tmp_path / "one.pl", tmp_path / "week 2", *pddl).status == 0
    written = catalogue(out)
    own = [each for each in written["programs"] if each["id"].startswith("site:")]
    assert {each["title"]: [file["name"] for file in each["files"]] for each in own} == {
        "one.pl": ["one.pl"],
        "week 2": ["a.pl", "b.rules"],
        "morning.rules": ["morning.rules"],
    }
    assert own[0]["files"][0]["text"] == "a(zoë).\n"
    assert not any(str(folder) in json.dumps(written) for folder in (tmp_path, ROOT))
    assert written["site"]["runtime"] == "https://cdn.jsdelivr.net/pyodide/v0.27.8/full/"
    assert f"pyodide@{PYODIDE}" in (ROOT / ".ci" / "run").read_text()

    assert thusly_cli("site", out).status == 0
    assert catalogue(out)["programs"][0]["id"] == "starter"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["out", "absent.pl"], "cannot read"),
        (["out", "--runtime", "home"], "is not Pyodide"),
        (["out", "home"], "has no .rules"),
        (["out", "a.pl", "./a.pl"], "two programs"),
        (["home"], "`index.html` would be replaced"),
        (["a.pl"], "The folder comes first"),
        (["a.pl/out"], "cannot write"),
    ],
)
def test_bad_input_gets_a_message_and_changes_nothing(
    thusly_cli, tmp_path, monkeypatch, arguments, words
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home").mkdir()
    for name in ("home/index.html", "a.pl"):
        (tmp_path / name).write_text("mine.")
    result = thusly_cli("site", *arguments)
    assert (result.status, words in result.err) == (2, True), result.err
    assert [each.read_text() for each in tmp_path.rglob("*") if each.is_file()] == ["mine."] * 2


def test_the_engine_runs_from_its_archive_with_only_what_pyodide_has(thusly_cli, tmp_path):
    """A quick guard, which needs no browser: `-S` hides every installed library."""
    thusly_cli("site", tmp_path)
    zipfile.ZipFile(tmp_path / "thusly.zip").extractall(tmp_path / "engine")
    script = """
import json, sys, threading
sys.path.insert(0, "engine")
sys.modules.update(dict.fromkeys(["sqlite3", "ssl", "lzma", "_multiprocessing"]))
threading.Thread.start = None
from thusly.web.runner import for_javascript
answer = for_javascript(600, 1000, len)
programs = {each["title"]: each for each in json.load(open("catalogue.json"))["programs"]}
jobs = [("check", "starter.rules"), ("ask", "starter.rules"), ("why", "starter.rules"),
        ("run", "loans/loans.rules"), ("plan", "farmer.rules"), ("odds", "odds/alarm.pl")]
programs["upload"] = {"uploads": [{"name": "a.pl", "data": "Y2F0KHpv6yku"}]}
for job, title in [*jobs, ("open", "upload")]:
    reply = json.loads(answer(f"rules/{job}", json.dumps(programs[title])))
    assert reply["status"] == "complete", reply
"""
    subprocess.run([sys.executable, "-I", "-S", "-c", script], cwd=tmp_path, check=True)


def test_a_runtime_takes_a_long_list_and_is_restarted_after_stop_or_a_crash(
    thusly_cli, pyodide, fresh_page, tmp_path
):
    (tmp_path / "lab.pl").write_text("loop :- loop.\ngrow(A) :- atom_concat(A, A, B), grow(B).\n")
    arguments = (tmp_path / "lab.pl", "--runtime", pyodide, "--timeout", 600, "--memory", 400)
    thusly_cli("site", tmp_path / "lab", *arguments)
    with hosting(tmp_path) as address:
        page = fresh_page(f"{address}/lab/")
        page.goto("")
        expect(editor(page)).to_have_value((tmp_path / "lab.pl").read_text())
        results = page.locator(".results")
        ask(page, "numlist(1, 100000, _L), reverse(_L, _R), msort(_R, _S), sum_list(_S, Sum)")
        expect(results).to_contain_text("Sum = 5000050000")

        # What a WebAssembly trap does: an exception comes out of the call into Python.
        [worker] = page.workers
        worker.evaluate(
            """() => {
              const post = postMessage;
              postMessage = (said) => { if (said.reply) throw new Error(); post(said) };
            }"""
        )
        ask(page, "X = 1")
        expect(results).to_contain_text("It has been restarted")
        press(page, "Try again")
        expect(results.locator(".headline")).to_have_text("1 answer")

        ask(page, "write(go), loop")
        expect(page.locator(".output")).to_have_text("go")
        with page.workers[0].expect_event("close"):
            press(page, "Stop")
        ask(page, "grow(a)")
        expect(results).to_contain_text("memory")
