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

    21.1 Return a Failure whose cause holds the server's message, and whose delay is the wait that the
        body asks for. Its kind is "retry" for 408, 429 and 5xx, and "stop" for any other 4xx, with three
        exceptions. A 400 with the code "tool_use_failed" blames the model's output: "retry". Waiting cannot
        fix a 429 with the code "insufficient_quota", or one whose message has "Request too large": "stop".
        Not graded: 409.
    """
    error = read_error(status, body)
    if WAITING_CANNOT_FIX.search(error.text):
        return Failure("stop", error.cause, error.delay)
    is_our_fault = 400 <= error.status < 500 and error.status not in (408, 429)
    blames_the_model = error.code == "tool_use_failed" or "failed_generation" in error.text
    if is_our_fault and not blames_the_model:
        return Failure("stop", error.cause, error.delay)
    return Failure("retry", error.cause, error.delay)


def repair_history(messages: list[Json]) -> list[Json]:
    """Step 21, repair: one bad call must not make the server refuse every later request.

    21.2 Return the messages to send. In them, each call's arguments are a JSON object as a string, and its
        name has only a-z, A-Z, 0-9, "_" and "-". Change nothing else, and do not change `messages` itself.
    """
    history = copy.deepcopy(messages)
    for message in history:
        for call in message.get("tool_calls") or []:
            function = call["function"]
            function["name"] = re.sub(r"[^a-zA-Z0-9_-]", "_", function["name"])
            if not isinstance(decode(function["arguments"]), dict):
                function["arguments"] = json.dumps({"invalid_json": function["arguments"]})
    return history


def repair_reply(body: Any, request: Json) -> Any:
    """Step 21, repair: `body` came with status 200. Return an ordinary completion, or raise a Failure.

    21.3 The first of these that applies decides. If the body or its choice has an error, raise it as in
        21.1, by the status that the error names ("retry" if it names none). For a "refusal", or the
        `finish_reason` "content_filter", raise "stop". For the `finish_reason` "length" with no calls, raise
        "cut_off". If the body is not a completion, has no message, or has neither calls nor text (spaces
        are not text), raise "retry".
    21.4 In the reply, "content" is a string or None, and "tool_calls" is not an empty list. Each call has:
        the type "function"; an id that no other call in the conversation has; a name without the junk in
        "functions.NAME" or "NAME<|channel|>..."; and, unless 21.5 applies, arguments that are a JSON object
        as a string, even if they came as an object, encoded twice, or not at all (missing, null or "").
        Keep everything else, good ids too.
    21.5 Never guess what the model meant. Do not change a name into a similar one. Do not complete arguments
        that are cut off or broken: leave them for step 5 to report, or raise "retry". Raise "retry" for a
        call with no function or no name, and for a last call that "length" cut off before its arguments
        began. Not graded: two objects that are joined.
    21.6 A reply with no "tool_calls" may have calls written in its text, which `find_written_calls` finds.
        The first of these that applies decides. If there is text `after` them, the model is quoting: return
        the reply as an answer. If there is text `before` them, or `is_copy` is true, it may be quoting:
        return the reply as an answer, or raise "retry". Otherwise the model meant them: make all of them
        real calls, as in 21.4 and 21.5, or raise "retry".
    """
    choice = first_choice(body)
    if error_in(body) or not choice:
        raise classify_error(200, body)
    message = dict(choice["message"]) if isinstance(choice.get("message"), dict) else {}
    check_ending(message, str(choice.get("finish_reason")).lower())

    text = text_in(message.get("content"))
    calls = message.pop("tool_calls", None)
    if not calls and (calls := calls_meant_in(text, request)):
        text = ""
    answer = text.rpartition("</think>")[2]  # some servers leave the model's reasoning in the text
    if not calls and not answer.strip():
        raise Failure("retry", "The reply has no text and no calls.")

    message["role"] = "assistant"
    message["content"] = text or None
    if calls:
        used_ids = ids_in(request["messages"])
        message["tool_calls"] = [repair_call(call, used_ids, request) for call in calls]
    return {**body, "choices": [{**choice, "message": message}]}


# The word "quota" is not enough: Gemini also uses it for a limit that ends within a minute.
WAITING_CANNOT_FIX = re.compile(
    r"insufficient.(quota|balance|credit)|current_quota|PerDay|Request too large", re.IGNORECASE
)
CUT_OFF = ("length", "model_length", "max_tokens")  # the same finish_reason, as different servers name it


def check_ending(message: Json, finish_reason: str) -> None:
    """Raise a Failure if the reply ended in a way that no repair can help."""
    refusal, calls = message.get("refusal"), message.get("tool_calls")
    if refusal or finish_reason == "content_filter":
        raise Failure("stop", f"The model refused: {refusal or 'a content filter stopped it'}")
    if finish_reason == "error" or not isinstance(calls or [], list):
        raise Failure("retry", "The server failed while it wrote the reply.")
    if finish_reason in CUT_OFF:
        if not calls:
            raise Failure("cut_off", "The reply was cut off at the model's token limit.")
        if not function_of(calls[-1]).get("arguments"):  # this would look like a call with {}
            raise Failure("retry", "A call was cut off before its arguments.")


def calls_meant_in(text: str, request: Json) -> list[Json]:
    """The calls that the model wrote as text, unless it may only be quoting them."""
    found = find_written_calls(text, request)
    if not found.calls or found.after or found.is_copy:
        return []
    if not found.before.strip():
        return found.calls
    if found.before.endswith("\n") and not found.in_code_block:  # probably meant, but too unsure to run
        raise Failure("retry", "The model wrote a call as text.")
    return []


def ids_in(messages: list[Json]) -> set[str]:
    return {call["id"] for message in messages for call in message.get("tool_calls") or []}


def repair_call(call: Any, used_ids: set[str], request: Json) -> Json:
    """The call in its ordinary form. Its id is added to `used_ids`."""
    function = function_of(call)
    name = repair_name(function.get("name"))
    if not name:
        raise Failure("retry", "The model made a call that names no tool, or that cannot be read.")
    arguments = repair_arguments(function.get("arguments"), name, request)

    call_id = str(call.get("id") or "")
    if not call_id or call_id in used_ids:
        call_id = uuid.uuid4().hex[:9]  # Mistral accepts only nine letters and digits
    used_ids.add(call_id)
    return {**call, "id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def repair_name(name: Any) -> str:
    """The name, up to the first character that no tool's name has."""
    text = str(name or "").strip().removeprefix("functions.")
    return re.split(r"[^\w.-]", text)[0]


def repair_arguments(arguments: Any, name: str, request: Json) -> str:
    value = decode(decode(arguments))  # broken JSON stays as it is, so nothing is completed
    if value in (None, ""):
        return "{}"
    value = with_declared_types(value, name, request)
    if isinstance(arguments, str) and decode(arguments) == value:
        return arguments
    return json.dumps(value, ensure_ascii=False)
