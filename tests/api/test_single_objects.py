"""One model or function given where another shape is needed gets the mend."""

import pydantic
import pytest

import thusly

PROGRAM = thusly.parse("""
    record order(id: int, total: decimal).
    decision fee(total: decimal) gives (fee: int):
      | total | fee |
      | -     | 1   |.
""")


class Order(pydantic.BaseModel):
    id: int
    total: int


def test_add_all_does_not_take_a_models_fields_for_rows():
    with pytest.raises(thusly.Error, match="Put it in a list"):
        PROGRAM.start().add_all("order", Order(id=1, total=2))


def test_decide_says_how_to_give_a_model():
    order = Order(id=1, total=2)
    with pytest.raises(thusly.Error, match=r"vars\(inputs\)"):
        PROGRAM.decide("fee", order)
    assert PROGRAM.decide("fee", vars(order)) == {"fee": 1}


def test_add_says_how_to_give_a_model():
    with pytest.raises(thusly.Error, match=r'add_all\("order", \[row\]\)'):
        PROGRAM.start().add("order", Order(id=1, total=2))


def test_a_watcher_of_one_argument_is_refused_before_any_change_can_fail():
    kb = PROGRAM.start()
    with pytest.raises(thusly.Error, match="two arguments"):
        kb.watch("order", lambda rows: None)
    assert kb.add("order", 1, 2)
