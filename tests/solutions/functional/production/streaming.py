"""Step 25 in two passes: show and keep the chunks, then work out each field from all of them."""

from functools import reduce
from itertools import groupby

from support.replies import text_in


def stream_request(request):
    return request | dict(stream=True, stream_options=dict(include_usage=True))


def values(dicts, key):
    return [each[key] for each in dicts if isinstance(each, dict) and each.get(key)]


def flat(dicts, key):
    return [item for items in values(dicts, key) for item in items]


def last(dicts, key):
    return (values(dicts, key) or [None])[-1]


def shown(chunk, show):
    for content in values(values(flat([chunk], "choices"), "delta"), "content"):
        show(text_in(content))
    return chunk


def with_piece(groups, piece):
    same = [n for n, group in enumerate(groups) if group[0].get("index") == piece.get("index")]
    if not same or (piece.get("id") and piece["id"] != last(groups[same[-1]], "id")):
        return [*groups, [piece]]
    return [[*group, piece] if n == same[-1] else group for n, group in enumerate(groups)]


def call_from(pieces):
    functions = values(pieces, "function")
    function = dict(name=last(functions, "name"), arguments="".join(values(functions, "arguments")))
    extra = last(pieces, "extra_content")
    return dict(id=last(pieces, "id"), type="function", function=function, extra_content=extra)


def detail_from(pieces):
    fields = {key: value for piece in pieces for key, value in piece.items() if value is not None}
    return fields | dict(text="".join(values(pieces, "text")) or None)


def assemble(chunks, show):
    chunks = [shown(chunk, show) for chunk in chunks]
    choices = flat(chunks, "choices")
    deltas, finish = values(choices, "delta"), last(choices, "finish_reason")
    if error := last([*chunks, *choices], "error"):
        return dict(error=error)
    if (not finish and "[DONE]" not in chunks) or any(type(delta) is not dict for delta in deltas):
        return dict(error=dict(message="cut"))
    details = groupby(flat(deltas, "reasoning_details"), lambda piece: (piece.get("index"), piece["type"]))
    fields = dict(
        {key: "".join(values(deltas, key)) for key in ("reasoning", "reasoning_content", "refusal")},
        role="assistant",
        content="".join(map(text_in, values(deltas, "content"))),
        tool_calls=[*map(call_from, reduce(with_piece, flat(deltas, "tool_calls"), []))],
        reasoning_details=[detail_from(list(pieces)) for _, pieces in details],
        extra_content=last(deltas, "extra_content"),
    )
    message = {key: value for key, value in fields.items() if value}
    return dict(choices=[dict(message=message, finish_reason=finish)], usage=last(chunks, "usage"))
