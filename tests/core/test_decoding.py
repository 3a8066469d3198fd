import pytest

import thusly
from thusly.core.decoding import decode, stated_encoding

pytestmark = pytest.mark.filterwarnings("error::thusly.RuleWarning")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["", "a", "=\\=", ";;✓", "a('✓├─€§¶×÷').", "1,Иван\r\n2,東京\r\n"])
def test_unicode_is_read_in_silence_however_little_it_looks_like_prose(text, encoding):
    assert decode(text.encode(encoding), "a") == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["p(a).\n", "(3 B e)", "a('✓├─€§¶×÷').", "1,Иван\r\n2,東京\r\n"])
def test_utf_16_needs_no_byte_order_mark(text, encoding):
    assert decode(text.encode(encoding), "a") == text


@pytest.mark.parametrize(
    ("data", "place", "text"),
    [
        ("Zoë\n".encode() + b"1\xe9", "2:2", "ZoÃ«\n1é"),
        ("a\r\nb,Иван".encode("cp1251"), "2:3", "a\r\nb,Èâàí"),
    ],
)
def test_a_file_that_is_not_unicode_gets_a_warning_at_the_first_such_byte(data, place, text):
    with pytest.warns(thusly.RuleWarning, match=f"(?s)^a:{place}: .* Windows-1252.*--encoding"):
        assert decode(data, "a") == text


@pytest.mark.parametrize("stated", ["cp1251", "KOI8-R", "shift-jis", "utf-16-be", "utf-8"])
def test_a_stated_encoding_is_for_the_files_that_are_not_unicode(stated):
    with stated_encoding(stated):
        for saved in stated, "utf-8", "utf-8-sig", "utf-16":
            assert decode("1,Иван\n".encode(saved), "a") == "1,Иван\n"


@pytest.mark.parametrize(
    ("data", "stated", "message"),
    [
        (b"a. % \xe9\nb. % \x8d\n", None, "a:2:6: error: the byte 0x8D here is no character in"),
        (b"likes(a).\nb\0(c).\n\n", None, "a:2:2: error: this is not a text file"),
        (b"\xef\xbb\xbfa\n\xe9", None, "a:2:1: error: the byte 0xE9 .* UTF-8"),
        (b"a\n\xe9", "utf-8", "a:2:1: error: the byte 0xE9 .* utf-8"),
        (b"a", "base64", "there is no encoding `base64`"),
    ],
)
def test_what_cannot_be_decoded_has_its_place_and_cause(data, stated, message):
    with pytest.raises(thusly.Error, match=message), stated_encoding(stated):
        decode(data, "a")


def test_python_takes_an_encoding_for_rules_what_they_consult_and_facts(tmp_path):
    (tmp_path / "a.pl").write_text(":- consult(b). :- dynamic n/2.")
    (tmp_path / "b.pl").write_text("n(1, 'Иван').", "cp1251")
    (tmp_path / "a.csv").write_text("2,Пётр", "cp1251")
    kb = thusly.load(tmp_path / "a.pl", allow_files=True, encoding="cp1251").start()
    kb.add_file("n", tmp_path / "a.csv", encoding="cp1251")
    assert kb.facts("n") == [(1, "Иван"), (2, "Пётр")]
    [doubt] = thusly.load(tmp_path / "b.pl", warn=False).warnings
    assert "not Unicode" in doubt.message
