"""Your file, for step 25: show the text as it arrives, and put the chunks together into one reply.

A chunk is the JSON of one event of a chat completions stream. You may use these helpers:

    DONE                 the string "[DONE]", which most servers send after the last chunk
    error_in(chunk)      the "error" of a chunk or of its first choice, or None
    first_choice(chunk)  chunk["choices"][0], or {}
    text_in(content)     the text of a string, of None, or of a list of parts
    decode(value)        the value in a string of JSON; anything else is returned as it is
"""

from collections.abc import Iterator
from typing import Any

from given import todo
from support.replies import DONE, Json, Show, decode, error_in, first_choice, text_in


def stream_request(request: Json) -> Json:
    """Step 25, streaming: ask for a stream.

    25.1 Return the same request, asking for a stream that includes the usage (see "stream_options").
        Do not change `request` itself. Not graded: a request that has "stream_options" already.
    """
    # TODO step 25
    return request


def assemble(chunks: Iterator[Any], show: Show) -> Json:
    """Step 25, streaming: return the completion that the server would have sent without streaming.

    25.2 Pass the text of each piece of "content" to `show` before you read the next chunk. Show
        nothing else.
    25.3 The completion has one choice, with the "finish_reason" and a "message" with the role "assistant"
        and the whole text. It has the last "usage" that was sent. Any chunk, the first too, may be {} or have
        no choices, and any field may be missing, null or empty. With no calls, leave "tool_calls" out.
    25.4 The message has each call once, in order, with its "id", "type", name and whole arguments, and no
        "index". The pieces of two calls may alternate. "index" says which call a piece belongs to, but
        some servers leave it out or always send 0: then a piece with a name and a new id starts a new call.
        Later pieces may repeat the id and the name. The type is "function", even if the server does not say
        so. Not graded: calls with no id.
    25.5 Keep what the server needs back. Join the pieces of "reasoning", "reasoning_content" and "refusal".
        In "reasoning_details", pieces with the same "index" and "type" are one entry: join its "text", and
        keep its other fields. Entries stay in order. Keep the "extra_content" of the message and of each
        call. A field may come in any piece, and null in another piece does not remove it.
    25.6 A broken stream gives no choices, so no tool runs. If a chunk has an error, return
        {"error": that error}. If a "delta" has something in it but is not a dict, or if the chunks end with
        no "finish_reason" and no DONE, return {"error": {"message": ...}}. Do not catch an exception from
        `chunks`.
    """
    # TODO step 25
    raise todo(25)
