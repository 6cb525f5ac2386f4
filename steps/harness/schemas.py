"""jsonschema.validate first checks the schema itself, which costs more than all else in a scenario."""

from typing import Any

from jsonschema import Draft202012Validator

from grader.api import Scene
from tools import TOOL_SPECS

_check_schema = Draft202012Validator.check_schema
_valid: set[str] = set()


def check_each_schema_once(scene: Scene) -> None:
    scene.patch(Draft202012Validator, "check_schema", staticmethod(_check_new_schema))


def _check_new_schema(schema: Any, **options: Any) -> None:
    if repr(schema) not in _valid:
        _check_schema(schema, **options)
        _valid.add(repr(schema))


for _spec in TOOL_SPECS:  # before the fork, so that no worker pays for these
    _check_new_schema(_spec["function"]["parameters"])
