"""Makes a tool's JSON Schema one that model servers accept, and that jsonschema can check offline."""

import re
import warnings
from typing import Any

REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
EXAMPLES = ("const", "default", "enum", "examples")  # these hold values, and not schemas
BY_NAME = ("properties", "$defs", "definitions")  # these hold schemas, under names that may be any word


def portable(schema: Any, is_value: bool = False) -> Any:
    """A copy that accepts all that `schema` accepts. What is left out is for the tool itself to check."""
    if isinstance(schema, list):
        return [portable(each, is_value) for each in schema]
    if not isinstance(schema, dict):
        return schema
    copy: dict[str, Any] = {}
    for key, value in schema.items():
        if key in BY_NAME and isinstance(value, dict) and not _is_remote("$ref", value.get("$ref")):
            copy[key] = {name: portable(each, is_value) for name, each in value.items()}
        elif not _is_remote(key, value):  # even in a value: another $ref can point there
            copy[key] = portable(value, is_value or key in EXAMPLES)
    if is_value:
        return copy
    if not _compiles(copy.get("pattern", "")):
        del copy["pattern"]
    if isinstance(patterns := copy.get("patternProperties"), dict) and not all(map(_compiles, patterns)):
        del copy["patternProperties"]
        copy.pop("additionalProperties", None)
    if copy.get("type") == "object":
        copy.setdefault("properties", {})
    if copy.get("type") == "array":
        copy.setdefault("items", {})
    return copy


def _is_remote(key: str, value: Any) -> bool:
    """jsonschema would fetch such an address, and so would some model servers."""
    return key in REFERENCES and isinstance(value, str) and not value.startswith("#")


def _compiles(pattern: Any) -> bool:
    """Patterns are written for JavaScript, which has forms that Python lacks, such as \\p{L}."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Python only warns of [[:alpha:]], and then reads it differently
        try:
            re.compile(pattern)
        except (re.error, TypeError, OverflowError, Warning):
            return False
    return True
