"""The @tool decorator, and the schemas that a tool shows."""

import asyncio
import datetime
from typing import Annotated, Literal

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from support.schemas import portable
from support.toolbox import Tool, ToolError, tool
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

    assert (book.read_only, book.trusted, book.private, book.outbound) == (False, False, True, True)
    assert (today.read_only, today.trusted, today.private, today.outbound) == (True, False, False, True)
    assert today.parameters == {"type": "object", "properties": {}, "additionalProperties": False}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(x: int): pass", "needs a docstring"),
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


def test_an_argument_of_the_wrong_type_is_a_refusal():
    with pytest.raises(ToolError, match="day"):
        book(day="some day", guest={"name": "Ada"})


def test_async_tools_get_typed_arguments_and_share_one_event_loop():
    @tool
    async def weekday(day: datetime.date):
        """Name the day."""
        await asyncio.sleep(0)
        return day.strftime("%A"), asyncio.get_running_loop()

    (name, loop), (_, next_loop) = weekday(day="2030-01-31"), weekday(day="2030-02-01")
    assert name == "Thursday" and loop is next_loop


@pytest.mark.parametrize(
    ("schema", "shown"),
    [
        ({"type": "object"}, {"type": "object", "properties": {}}),
        ({"type": "array"}, {"type": "array", "items": {}}),
        ({"pattern": r"^\p{L}+$"}, {}),
        ({"pattern": "^[[:alpha:]]+$"}, {}),
        ({"patternProperties": {r"\p{L}": {}}, "additionalProperties": False}, {}),
        ({"anyOf": [{"$ref": "other.json"}, {"$dynamicRef": "other.json#a"}]}, {"anyOf": [{}, {}]}),
        ({"$ref": "#/default", "default": {"$ref": "other.json"}}, {"$ref": "#/default", "default": {}}),
    ],
)
def test_what_a_server_or_jsonschema_cannot_use_is_mended(schema, shown):
    assert portable({"properties": {"x": schema}}) == {"properties": {"x": shown}}


def test_properties_and_values_that_look_like_keywords_are_kept():
    names = {name: {"type": "string", "pattern": "^a"} for name in ("pattern", "$ref", "type", "default")}
    schema = {"properties": names, "default": {"type": "object", "pattern": "("}}
    assert portable(schema) == schema


WORDS = st.sampled_from(
    ["type", "object", "pattern", "patternProperties", "properties", "$ref", "const", "("]
)


@given(
    st.recursive(st.none() | st.integers() | WORDS, lambda each: st.dictionaries(WORDS, each), max_leaves=8)
)
def test_no_schema_keeps_a_reference_to_another_document(schema):
    assert "'$ref': '" not in repr(portable(schema))
