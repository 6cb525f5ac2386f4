"""Assertions on a tool spec that a learner wrote."""

from typing import Any

import jsonschema

from grader.api import Mismatch, expect, expect_equal, show

FORM = '{"type": "function", "function": {"name": ..., "description": ..., "parameters": ...}}'


def function_in(spec: Any) -> dict[str, Any]:
    has_form = (
        isinstance(spec, dict) and spec.get("type") == "function" and isinstance(spec.get("function"), dict)
    )
    expect(has_form, "The spec must be in the chat completions tool format.", FORM, spec)
    return dict(spec["function"])


def expect_described(part: Any, subject: str, mentioning: str = "") -> None:
    text = part.get("description") if isinstance(part, dict) else None
    message = f'{subject} needs a "description". It is all that the model has to go by.'
    expect(isinstance(text, str) and text.strip(), message, "some text", text)
    message = f"{subject} must give its unit, or the model may send another."
    expect(mentioning.lower() in str(text).lower(), message, f"a description with {mentioning} in it", text)


def expect_named(spec: Any, name: str) -> None:
    expect_equal(function_in(spec).get("name"), name, "build_registry finds the function by the spec's name.")
    expect_described(function_in(spec), "The tool")


def schema_in(spec: Any) -> dict[str, Any]:
    schema = function_in(spec).get("parameters")
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise Mismatch('"parameters" must describe an object.', '{"type": "object", ...}', show(schema))
    try:
        jsonschema.Draft202012Validator.check_schema(schema)
    except jsonschema.SchemaError as error:
        message = f'"parameters" is not a valid JSON Schema, at {error.json_path}.'
        raise Mismatch(message, "a valid schema", error.message[:300]) from None
    return schema


def expect_properties(spec: Any, names: list[str], kind: str) -> None:
    """The schema is read and never run here: a learner's pattern or $ref must not run in the grader."""
    schema = schema_in(spec)
    properties = schema.get("properties", {})
    expect_equal(
        sorted(properties), sorted(names), 'The "properties" must be the parameters of the function.'
    )
    for name, part in properties.items():
        got = part.get("type") if isinstance(part, dict) else part
        expect_equal(kind if got == [kind] else got, kind, f'The "type" of {name}:')


def expect_closed(spec: Any, names: list[str]) -> None:
    schema = schema_in(spec)
    expect_equal(sorted(schema.get("required", [])), sorted(names), 'Every property must be in "required".')
    closed = False in (schema.get("additionalProperties"), schema.get("unevaluatedProperties"))
    message = "No other properties are allowed: one would reach the function as an unknown keyword."
    expect(closed, message, '"additionalProperties": False', schema.get("additionalProperties"))
