"""The mend that is offered for what beginners write."""

import pytest

import thusly


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("If at(X) Then at(b).", "Write `if`."),
        ("Rule go: if at(a) then at(b).", "starts with `rule`"),
        ("IF at(a) THEN at(b) ELSE at(c).", "no `else`"),
        ("p(X) when n(X).", "Write `if` for `when`."),
        ("p(X) :- n(X) AND m(X).", "write `,` for and"),
        ("p(X) :- n(X), if X > 0 then true.", "( Condition -> Then ; Else )"),
        ("p(X) if n(X) and X => 3.", "Write `>=`"),
        ("p(X) :- n(X), X => 3.", "Write `>=`"),
        ("p(X) <- n(X).", "`head :- body.`"),
        ("n(X) -> p(X).", "conclusion first"),
        ("p :- q. !.", "meant to be a comma"),
        (".5::a.", "write `0.5`"),
        ("0.1::a;.25::b.", "write `0.25`"),
        ("p(X) :- X is 1-.5.", "write `0.5`"),
        ("p(1).5::a.", "needs a space"),
        ("p().", "has no brackets"),
    ],
)
def test_a_beginners_mistake_is_given_its_mend(text, mend):
    with pytest.raises(thusly.Error) as caught:
        thusly.parse(text)
    assert mend in str(caught.value)
