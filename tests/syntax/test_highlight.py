from hypothesis import given
from hypothesis import strategies as st
from pygments.token import Comment, Error, Keyword, Name, Number, String

from thusly.syntax.highlight import RulesLexer


def test_each_part_of_a_rule_has_its_own_token():
    text = "rule pay priority 2: if order(id: O, cost: 'a%b') THEN set cost(O, 1.5). % done"
    tokens = list(RulesLexer().get_tokens(text))
    for token in [
        (Name.Class, "pay"),
        (Keyword, "priority"),
        (Keyword, "THEN"),
        (Keyword, "set"),
        (Name.Attribute, "cost"),
        (Name.Function, "cost"),
        (Name.Variable, "O"),
        (String, "'a%b'"),
        (Number.Float, "1.5"),
        (Comment.Single, "% done"),
    ]:
        assert token in tokens


@given(st.text())
def test_any_text_comes_back_whole(text):
    tokens = list(RulesLexer().get_tokens_unprocessed(text))
    assert "".join(value for _, _, value in tokens) == text
    assert all(kind is not Error for _, kind, _ in tokens)


def test_tables_and_tests_are_statements_and_their_words_stay_names_elsewhere():
    text = """decision t(a) gives (b) by first:
      | a      | b  |
      | O'Neil | 5% |.
    test "x": given p expect q.
    test(given). decision(gives, expect)."""
    tokens = [(str(kind), value) for kind, value in RulesLexer().get_tokens(text)]
    keywords = [value for kind, value in tokens if "Keyword" in kind]
    assert keywords == ["decision", "gives", "by", "test", "given", "expect"]
    assert not any("Error" in kind or "Comment" in kind for kind, _ in tokens)
