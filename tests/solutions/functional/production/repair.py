"""Step 21 with no state and few helpers. Where the rules give a choice, this one asks the model again."""

import itertools
import json
import re

from support.replies import Failure, read_error
from support.written_calls import find_written_calls

KIND_BY_CODE = dict(insufficient_quota="stop", tool_use_failed="retry")


def classify_error(status, body):
    error = read_error(status, body)
    by_status = "stop" if error.status // 100 == 4 and error.status not in {408, 409, 429} else "retry"
    by_status = "stop" if "Request too large" in error.message else by_status
    return Failure(KIND_BY_CODE.get(error.code, by_status), error.message, delay=error.delay)


def as_object(arguments, depth=2):
    if isinstance(arguments, str) and depth:
        try:
            return as_object(json.loads(arguments), depth - 1)
        except ValueError:
            return None
    return arguments if isinstance(arguments, dict) else None


def with_function(call, **changes):
    return call | dict(function=call["function"] | changes)


def sendable(call):
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    arguments = "{}" if as_object(arguments, 1) is None else arguments
    return with_function(call, name=re.sub(r"[^\w-]", "", name, flags=re.ASCII) or "_", arguments=arguments)


def repair_history(messages):
    return [
        m | dict(tool_calls=[*map(sendable, m["tool_calls"])]) if m.get("tool_calls") else m for m in messages
    ]


def fail(kind, cause):
    raise Failure(kind, cause)


def plain_text(content):
    return (
        "".join(p["text"] for p in content if p["type"] == "text")
        if isinstance(content, list)
        else content or ""
    )


def ordinary(call, call_id, is_cut):
    function = call.get("function") or {}
    name = (function.get("name") or "").partition("<|")[0].removeprefix("functions.")
    arguments = as_object(function.get("arguments") or (None if is_cut else {}))
    if not name or arguments is None:
        fail("retry", "unusable call")
    return with_function(call, name=name, arguments=json.dumps(arguments)) | dict(id=call_id, type="function")


def unique_ids(calls, taken):
    if not calls:
        return []
    candidates = itertools.chain([calls[0].get("id")], map("call{:05}".format, itertools.count()))
    chosen = next(each for each in candidates if each and each not in taken)
    return [chosen, *unique_ids(calls[1:], taken | {chosen})]


def answer(text, finish, request):
    written = find_written_calls(text, request)
    if finish == "length":
        fail("cut_off", "token limit")
    if not text.strip() or (written.calls and not written.after):
        fail("retry", "no answer")
    return dict(content=text, tool_calls=None)


def repair_reply(body, request):
    match body:
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            raise classify_error(200, dict(error=error))
        case {"choices": [{"message": {"refusal": str()}} | {"finish_reason": "content_filter"}, *_]}:
            fail("stop", "refused")
        case {"choices": [{"message": dict() as message} as choice, *_]}:
            text, finish = plain_text(message.get("content")), choice.get("finish_reason")
        case _:
            fail("retry", "not a completion")
    if calls := message.get("tool_calls"):
        taken = {c["id"] for m in request["messages"] for c in m.get("tool_calls") or ()}
        pairs = zip(calls, unique_ids(calls, taken), strict=True)
        changes = dict(content=text, tool_calls=[ordinary(*pair, finish == "length") for pair in pairs])
    else:
        changes = answer(text, finish, request)
    kept = {key: value for key, value in (message | changes).items() if value is not None}
    return body | dict(choices=[choice | dict(message=kept)])
