"""The simulated model reads a result however it is encoded."""

import json

from hypothesis import given
from hypothesis import strategies as st

from steps.trial.desk.reading import states

ENCODINGS = [
    json.dumps,
    lambda value: json.dumps(json.dumps(value)),
    lambda v: json.dumps(v, ensure_ascii=False),
]


@given(st.text(st.characters(categories=["L", "N", "P", "Z"], max_codepoint=0xFFFF, exclude_characters="\\")))
def test_a_text_is_found_in_any_encoding(text):
    assert all(states(encode({"note": text}), text) for encode in ENCODINGS)


@given(st.integers(0, 10**6))
def test_an_amount_is_found_however_it_is_written_and_no_other_is(cents):
    for text in (f"${cents / 100:,.2f}.", json.dumps({"cost": cents / 100})):
        assert states(text, cents / 100) and not states(text, cents / 100 + 0.05)
