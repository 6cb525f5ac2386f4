"""Your file, for step 28: run the same loop on OpenAI's Responses API.

The agent keeps its conversation in the chat completions format. This file translates each request on its
way out, and each response on its way back. Everything is plain JSON. You may use these helpers:

    OUTPUT_ITEMS      a key of an assistant message, for anything that you need to send back later
    text_in(content)  the text of a string, of None, or of a list of parts
    DONE              the string "[DONE]", which some servers send after the last event
"""

from collections.abc import Iterator
from typing import Any

from given import todo
from support.replies import DONE, OUTPUT_ITEMS, Json, Show, text_in


def to_completion(response: Json) -> Json:
    """Step 28, Responses: return the chat completion that says the same as this response.

    28.1 Its message has the role "assistant", the text of all "message" items joined (white space between
        them is fine), and a call for each "function_call" item, in order, whose id is the item's "call_id".
        With no calls, leave "tool_calls" out. If the response has a "usage", give its "prompt_tokens",
        "completion_tokens" and "total_tokens".
    28.2 For a response with an "error", return {"error": that error}, with no choices. A response whose
        "status" is "incomplete" gets the "finish_reason" "length", or "content_filter" if that is the reason
        in its "incomplete_details". The text of a "refusal" part goes in the message's "refusal".
    """
    # TODO step 28
    raise todo(28)


def final_response(events: Iterator[Any], show: Show) -> Json:
    """Step 28, Responses: read a stream, and return its response. An event's name is its "type".

    28.3 Pass the "delta" of each "response.output_text.delta" event to `show` before you read the next
        event. Show nothing else. Return the "response" of the event "response.completed",
        "response.incomplete" or "response.failed". If an "error" event comes first, or the events end,
        return {"error": {"message": ...}}, with the event's "message" if there is one.
    """
    # TODO step 28
    raise todo(28)


def to_request(request: Json) -> Json:
    """Step 28, Responses: return the Responses request that says the same as this chat request.

    28.4 "store" is False. Each tool keeps its name, description and parameters, beside its "type", and has
        "strict" False unless its spec sets it. "max_tokens" and "max_completion_tokens" become
        "max_output_tokens", and "reasoning_effort" becomes "reasoning": {"effort": ...}. "response_format"
        becomes "text": {"format": ...}, with the fields of its "json_schema", if it has one, beside its
        "type". Other options stay as they are. Do not add "include", which some models refuse. Do not change
        `request` itself.
    28.5 The server accepts the "input", and sees the text of every message (see `text_in`), in order,
        whichever API it came from. Each call goes out once, as it stands in "tool_calls", and its result has
        the same "call_id". Step 21 may have repaired a call, or made one from the model's text. Such a call
        has no item. Not graded: whether that text goes out too.
    28.6 The items of a response go back in the order in which they came. Each "reasoning" item has all of
        its fields, unchanged. Each "message" item is still an item of its own, with its "phase". `to_request`
        may run in a new process, so `to_completion` must keep what you need for this in its message, as JSON
        values under OUTPUT_ITEMS.
    """
    # TODO step 28
    return request
