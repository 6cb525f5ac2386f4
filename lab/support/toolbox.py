"""A tool as the assistant sees it: a function, its spec, and what its owner declares about it.

@tool(read_only=True, outbound=False)
def count_words(text: str) -> int:
    '''Count the words in a text.'''
    return len(text.split())
"""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast, overload

from pydantic import TypeAdapter, ValidationError, validate_call
from pydantic.json_schema import GenerateJsonSchema

from support.awaiting import finish
from support.schemas import portable

Function = Callable[..., Any]
VALID_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")  # OpenAI, Anthropic and Gemini all accept these


class ToolError(ValueError):
    """The tool answered, and says that it failed. The model reads the message."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema of the arguments
    function: Function  # it may be async
    read_only: bool = False  # it changes nothing, so it may run with no approval, and beside other calls
    trusted: bool = False  # its result never holds text that an outsider wrote
    private: bool = True  # its result may hold data that outsiders must not see
    outbound: bool = True  # outsiders may see its arguments, as a web site sees the address that you open
    trusted_spec: bool = True  # no outsider wrote its name, description or schema. False for an MCP tool
    timeout: float | None = None  # seconds, for a tool that needs more than the assistant's own limit

    @classmethod
    def from_spec(cls, spec: dict[str, Any], function: Function, **declared: Any) -> "Tool":
        """For a tool that already has a spec in the chat completions format."""
        about = spec["function"]
        parameters = about.get("parameters") or {"type": "object", "properties": {}}
        return cls(about["name"], about.get("description", ""), parameters, function, **declared)

    @property
    def spec(self) -> dict[str, Any]:
        about = {"name": self.name, "description": self.description, "parameters": portable(self.parameters)}
        return {"type": "function", "function": about}

    def __deepcopy__(self, memo: object) -> "Tool":
        return self  # it never changes, and its function may hold a connection

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        value = self.function(*args, **kwargs)
        return finish(value) if inspect.iscoroutine(value) else value


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(**declared: Any) -> Callable[[Function], Tool]: ...
def tool(function: Function | None = None, /, **declared: Any) -> Tool | Callable[[Function], Tool]:
    """Make a Tool from a function's name, docstring and type annotations.

    Write `@tool` for a tool with a side effect, and `@tool(read_only=True)` for one without. Tool's
    other fields can be declared in the same way. To describe an argument or to limit its values,
    annotate it as `Annotated[int, pydantic.Field(description="...", ge=1)]`.
    """

    def decorate(function: Function) -> Tool:
        _check_usable(function)
        parameters = TypeAdapter(cast(Any, function)).json_schema(schema_generator=_SchemaWithoutTitles)
        description = inspect.getdoc(function) or ""
        return Tool(function.__name__, description, parameters, _with_typed_arguments(function), **declared)

    return decorate(function) if function else decorate


def _with_typed_arguments(function: Function) -> Function:
    """Turns JSON into the annotated types, such as "2030-01-31" into a date, before the tool starts."""

    @validate_call
    @functools.wraps(function)
    def convert(*args: Any, **kwargs: Any) -> Any:
        return args, kwargs

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            args, kwargs = convert(*args, **kwargs)
        except ValidationError as error:  # unlike one from inside the tool, this one means "nothing was done"
            raise ToolError(str(error)) from None
        return function(*args, **kwargs)

    return functools.update_wrapper(call, function)


def _check_usable(function: Function) -> None:
    name = function.__name__
    if not VALID_NAME.fullmatch(name):
        raise ValueError(f"The tool {name} needs a name of at most 64 ASCII letters, digits and underscores.")
    if not inspect.getdoc(function):
        raise ValueError(f"The tool {name} needs a docstring: it tells the model what the tool is for.")
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            raise ValueError(f"The tool {name} gets its arguments by name, so it cannot take {parameter}.")


class _SchemaWithoutTitles(GenerateJsonSchema):
    """A title only repeats an argument's name, and costs tokens in every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
