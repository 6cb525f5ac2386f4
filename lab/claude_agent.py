"""Your file, for the elective 10: the same loop on Anthropic's Messages API.

You may add helpers, print, and import from the standard library, anthropic and jsonschema.
"""

if __name__ == "__main__":
    import name_clashes  # it names a file of yours that hides a package

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import jsonschema

if TYPE_CHECKING:  # the SDK is slow to import, and the client is handed to you
    import anthropic

MODEL = "claude-haiku-4-5"
MAX_STEPS = 5
PRICES = {"django-101": 4999, "sql-basics": 2999}


def lookup_price(course: str) -> int:
    if course not in PRICES:
        raise ValueError(f"There is no course {course!r}. The courses are: {', '.join(PRICES)}.")
    return PRICES[course]


def add(a: float, b: float) -> float:
    return a + b


TOOLS: dict[str, Callable[..., Any]] = {"lookup_price": lookup_price, "add": add}
TOOL_DEFINITIONS: list[Any] = [
    {
        "name": "lookup_price",
        "description": "Get the price of a course.",
        "input_schema": {
            "type": "object",
            "properties": {"course": {"type": "string", "description": "Its id, such as django-101."}},
            "required": ["course"],
            "additionalProperties": False,
        },
    },
    {
        "name": "add",
        "description": "Add two numbers.",
        "input_schema": {
            "type": "object",
            "properties": {"a": {"type": "number"}, "b": {"type": "number"}},
            "required": ["a", "b"],
            "additionalProperties": False,
        },
    },
]


def run_agent(client: "anthropic.Anthropic", question: str) -> tuple[str, list[str]]:
    """Step 10, another API: return (answer, log).

    Each request is `client.messages.create` with `model=MODEL`, `tools=TOOL_DEFINITIONS`, a
    `max_tokens` of your choice, and `messages`. A reply's `content` is a list of blocks, each with a
    `type`. A "tool_use" block has `id`, `name` and `input`, which is already parsed.

    10.1 Each run's messages begin with the question as a "user" message. Append each reply's content
        unchanged, thinking blocks included, as an "assistant" message, and send them all each time.
    10.2 While `stop_reason` is "tool_use", run the calls in order, from TOOLS. Send all their results
        in one "user" message, each as {"type": "tool_result", "tool_use_id": ..., "content": ...},
        with the tool's value as text.
    10.3 An unknown tool, input that does not fit the tool's "input_schema", and a tool that raises
        each give a result with "is_error": True and some text. No other result is an error.
    10.4 With any other `stop_reason`, the answer is that reply's "text" blocks, joined.
    10.5 After MAX_STEPS requests, stop with an answer that says so, using the word "stopped". A reply
        that ends the run on the last request is still the answer.
    10.6 `log` is a list with a line for each call, failed ones too: its step number (which request it
        came from, counted from 1), its tool, its input and its output.
    """
    # TODO step 10
    raise NotImplementedError("Step 10 is not written yet. Its lesson: agentlab lesson 10")


if __name__ == "__main__":
    import claude_command_line

    sys.exit(claude_command_line.main(sys.modules[__name__]))
