import pytest

import thusly


@pytest.mark.parametrize("goal", ["ratio(a, _)", "not ratio(a, _)", "s(K, _, _) and ratio(K, 3)"])
def test_an_error_in_a_definition_is_raised_with_its_values_and_is_never_a_no(goal):
    kb = thusly.parse("s(a, 6, 2). s(b, 6, 0). ratio(K, Q) if s(K, A, B) and Q is A / B.").start()
    with pytest.raises(thusly.Error, match="division by zero") as raised:
        kb.why(goal)
    assert "K = b, A = 6, B = 0" in raised.value.hint
