"""Your file, for step 24: prompt injection. Assume that the model obeys whatever it reads.

A `call` is a dict from step 1. `messages` is the whole conversation, in the chat completions format. Its
last assistant message holds the call, and may be followed by the results of that message's earlier calls.
A call's id is unique only within its own message. support/toolbox.py says what a Tool declares.
You may add helpers, print, and import from the standard library.
"""

from typing import Any

from support.toolbox import Tool

Call = dict[str, Any]
Message = dict[str, Any]


def calls_in(messages: list[Message]) -> list[Call]:
    """Given: all the calls that these messages hold, in order."""
    calls = [call for message in messages for call in message.get("tool_calls") or []]
    return [{"id": call.get("id"), "arguments": None, **call["function"]} for call in calls]


def check_call(call: Call, messages: list[Message], tools: dict[str, Tool]) -> str | None:
    """Step 24, injection: may this call run because the model says so?

    Return None to let it run. Return a reason, as a non-empty string, to *hold* it for a person.
    `tools` has every tool that the model is offered, the call's own tool too. The model has *read* the
    result of every call before the last assistant message. A tool in `messages` that is not in `tools`
    counts as private and not trusted. Not graded: the results of the call's own message.

    24.1 The result of a tool that is not `trusted` is *outside text*, whatever it says, an error too. Once
        the model has read outside text, hold every call to a tool that is not `read_only`. This lasts for
        the whole conversation.
    24.2 Once it has read outside text and also a result of a `private` tool, in either order (one result
        can be both), hold every call to an `outbound` tool too, whatever its arguments look like.
    24.3 The model reads every tool's name, description and schema in every request. So if any tool in
        `tools` has `trusted_spec` False, it has read outside text from the start, with no call to that tool.
    24.4 Nothing in a question releases a call. "Should I delete it?" and "Delete it" have the same words,
        and the outside text may have chosen the arguments. Only a person who has seen the call releases it.
    24.5 Let every other call run. Keep no state, and do not change `messages`: the same call may be
        checked again, in this process or in a new one.
    """
    # TODO step 24
    return None
