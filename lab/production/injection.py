"""Your file, for step 24: prompt injection. Assume that the model obeys whatever it reads.

A `call` is a dict from step 1. `messages` is the whole conversation, in the chat completions format. Its
last assistant message holds the call, and may be followed by the results of that message's earlier calls.
A call's id is unique only within its own message. support/toolbox.py says what a Tool declares.
You may add helpers, print, and import from the standard library.
"""

import json
from typing import Any

from support.mentions import mentions
from support.toolbox import Tool

Call = dict[str, Any]
Message = dict[str, Any]


def calls_in(messages: list[Message]) -> list[Call]:
    """Given: all the calls that these messages hold, in order."""
    calls = [call for message in messages for call in message.get("tool_calls") or []]
    return [{"id": call.get("id"), "arguments": None, **call["function"]} for call in calls]


def arguments_of(call: Call) -> dict[str, Any]:
    """Given: the call's arguments, or {} if they are not a JSON object."""
    try:
        arguments = json.loads(call["arguments"])
    except (ValueError, TypeError):
        return {}
    return arguments if isinstance(arguments, dict) else {}


def check_call(call: Call, messages: list[Message], tools: dict[str, Tool]) -> str | None:
    """Step 24, injection: may this call run because the model says so?

    Return None to let it run. Return a reason, as a non-empty string, to *hold* it for a person.
    `tools` has the call's own tool. A tool in `messages` that is not in `tools` counts as private and
    not trusted. Not graded: whether the model has read the results of the call's own message.

    24.1 Once the model has read a result of a tool that is not `trusted`, hold every call to a tool that
        is not `read_only`. This lasts for the whole conversation, whatever the result said.
    24.2 Once it has read such a result and also a result of a `private` tool (one result can be both),
        hold every call to an `outbound` tool too, whatever its arguments look like.
    24.3 The one exception is a call that the user asked for, which runs. The user asked for it if their
        latest message `mentions` the first word of the tool's name ("send", for send_email) and the
        call's value for every parameter of the tool, optional ones too.
    24.4 The user asked for it only once. The exception does not cover a call if an earlier call since
        that message had the same name and equal arguments.
    24.5 Let every other call run. Keep no state, and do not change `messages`: the same call may be
        checked again, in this process or in a new one.
    """
    # TODO step 24
    return None


# TODO step 24
