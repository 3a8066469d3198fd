import io

import pytest

import thusly


def prolog(text="", allow_files=True):
    return thusly.parse(text, name="test.pl", allow_files=allow_files, warn=False).start()


def first(kb, goal, **values):
    return next(iter(kb.ask(goal, **values)))


@pytest.mark.parametrize(
    "goal",
    [
        "open(F, read, _)",
        "open(F, write, _)",
        "open(F, append, _, [])",
        "see(F)",
        "tell(F)",
        "append(F)",
        "exists_file(F)",
        "exists_directory(F)",
        "delete_file(F)",
        "read_file_to_terms(F, _, [])",
        "use_module(F)",
    ],
)
def test_files_are_out_of_reach_unless_allowed(goal, tmp_path):
    (path := tmp_path / "kept.pl").write_text("kept.")
    with pytest.raises(thusly.Error, match="allow_files=True"):
        prolog(allow_files=False).holds(goal, F=str(path))
    assert path.read_text() == "kept."


def test_a_pipe_cannot_be_opened():
    with pytest.raises(thusly.Error, match="expected a file"):
        prolog().holds("open(pipe(true), read, _)")


def test_terms_written_to_a_file_are_read_back(tmp_path):
    kb, path = prolog(), str(tmp_path / "terms.pl")
    assert kb.holds("tell(F), portray_clause(p('É', [1])), told", F=path)
    assert kb.holds("open(F, append, S), format(S, '~q.~n', [a - -1]), close(S)", F=path)
    answer = first(kb, "see(F), read(A), read(B), read(C), seen", F=path)
    assert [str(answer[name]) for name in "ABC"] == ["p('É',[1])", "a- -1", "end_of_file"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_alike_however_it_was_saved(encoding, line_end, tmp_path):
    (path := tmp_path / "text").write_bytes(f"café{line_end}p(1).{line_end}".encode(encoding))
    goal = "open(F, read, S), read_line_to_string(S, Line), read(S, p(N)), close(S)"
    answer = first(prolog(), goal, F=str(path))
    assert (answer["Line"], answer["N"]) == ("café", 1)


def test_bytes_are_kept_as_they_are(tmp_path):
    kb, path = prolog(), tmp_path / "bytes"
    write = "open(F, write, S, [type(binary)]), maplist(put_byte(S), [13, 10, 0, 255]), close(S)"
    assert kb.holds(write, F=str(path))
    assert path.read_bytes() == b"\r\n\0\xff"
    read = "open(F, read, S, [type(binary)]), maplist(get_byte(S), [13, 10, 0, 255, -1]), close(S)"
    assert kb.holds(read, F=str(path))


def test_a_syntax_error_in_a_file_has_its_place_and_reading_goes_on(tmp_path):
    (path := tmp_path / "terms").write_text("a.\nb c.\nd.\n")
    kb = prolog()
    with pytest.raises(thusly.Error) as caught:
        kb.holds("open(F, read, _, [alias(in)]), read(in, _), read(in, _)", F=str(path))
    assert (caught.value.line, caught.value.column) == (2, 3)
    assert kb.holds("read(in, d), close(in)")


def test_reading_takes_no_line_before_it_is_needed(monkeypatch):
    monkeypatch.setattr("sys.stdin", typed := io.StringIO("f(X,\n 'a. b', X). g.\nlater.\n"))
    goal = "read_term(f(_, Text, _), [variable_names([Name = _])]), read(Next)"
    assert first(prolog(), goal) == {"Text": "a. b", "Name": "X", "Next": "g"}
    assert typed.read() == "later.\n"


@pytest.mark.parametrize("ending", ["fail", "throw(out)"])
def test_output_is_restored_when_a_captured_goal_does_not_succeed(ending, capsys):
    goal = f"catch(with_output_to(atom(_), (write(lost), {ending})), _, fail) ; write(seen)"
    assert prolog().holds(goal)
    assert capsys.readouterr().out == "seen"


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("open(F, read, _)", "there is no file"),
        ("open(F, sideways, _)", "expected an io mode"),
        ("write(user_input, a)", "no permission to output"),
        ("open_string(a, S), close(S), get_char(S, _)", "there is no stream"),
    ],
)
def test_misused_streams_are_errors(goal, words, tmp_path):
    with pytest.raises(thusly.Error, match=words):
        prolog().holds(f"atom(F), {goal}", F=str(tmp_path / "absent"))


@pytest.mark.filterwarnings("error::thusly.RuleWarning")
def test_a_file_that_is_opened_as_latin_1_gets_no_warning(tmp_path):
    (tmp_path / "a.txt").write_bytes("zoë.".encode("latin-1"))
    kb = thusly.parse("", name="a.pl", allow_files=True).start()
    goal = "open(F, read, S, [encoding(iso_latin_1)]), read(S, zoë)"
    assert kb.holds(goal, F=str(tmp_path / "a.txt"))
