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
    # TODO step 21
    error = read_error(status, body)
    return Failure("retry" if status in (408, 429) or status >= 500 else "stop", error.cause)


def repair_history(messages: list[Json]) -> list[Json]:
    """Step 21, repair: one bad call must not make the server refuse every later request.

    21.2 Return the messages to send. In them, each call's arguments are a JSON object as a string, and its
        name has only a-z, A-Z, 0-9, "_" and "-". Change nothing else, and do not change `messages` itself.
    """
    # TODO step 21
    return messages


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
    # TODO step 21
    return body
