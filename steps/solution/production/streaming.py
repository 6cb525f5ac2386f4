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
    return {"stream_options": {"include_usage": True}, **request, "stream": True}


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
    message: Json = {"role": "assistant", "content": None}
    finish_reason, usage, is_done = None, None, False
    for chunk in chunks:
        if chunk == DONE:
            is_done = True
            break
        if error := error_in(chunk):
            return {"error": error}
        choice = first_choice(chunk)
        delta = choice.get("delta") or {}
        if not isinstance(delta, dict):  # skipping it could lose a piece of a call's arguments
            return {"error": {"message": "The stream has a chunk that cannot be read."}}
        if text := text_in(delta.get("content")):
            show(text)
        add_delta(message, delta)
        usage = chunk.get("usage") or usage
        finish_reason = choice.get("finish_reason") or finish_reason

    if not (finish_reason or is_done):
        return {"error": {"message": "The stream ended before the reply was complete."}}
    for call in message.get("tool_calls", []):
        call.pop("index", None)
    return {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}], "usage": usage}


def add_delta(message: Json, delta: Json) -> None:
    join(message, "content", text_in(delta.get("content")))
    for field in ("reasoning", "reasoning_content", "refusal"):
        join(message, field, delta.get(field))
    keep(message, "extra_content", delta.get("extra_content"))
    for piece in delta.get("tool_calls") or []:
        add_to_calls(message.setdefault("tool_calls", []), piece)
    for piece in delta.get("reasoning_details") or []:
        add_to_details(message.setdefault("reasoning_details", []), piece)


def join(whole: Json, field: str, piece: Any) -> None:
    """For a text that comes in pieces."""
    if piece:
        whole[field] = whole[field] + piece if whole.get(field) else piece


def keep(whole: Json, field: str, value: Any) -> None:
    """For a value that comes whole, and that later pieces may repeat or leave empty."""
    if field not in whole and value not in (None, ""):
        whole[field] = value


def add_to_calls(calls: list[Json], piece: Json) -> None:
    call = call_for(piece, calls)
    if call is None or starts_a_new_call(piece, call):
        call = {"type": "function", "function": {"arguments": ""}}
        calls.append(call)
    for field in ("index", "id", "extra_content"):
        keep(call, field, piece.get(field))
    function = piece.get("function") or {}
    keep(call["function"], "name", function.get("name"))
    join(call["function"], "arguments", function.get("arguments"))


def call_for(piece: Json, calls: list[Json]) -> Json | None:
    """Of the calls with the piece's index, the one with its id, or else the latest."""
    candidates = [call for call in calls if piece.get("index") in (None, call.get("index"))]
    for call in candidates:
        if piece.get("id") and piece["id"] == call.get("id"):
            return call
    return candidates[-1] if candidates else None


def starts_a_new_call(piece: Json, call: Json) -> bool:
    """For servers whose index does not tell two calls apart."""
    function = piece.get("function") or {}
    if not function.get("name"):  # a call begins with its name
        return False
    if piece.get("id") and call.get("id"):
        return bool(piece["id"] != call["id"])
    # Gemini sends no ids either. Then a call is over when its arguments are a whole object.
    is_over = isinstance(decode(call["function"]["arguments"]), dict)
    return is_over and bool(function.get("arguments") or function["name"] != call["function"].get("name"))


def add_to_details(details: list[Json], piece: Json) -> None:
    place = piece.get("index"), piece.get("type")
    entry = next((each for each in details if (each.get("index"), each.get("type")) == place), None)
    if entry is None or (entry.get("data") and piece.get("data")):  # encrypted data always comes whole
        entry = {}
        details.append(entry)
    for field, value in piece.items():
        if field in ("text", "summary"):
            join(entry, field, value)
        else:
            keep(entry, field, value)
