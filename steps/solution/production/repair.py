"""Your file, for step 21: turn whatever a server sends into an ordinary reply, or a failure with its cause.

Everything here is plain JSON in the chat completions format. You may use these helpers:

    Failure(kind, cause, delay=0.0)    an exception; its kind is "retry", "stop" or "cut_off"
    read_error(status, body)           an error's .status, .code, .delay, whole .text, and .cause for the user
    error_in(body)                     the "error" of a body or of its first choice, or None
    first_choice(body)                 body["choices"][0], or {}
    function_of(call)                  call["function"], or {}
    text_in(content)                   the text of a string, of None, or of a list of parts
    decode(value)                      the value in a string of JSON; anything else is returned as it is
    find_written_calls(text, request)  the .calls written in the text, the text .before and .after them,
                                       and .is_copy: they also stand in a question or a tool's result;
                                       a call that cannot be read has no "function"
    with_declared_types(arguments, name, request)    turns "5" into 5 where the tool asks for a number
"""

import copy
import json
import re
import uuid
from typing import Any

from support.replies import Failure, Json, decode, error_in, first_choice, function_of, read_error, text_in
from support.written_calls import find_written_calls, with_declared_types


def classify_error(status: int, body: Any) -> Failure:
    """Step 21, repair: can sending the same request again help?

    21.1 Return a Failure whose cause holds the server's message. Its kind is "retry" for 408, 429 and
        5xx, and for a 400 that blames the model's output (the code "tool_use_failed"). Its delay is the
        wait that the body asks for. Its kind is "stop" for any other 4xx, and for a 429 that waiting
        cannot fix (the code "insufficient_quota"). Not graded: 409.
    """
    # begin step 21
    # stub: error = read_error(status, body)
    # stub: return Failure("retry" if status in (408, 429) or status >= 500 else "stop", error.cause)
    error = read_error(status, body)
    # The word "quota" is not enough: Gemini also uses it for a limit that ends within a minute.
    no_credit = re.search(r"insufficient.(quota|balance|credit)|current_quota|perday", error.text.lower())
    bad_generation = error.code == "tool_use_failed" or "failed_generation" in error.text
    bad_request = 400 <= error.status < 500 and error.status not in (408, 429) and not bad_generation
    return Failure("stop" if no_credit or bad_request else "retry", error.cause, error.delay)
    # end step 21


def repair_history(messages: list[Json]) -> list[Json]:
    """Step 21, repair: one bad call must not make the server refuse every later request.

    21.2 Return the messages to send. In them, each call's arguments are a JSON object as a string, and its
        name has only a-z, A-Z, 0-9, "_" and "-". Change nothing else, and do not change `messages` itself.
    """
    # begin step 21
    # stub: return messages
    history = copy.deepcopy(messages)
    for message in history:
        for function in (call["function"] for call in message.get("tool_calls") or []):
            function["name"] = re.sub(r"[^a-zA-Z0-9_-]", "_", function["name"])
            if not isinstance(decode(function["arguments"]), dict):
                function["arguments"] = json.dumps({"invalid_json": function["arguments"]})
    return history
    # end step 21


def repair_reply(body: Any, request: Json) -> Any:
    """Step 21, repair: `body` came with status 200. Return an ordinary completion, or raise a Failure.

    21.3 If the body or its choice has an error, raise it as in 21.1, by the status that the error names
        ("retry" if it names none). Raise "stop" for a "refusal", or the `finish_reason` "content_filter".
        If there are no calls, raise "cut_off" for the `finish_reason` "length". Otherwise raise "retry" if
        the body is not a completion, has no message, or has neither calls nor text (spaces are not text).
    21.4 In the reply, "content" is a string or None, and "tool_calls" is not an empty list. Each call has:
        the type "function"; an id that no other call in the conversation has; a name without the junk in
        "functions.NAME" or "NAME<|channel|>..."; and, unless 21.5 applies, arguments that are a JSON object
        as a string, even if they came as an object, encoded twice, or not at all (missing, null or "").
        Keep everything else, good ids too.
    21.5 Never guess what the model meant. Do not change a name into a similar one. Do not complete arguments
        that are cut off or broken: leave them for step 5 to report, or raise "retry". Raise "retry" for a
        call with no function or no name, and for a last call that "length" cut off before its arguments
        began. Not graded: two objects that are joined.
    21.6 Text that is nothing but written calls is not an answer: make them real calls, or raise "retry".
        But a call that the model may only be quoting never runs: one with other words beside it, or one
        that is copied from a tool's result. If words follow the call, the text is the answer.
    """
    # begin step 21
    # stub: return body
    choice = first_choice(body)
    if error_in(body) or not choice:
        raise classify_error(200, body)
    message = dict(choice["message"]) if isinstance(choice.get("message"), dict) else {}
    finish_reason = choice.get("finish_reason")
    text, calls = text_in(message.get("content")), message.pop("tool_calls", None)
    if message.get("refusal") or finish_reason == "content_filter":
        raise Failure("stop", f"The model refused: {message.get('refusal') or 'a content filter stopped it'}")
    if calls and not isinstance(calls, list):
        raise Failure("retry", "The reply's tool_calls is not a list.")
    if str(finish_reason).lower() in ("length", "model_length", "max_tokens"):
        if not calls:
            raise Failure("cut_off", "The reply was cut off at the model's token limit.")
        if not function_of(calls[-1]).get("arguments"):  # this would look like a call with {}
            raise Failure("retry", "A call was cut off before its arguments.")
    if not calls and (calls := written_calls(text, request)):
        text = ""
    if finish_reason == "error" or not (calls or text.split("</think>")[-1].strip()):
        raise Failure("retry", f"The model gave no answer (finish_reason {finish_reason!r}).")

    message |= {"role": "assistant", "content": text or None}
    if calls:
        used_ids = {call["id"] for sent in request["messages"] for call in sent.get("tool_calls") or []}
        message["tool_calls"] = [repair_call(call, used_ids, request) for call in calls]
    return {**body, "choices": [{**choice, "message": message}]}
    # end step 21


# begin step 21
def written_calls(text: str, request: Json) -> list[Json]:
    found = find_written_calls(text, request)
    if not found.calls or found.after or found.is_copy:
        return []
    if not found.before.strip():
        return found.calls
    if found.before.endswith("\n") and not found.in_code_block:  # probably meant, but too unsure to run
        raise Failure("retry", "The model wrote a call as text.")
    return []


def repair_call(call: Any, used_ids: set[str], request: Json) -> Json:
    function = function_of(call)
    name = re.split(r"[^\w.-]", str(function.get("name") or "").strip().removeprefix("functions."))[0]
    if not name:
        raise Failure("retry", "The model made a call that names no tool, or that cannot be read.")
    arguments = function.get("arguments")
    value = decode(decode(arguments))
    value = {} if value in (None, "") else with_declared_types(value, name, request)
    if not isinstance(arguments, str) or decode(arguments) != value:
        arguments = json.dumps(value, ensure_ascii=False)
    call_id = str(call.get("id") or "")
    if not call_id or call_id in used_ids:
        call_id = uuid.uuid4().hex[:9]  # Mistral accepts only nine letters and digits
    used_ids.add(call_id)
    return {**call, "id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


# end step 21
