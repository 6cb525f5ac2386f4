"""The @tool decorator, and what step 24 is given."""

import datetime
from typing import Annotated, Literal

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from support.mentions import mentions
from support.toolbox import Tool, tool
from tools import TOOL_SPECS


class Guest(BaseModel):
    name: str


@tool
def book(
    day: datetime.date,
    guest: Guest,
    seats: Annotated[int, Field(description="How many people.", ge=1)] = 2,
    room: Literal["bar", "garden"] = "bar",
):
    """Book a table.

    It is kept for an hour.
    """
    return day.strftime("%A"), guest.name, seats, room


def test_a_spec_comes_from_the_signature():
    spec = book.spec["function"]
    assert (spec["name"], spec["description"]) == ("book", "Book a table.\n\nIt is kept for an hour.")
    assert spec["parameters"]["required"] == ["day", "guest"]
    assert spec["parameters"]["properties"]["seats"] == {
        "type": "integer",
        "description": "How many people.",
        "minimum": 1,
        "default": 2,
    }


@pytest.mark.parametrize("change", [{"seats": 0}, {"room": "roof"}, {"guest": {}}, {"table": 4}])
def test_the_schema_refuses_what_the_signature_does(change):
    arguments = {"day": "2030-01-31", "guest": {"name": "Ada"}}
    validator = jsonschema.Draft202012Validator(book.parameters)
    assert validator.is_valid(arguments) and not validator.is_valid(arguments | change)


def test_json_arguments_become_the_annotated_types():
    assert book(day="2030-01-31", guest={"name": "Ada"}) == ("Thursday", "Ada", 2, "bar")


def test_a_tool_is_assumed_unsafe_until_it_is_declared_otherwise():
    @tool(read_only=True, private=False)
    def today():
        """Give the date."""

    assert (book.read_only, book.trusted, book.private) == (False, False, True)
    assert (today.read_only, today.trusted, today.private) == (True, False, False)
    assert today.parameters == {"type": "object", "properties": {}, "additionalProperties": False}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(x: int): pass", "needs a docstring"),
        ("async def f(): 'Doc.'", "cannot be `async def`"),
        ("def f(*words): 'Doc.'", r"cannot take \*words"),
        ("def f(x, /): 'Doc.'", "cannot take x"),
        ("def größe(): 'Doc.'\nf = größe", "ASCII"),
    ],
)
def test_a_function_that_cannot_be_a_tool_is_refused_with_the_cause(source, cause):
    names = {}
    exec(source, names)
    with pytest.raises(ValueError, match=cause):
        tool(names["f"])


def test_an_existing_spec_is_kept():
    assert [Tool.from_spec(spec, print).spec for spec in TOOL_SPECS] == TOOL_SPECS


QUESTION = "Refund $1,200.50 on order NW-1003 (2 boxes), and mail ada@shop.example: see https://a.example/7."


@pytest.mark.parametrize("value", ["refund", "nw-1003", 1200.5, 2, "ada@shop.example", "https://a.example/7"])
def test_what_a_question_mentions(value):
    assert mentions(QUESTION, value)


@pytest.mark.parametrize(
    "value", ["fund", "NW-100", "shop.example", "https://a.example", 1003, -1003, 1, 200.5, 50, 7, "", " "]
)
def test_a_part_of_a_word_or_number_is_not_mentioned(value):
    assert not mentions(QUESTION, value)


@pytest.mark.parametrize("value", [None, True, [], {}, [1], float("nan"), 10**400])
def test_other_values_are_never_mentioned(value):
    assert not mentions("None True 1 [] {} [1] nan", value)


@given(st.integers(1, 10**9), st.integers(1, 10**9), st.sampled_from(["${:,.2f}.", "{} dollars", "({:.2f})"]))
def test_an_amount_mentions_only_itself(cents, other, form):
    text = f"Refund {form.format(cents / 100)}"
    assert mentions(text, cents / 100)
    assert mentions(text, other / 100) == (other == cents)


@given(st.text().filter(str.strip))
def test_any_text_is_mentioned_where_it_stands_alone(text):
    assert mentions(f"Send {text} today", text)
