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
    # begin step 25
    # stub: return request
    return {"stream_options": {"include_usage": True}, **request, "stream": True}
    # end step 25


def assemble(chunks: Iterator[Any], show: Show) -> Json:
    """Step 25, streaming: return the completion that the server would have sent without streaming.

    25.2 Pass the text of each piece of "content" to `show` before you read the next chunk. Show
        nothing else.
    25.3 The completion has one choice, with the "finish_reason" and a "message" with the role "assistant"
        and the whole text. It has the last "usage" that was sent. A chunk may have no choices, and any
        field may be missing or null. With no calls, leave "tool_calls" out.
    25.4 The message has each call once, in order, with its "id", "type", name and whole arguments, and no
        "index". The pieces of two calls may alternate. "index" says which call a piece belongs to, but
        some servers leave it out or always send 0: then a new id starts a new call. Later pieces may repeat
        the id and the name. The type is "function", even if the server does not say so.
    25.5 Keep what the server needs back. Join the pieces of "reasoning", "reasoning_content" and "refusal".
        In "reasoning_details", pieces with the same "index" and "type" are one entry: join its "text", and
        keep its other fields. Entries stay in order. Keep the "extra_content" of the message and of each
        call. A field may come in any piece, and null in another piece does not remove it.
    25.6 A broken stream gives no choices, so no tool runs. If a chunk has an error, return
        {"error": that error}. If the chunks end with no "finish_reason" and no DONE, return
        {"error": {"message": ...}}. Do not catch an exception from `chunks`.
    """
    # begin step 25
    # stub: raise todo(25)
    message: Json = {"role": "assistant", "content": None}
    finish_reason, usage, is_done = None, None, False
    for chunk in chunks:
        if is_done := chunk == DONE:
            break
        if error := error_in(chunk):
            return {"error": error}
        choice = first_choice(chunk)
        usage = chunk.get("usage") or usage
        finish_reason = choice.get("finish_reason") or finish_reason
        delta = choice.get("delta") or {}
        if text := text_in(delta.get("content")):
            show(text)
        merge(message, {**delta, "content": text})

    if not (finish_reason or is_done):
        return {"error": {"message": "The stream ended before the reply was complete."}}
    for call in message.get("tool_calls", []):
        call.pop("index", None)
        call.setdefault("type", "function")
        call.setdefault("function", {}).setdefault("arguments", "")
    return {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}], "usage": usage}
    # end step 25


# begin step 25
JOINED = ("content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary")
CHUNK_ONLY = ("channel", "token_id")  # these describe one chunk, and are not part of a message


def merge(whole: Json, piece: Json) -> None:
    for field, value in piece.items():
        if value in (None, "", []) or field in CHUNK_ONLY:
            continue
        if field in ("tool_calls", "reasoning_details"):
            for part in value:
                merge(entry_for(part, whole.setdefault(field, [])), part)
        elif field == "function":
            merge(whole.setdefault(field, {}), value)
        elif field in JOINED and isinstance(whole.get(field), str) and isinstance(value, str):
            whole[field] += value
        elif whole.get(field) is None:  # a role, an id or a name may come again, and must not be joined
            whole[field] = value


def entry_for(piece: Json, entries: list[Json]) -> Json:
    """The call or reasoning detail that this piece continues, or else a new one."""
    candidates = [entry for entry in entries if piece.get("index") in (None, entry.get("index"))]
    if piece.get("id"):
        candidates = [entry for entry in candidates if entry.get("id") == piece["id"]] or candidates
    if candidates and continues(candidates[-1], piece):
        return candidates[-1]
    entries.append({})
    return entries[-1]


def continues(entry: Json, piece: Json) -> bool:
    if str(piece.get("type")).startswith("reasoning"):
        return piece["type"] == entry.get("type") and "data" not in piece  # encrypted data comes whole
    old, new = entry.get("function", {}), piece.get("function") or {}
    if not (old.get("name") and new.get("name")):  # some servers make up a new id for every piece
        return True
    if entry.get("id") and piece.get("id"):
        return bool(entry["id"] == piece["id"])
    # With no id to compare, a named piece starts a new call if the last call's arguments are complete.
    is_new = new.get("arguments") or new["name"] != old["name"]
    return not (is_new and isinstance(decode(old.get("arguments")), dict))


# end step 25
