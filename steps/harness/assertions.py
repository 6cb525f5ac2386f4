"""Assertions that several suites make."""

import json
from typing import Any

from grader.api import Mismatch, expect, expect_equal, show

AN_ERROR = """a JSON object, as a string, such as '{"error": "what went wrong"}'"""


def decoded(content: Any, subject: str, expected: str = "a string of JSON") -> Any:
    if not isinstance(content, str):
        raise Mismatch(f"{subject} must be a string. Use json.dumps.", expected, show(content))
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise Mismatch(f"{subject} must be valid JSON. Use json.dumps.", expected, show(content)) from None


def expect_error(content: Any, subject: str, *, naming: str = "") -> dict[str, Any]:
    """`subject` begins a sentence, as in "The result for an unknown tool"."""
    expect(content is not None, f"{subject} must be an error.", AN_ERROR, content)
    error: dict[str, Any] = decoded(content, subject, AN_ERROR)
    text = error.get("error") if isinstance(error, dict) else None
    message = f'{subject} must be an error, with a non-empty string under "error".'
    expect(isinstance(text, str) and text, message, AN_ERROR, content)
    expect(naming in str(text), f'{subject} must have {naming!r} in its "error" string.', naming, text)
    return error


def expect_fields(record: Any, fields: dict[str, Any], message: str) -> None:
    """Other keys in the record are fine."""
    present = {key: record[key] for key in fields if key in record} if isinstance(record, dict) else record
    expect_equal(present, fields, message)


def without_nulls(value: Any) -> Any:
    """In a message, a null field and an absent one count the same."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value
