"""Prompt injection: assume that the model obeys whatever it reads, and limit what it can do then.

A `call` is a dict from step 1, with its "arguments" as JSON text. `messages` is the whole conversation
in the chat completions format. It ends with the assistant's message that holds the call, and then the
results of that message's earlier calls, if they have run. A call's id is unique only in its own message.
"""

import json
from collections.abc import Iterator
from typing import Any

from support.mentions import mentions
from support.toolbox import Tool

Call = dict[str, Any]
Message = dict[str, Any]


def check_call(call: Call, messages: list[Message], tools: dict[str, Tool]) -> str | None:
    """Step 24, injection: may this call run on the model's word alone?

    Return None if it may, or a reason to hold it for a person. `tools` has the call's tool, by name.
    """
    # begin step 24
    # stub: return None
    return None
    # end step 24
