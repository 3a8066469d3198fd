import errno
import os

import pytest

import thusly
from thusly.core.files import read_source, write_text


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    path = tmp_path / "a.rules"
    path.write_bytes(f"likes(zoë, tea).{line_end}% €{line_end}".encode(encoding))
    assert read_source(path).text == "likes(zoë, tea).\n% €\n"


def test_a_letter_and_its_accent_saved_apart_are_one_letter(tmp_path):
    (tmp_path / "a.rules").write_text("likes(zoe\u0308).", encoding="utf-8")
    assert thusly.load(tmp_path / "a.rules").start().facts("likes") == [("zoë",)]


def test_a_binary_file_is_refused(tmp_path):
    path = tmp_path / "a.rules"
    path.write_bytes(bytes(range(256)) * 4)
    with pytest.raises(thusly.Error, match="not a text file"):
        thusly.load(path)


def test_a_missing_file_gets_a_did_you_mean(tmp_path):
    (tmp_path / "orders.rules").touch()
    with pytest.raises(thusly.Error, match=r"Did you mean `orders\.rules`"):
        thusly.load(tmp_path / "order.rules")


def test_a_file_past_the_limit_is_refused_and_the_limit_can_be_raised(tmp_path, monkeypatch):
    path = tmp_path / "a.rules"
    path.write_text("a." + " " * 2**20)
    monkeypatch.setenv("THUSLY_MAX_FILE_MB", "1")
    with pytest.raises(thusly.Error, match="THUSLY_MAX_FILE_MB"):
        thusly.load(path)
    monkeypatch.setenv("THUSLY_MAX_FILE_MB", "2")
    assert thusly.load(path).start().holds("a")


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "out.csv"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(thusly.Error, match="no space left"):
        write_text(path, "new")
    assert path.read_text() == "old"
    assert os.listdir(tmp_path) == ["out.csv"]


def test_an_unwritable_path_is_an_error(tmp_path):
    with pytest.raises(thusly.Error, match="There is no folder"):
        write_text(tmp_path / "absent" / "out.csv", "text")
