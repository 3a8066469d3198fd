import json
import pickle
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import thusly
from thusly import Failure, Proof, Term
from thusly.core.cells import Struct
from thusly.core.terms import CONS, NIL

LONG = 100_000


def chain(length):
    """Each step holds a list that is one longer than the last's."""
    items = NIL
    proof = Proof("told", Struct("size", (items, 0)))
    for size in range(1, length):
        items = Struct(CONS, (size, items))
        proof = Proof("clause", Struct("size", (items, size)), (proof,), _bindings=(("L", items),))
    return proof


def test_a_long_chain_is_folded_in_every_rendering():
    long_chain = chain(LONG)
    text = str(long_chain)
    assert len(text.splitlines()) < 24
    assert text.endswith("[99,989 levels folded]")
    assert "levels folded" in long_chain.to_html(depth=LONG)
    assert "levels folded" in "".join(ElementTree.fromstring(long_chain.to_svg(LONG)).itertext())
    assert json.loads(json.dumps(long_chain.to_json()))["holds"] is True
    assert len(repr(long_chain)) < 200
    assert sum(1 for _ in long_chain.walk()) == LONG


def test_a_long_chain_can_be_pickled_and_compared():
    long_chain = chain(10_000)
    copy = pickle.loads(pickle.dumps(long_chain))
    assert copy == long_chain
    assert hash(copy) == hash(long_chain)
    assert copy.height == 9_999


def test_a_difference_at_the_bottom_makes_proofs_unequal():
    proof = chain(2)
    assert proof == chain(2)
    assert proof != replace(proof, because=(replace(proof.because[0], line=3),))


def test_deep_text_stops_indenting():
    lines = chain(400).to_text(depth=400).splitlines()
    assert len(lines) == 400
    assert lines[-1].strip() == "(399) └─ ✓ size([], 0)"
    assert len(lines[-1]) < 120


def test_a_shared_part_is_given_once():
    proof = Proof("told", "base")
    for level in range(60):
        proof = Proof("definition", Struct("p", (level,)), (proof, proof))
    text = proof.to_text(depth=100)
    assert len(text.splitlines()) == 121
    assert text.count("see above") == 59
    first, second = proof.to_json()["because"]
    assert first["because"]
    assert (second["see"], second["because"]) == (first["id"], [])


def test_a_folded_failure_still_shows_its_cause():
    failure = Failure("missing", "edge", note="no such fact")
    for step in range(500):
        failure = Failure("definition", Struct("reach", (step,)), (failure,))
    assert str(failure).endswith("✗ edge  [no such fact, 490 levels down]")


def test_depth_folds_and_must_be_a_count():
    assert chain(5).to_text(0) == "✓ size([4, 3, 2, 1], 4)  [4 levels folded]"
    assert chain(5).to_json(1)["because"][0]["folded"] == 3
    with pytest.raises(thusly.Error, match="`depth` must be"):
        chain(5).to_text(-1)


def test_steps_are_plain_data():
    proof = chain(3)
    assert proof.goal == Term("size", [[2, 1], 2])
    assert proof.bindings == {"L": [2, 1]}
    assert proof
    assert not Failure("missing", "p")


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.open, self.seen, self.text = [], set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.open.append(tag)
        self.seen.add(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text():
    odd = '<b>[red]&"\x1b[2J\n'
    leaf = Proof("told", Struct("said", (odd,)), file=odd, line=1)
    proof = Proof("written", odd, (Proof("test", "t", (leaf,), _label=odd), leaf), note=odd)
    assert "\x1b" not in str(proof)
    assert len(str(proof).splitlines()) == 4
    page = Tags(proof._repr_html_())
    assert (page.open, page.seen) == ([], {"div", "details", "summary", "span", "small"})
    assert '<b>[red]&"' in page.text
    picture = ElementTree.fromstring(proof.to_svg())
    assert {each.tag.split("}")[1] for each in picture} == {"title", "rect", "text", "path"}
