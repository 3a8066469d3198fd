import io

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

import thusly
from thusly.cli import repl_terminal
from thusly.cli.toplevel import TopLevel

FAMILY = "parent(ann, bob).\nparent(bob, cal).\ngrand(X, Z) :- parent(X, Y), parent(Y, Z).\n"


@pytest.fixture
def family(tmp_path, monkeypatch):
    monkeypatch.setenv("THUSLY_HISTORY", str(tmp_path / "history"))
    (path := tmp_path / "family.pl").write_text(FAMILY)
    return path


def top_level(path):
    return TopLevel(lambda: thusly.load(path).start(), None, None, None)


@pytest.fixture
def typing(family, capsys):
    """What the prompt prints when these keys are pressed, and then Ctrl-D."""

    def press(keys):
        with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
            keyboard.send_text(keys + "\x04")
            assert repl_terminal.converse(top_level(family)) == 0
        return capsys.readouterr().out.splitlines()[1:]

    return press


@pytest.mark.parametrize(
    ("goals", "printed"),
    [
        ("parent(X, Y).", "X = ann,\nY = bob ;\nX = bob,\nY = cal.\n"),
        ("parent(ann,\n  bob). parent(cal, _).\n% done\n", "true.\nfalse.\n"),
        ("\ufeff?- parent(ann, X).\r\n\r\nX = 1", "X = bob.\nX = 1.\n"),
        ("X = Y, Z = [X, 'A b'|_T].", "X = Y,\nZ = [X, 'A b'|_2].\n"),
        ("X = (a :- b).", "X = (a:-b).\n"),
        ("write(hello).", "hello\ntrue.\n"),
        ("read(X).\ntyped.\nY = 1.", "X = typed.\nY = 1.\n"),
        (
            "read(X).\ntom. % a name\nread_line_to_string(user_input, S).\nnext\n",
            "X = tom.\nS = next.\n",
        ),
        ("read(X).\ntom. bob.\nread(Y).\n", "X = tom.\nY = bob.\n"),
        ("op(700, xfx, likes).\nX = [a likes b].", "true.\nX = [a likes b].\n"),
        ("assertz(parent(cal, dee)).\nmake.\nparent(cal, X).", "true.\ntrue.\nfalse.\n"),
        ("halt.\nX = 1.", ""),
    ],
)
def test_piped_goals_are_answered_in_full(goals, printed, family, thusly_cli):
    family.write_text(f":- dynamic parent/2.\n{FAMILY}")
    result = thusly_cli("repl", family, input=goals)
    assert (result.status, result.out, result.err) == (0, printed, "")


def test_a_mistake_is_placed_and_the_next_goal_is_answered(family, thusly_cli):
    result = thusly_cli("repl", family, input="true.\nparent(a b).\nparnet(X, Y).\nX = 1.\na :- b.")
    assert "the prompt takes goals" in result.err
    assert (result.status, result.out) == (2, "true.\nX = 1.\n")
    assert ":2:10: error" in result.err
    assert "Did you mean `parent/2`?" in result.err


def test_json_holds_each_goal_with_its_answers_and_output(family, thusly_cli):
    goals = "grand(X, _), write(hi).\nrepeat, fail.\n"
    result = thusly_cli("repl", family, "--json", "--max-steps", 1000, input=goals)
    first, second = result.json["queries"]
    assert (first["answers"], first["output"]) == ([{"X": "ann"}], "hi")
    assert (result.status, result.json["status"], second["status"]) == (3, "limit", "limit")


def test_limit_cuts_endless_answers(thusly_cli):
    assert thusly_cli("repl", "--limit", 2, input="between(1, inf, X).").out == "X = 1 ;\nX = 2.\n"


def test_a_trace_shows_all_four_ports(family, thusly_cli):
    family.write_text("p(1).\np(2).\nq(2).\nr(X) :- p(X), q(X).\n")
    traced = thusly_cli("repl", family, input="trace.\nr(X).\nnotrace.\nr(2).\n").err
    ports = [line.split()[0] + line.split()[2][0] for line in traced.splitlines()]
    expected = "Call:r Call:p Exit:p Call:q Fail:q Redo:p Exit:p Call:q Exit:q Exit:r"
    assert [port for port in ports if port[-1] != "n"] == expected.split()


def test_why_and_run_work_on_rule_files(tmp_path, thusly_cli):
    (path := tmp_path / "lamp.rules").write_text(
        "dark. lit if on.\nif dark then on and not dark.\n"
    )
    result = thusly_cli("repl", path, input="lit.\nrun.\nlit.\nwhy(lit).\n")
    assert result.status == 0
    assert result.out.startswith("false.\n")
    assert "lit  [definition, lamp.rules:1]" in result.out


def test_make_loads_changes_and_keeps_the_old_program_after_a_mistake(family):
    top = top_level(family)
    top.load()
    family.write_text("parent(eve, fay).")
    list(top.answers("make."))
    family.write_text("parent(oops")
    with pytest.raises(thusly.Error):
        list(top.answers("make."))
    assert list(top.answers("parent(X, _).")) == [{"X": "eve"}]


def test_a_semicolon_asks_for_more_and_enter_stops(typing):
    assert typing("between(1, 9, X).\r;\rX = 1.\r") == ["X = 1 ;", "X = 2 .", "X = 1."]


def test_a_goal_goes_on_until_its_full_stop(typing):
    assert typing("X = 'a. b',\rY = 2\r.\r") == ["X = 'a. b',", "Y = 2."]


def test_goals_are_kept_for_the_next_time(typing, family):
    typing("X = 41.\r")
    assert "X = 41." in family.with_name("history").read_text()


def test_skipping_hides_a_goals_insides(typing):
    lines = typing("trace.\rgrand(ann, cal).\rsn")
    assert [line.split()[0] for line in lines if "?" in line] == ["Call:", "Exit:"]


def test_completion_offers_the_programs_names_first(family):
    top = top_level(family)
    top.load()
    offered = repl_terminal._NameCompleter(top).get_completions(
        Document("true, par"), CompleteEvent()
    )
    assert [completion.text for completion in offered] == ["parent", "partition"]


def test_clauses_can_be_typed_after_consulting_user(thusly_cli):
    typed = "[user].\np(1).\nq(X) :-\n  p(X).\nend_of_file.\n[user].\nr.\nend_of_file.\nq(X), r.\n"
    result = thusly_cli("repl", input=typed)
    assert (result.status, result.out) == (0, "true.\ntrue.\nX = 1.\n")


def test_a_goal_does_not_read_the_end_of_a_line_that_another_goal_read(typing, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("tom.\nnext\n"))
    assert typing("read(X).\rread_line_to_string(user_input, S).\r") == ["X = tom.", "S = next."]
