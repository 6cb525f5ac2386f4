import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.checking.expect import Mismatch, expect_equal
from grader.sandbox.observation import Observation

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["events", "raised", "kind", "text", "message", "where"]), inner)
    ),
    max_leaves=12,
)


@given(st.text(max_size=20), st.integers(0, 3000), st.integers(0, 3000))
def test_long_values_that_differ_never_look_the_same(middle, before, after):
    actual, expected = ({"text": ["x" * before + part + "y" * after]} for part in (middle, middle + "!"))
    with pytest.raises(Mismatch) as caught:
        expect_equal(actual, expected, "Differs.")
    assert caught.value.actual != caught.value.expected
    assert len(caught.value.actual) < 400


def test_equality_is_that_of_json():
    expect_equal([1, float("nan")], [1.0, float("nan")], "The same.")
    with pytest.raises(Mismatch):
        expect_equal({"truncated": 1}, {"truncated": True}, "Differs.")


@given(JSON)
def test_whatever_a_worker_says_is_an_observation_or_a_crash(value):
    event = {"kind": "sent", "text": value}
    seen = Observation.from_json(json.dumps({"events": [event]}))
    assert seen.events == ([{**event, "where": None}] if isinstance(value, str) else [])
    assert bool(seen.stopped) != isinstance(value, str)
    assert Observation.from_json(json.dumps([value])).stopped
