"""However a command ends, it gives a message and the right status, and no traceback."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

THUSLY = [sys.executable, "-m", "thusly"]
on_posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and devices")


@pytest.fixture(autouse=True)
def rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.rules").write_text("n(0). nat(0). nat(M) if nat(N) and M is N + 1.")
    Path("up.rules").write_text("n(0). rule up: if n(N) and M is N + 1 then n(M) and not n(N).")
    Path("a.pl").write_text("n(0). deeper(X) :- deeper(Y), n(X), n(Y).")


@pytest.mark.parametrize(
    ("arguments", "status", "word"),
    [
        ("ask a.pl -q n(X)", 0, "complete"),
        ("ask a.pl -q between(1,inf,X) --limit 3", 0, "complete"),
        ("ask a.pl -q n(1)", 1, "complete"),
        ("ask a.pl -q n(", 2, "error"),
        ("ask a.pl -q is(X,9^(9^(9^9)))", 2, "error"),
        ("ask a.pl", 2, "error"),
        ("ask absent.pl -q n(X)", 2, "error"),
        ("ask a.pl -q n(X) --facts n.csv", 2, "error"),
        ("run up.rules --out n=n.xlsx", 2, "error"),
        ("run up.rules --jobs 2", 2, "error"),
        ("aks a.pl", 2, "error"),
        ("ask a.pl -q deeper(X) --max-steps 1000", 3, "limit"),
        ("ask a.rules -q nat(-1) --timeout 0.2", 3, "limit"),
        ("ask a.rules -q nat(-1) --mode forward --timeout 0.2", 3, "limit"),
        ("run up.rules --max-steps 100", 3, "limit"),
        ("plan up.rules --goal n(-1) --timeout 0.2", 3, "limit"),
    ],
)
def test_statuses_and_json(thusly_cli, arguments, status, word):
    plain, as_json = thusly_cli(*arguments.split()), thusly_cli(*arguments.split(), "--json")
    assert (plain.status, as_json.status, as_json.json["status"]) == (status, status, word)
    assert bool(plain.err) == (status >= 2)


def test_json_holds_all_that_a_program_writes(thusly_cli):
    result = thusly_cli("ask", "a.pl", "-q", "write(hi), X = f(_, [a, 1.5]), _Y = 1", "--json")
    term = {"functor": "f", "args": [{"var": "_1"}, ["a", 1.5]]}
    assert result.json == {"status": "complete", "answers": [{"X": term}], "output": "hi"}


def test_bad_input_gives_its_first_mistake_and_all_of_them(thusly_cli):
    Path("bad.pl").write_text("a(.\nb).\n")
    document = thusly_cli("ask", "bad.pl", "-q", "a", "--json").json
    assert [document["error"][name] for name in ("file", "line", "column")] == ["bad.pl", 1, 3]
    assert [problem["line"] for problem in document["problems"]] == [1, 2]


def test_users_text_cannot_steer_the_terminal(thusly_cli):
    Path("t.rules").write_text("record t(text).\nt('\\e[2J[red]x').")
    Path("bad.rules").write_text("t(\x1b[2J).")
    shown, refused = thusly_cli("run", "t.rules", "--show", "t"), thusly_cli("run", "bad.rules")
    assert "\\x1b[2J[red]x" in shown.out
    assert "\x1b" not in shown.out + refused.err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("deep.pl", "p(" + "f(" * 10**6 + "a" + ")" * 10**6 + ")."),
        ("deep.rules", "n(0). p(X) if n(X) and " + "not " * 1000 + "n(X)."),
        ("long.pl", "p(" + "9" * (10**6 + 1) + ")."),
    ],
    ids=lambda text: text[:10],
)
def test_input_past_a_limit_names_the_limit(thusly_cli, name, text):
    Path(name).write_text(text)
    result = thusly_cli("ask", name, "-q", "p(X)")
    assert result.status == 2
    assert "set the environment variable THUSLY_MAX_" in result.err


def test_a_long_list_and_a_long_rule_simply_work(thusly_cli):
    chain = " and ".join(f"e(X{at}, X{at + 1})" for at in range(60))
    items = ",".join(map(str, range(200_000)))
    Path("long.rules").write_text(
        f"e(1, 1). l([{items}]).\np(N) if {chain} and l(L) and length(L, N)."
    )
    assert thusly_cli("run", "long.rules", "--show", "p", "--json").json["facts"] == {
        "p": [[200_000]]
    }


def start(*arguments, **streams):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.Popen([*THUSLY, *arguments], text=True, **pipes)


@on_posix
@pytest.mark.parametrize("goal", ["between(1, inf, X)", "repeat, write(x), nl, fail"])
def test_a_closed_pipe_ends_quietly(goal):
    with start("ask", "a.pl", "-q", goal) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@on_posix
def test_ctrl_c_ends_with_one_word():
    default_interrupt = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    goal = "write(x), nl, flush_output, repeat, fail"
    with start("ask", "a.pl", "-q", goal, preexec_fn=default_interrupt) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("Interrupted.\n", 130)


@pytest.mark.skipif(
    not os.path.exists("/dev/full"), reason="there is no device that is always full"
)
def test_a_full_disk_is_reported():
    with open("/dev/full", "w") as full, start("ask", "a.pl", "-q", "n(X)", stdout=full) as process:
        assert "No space left" in process.stderr.read()
        assert process.wait() == 2


def test_the_version(thusly_cli):
    from importlib.metadata import version

    assert thusly_cli("--version").out == f"thusly {version('thusly')}\n"


def test_the_shell_completes_commands_and_options():
    def complete(line):
        words = {
            "COMP_WORDS": line,
            "COMP_CWORD": str(line.count(" ")),
            "_THUSLY_COMPLETE": "complete_bash",
        }
        return subprocess.run(
            THUSLY, env={**os.environ, **words}, capture_output=True, text=True
        ).stdout.split()

    assert complete("thusly kn") == ["knight"]
    assert complete("thusly ask --lim") == ["--limit"]
