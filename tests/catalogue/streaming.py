"""Mistakes in step 25, as edits to its answer key."""

ASK = 'return {"stream_options": {"include_usage": True}, **request, "stream": True}'
SHOW = "            show(text)\n"
ENDED = "if not (finish_reason or is_done):"
ERROR = "if error := error_in(chunk):"
JOINED = 'JOINED = ("content", '
SAME_INDEX = 'if piece.get("index") in (None, entry.get("index"))]'
SAME_ID = 'return bool(entry["id"] == piece["id"])'
SAFELY = "def safely(chunks):\n    try:\n        yield from chunks\n    except Exception:\n        yield DONE\n\n\n"

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "25.1": {
        "no usage asked for": (ASK, 'return {**request, "stream": True}'),
        "the request changed": (ASK, 'request.update(stream=True, stream_options={"include_usage": True})\n    return request'),
    },
    "25.2": {
        "all chunks read first": ("for chunk in chunks:", "for chunk in list(chunks):"),
        "the whole text shown each time": (SHOW, '            show((message["content"] or "") + text)\n'),
        "spaces not shown": (SHOW, "            text.strip() and show(text)\n"),
        "reasoning shown": ("        merge(message, {", '        show(delta.get("reasoning") or "")\n        merge(message, {'),
        "parts shown as they are": (SHOW, '            show(delta["content"])\n'),
    },
    "25.3": {
        "the role joined": (JOINED, JOINED + '"role", '),
        "a chunk with no choices crashes": ("choice = first_choice(chunk)", 'choice = chunk["choices"][0]'),
        "the usage overwritten by null": ('chunk.get("usage") or usage', 'chunk.get("usage")'),
        "the first usage kept": ('chunk.get("usage") or usage', 'usage or chunk.get("usage")'),
        "the finish_reason overwritten": ('choice.get("finish_reason") or finish_reason', 'choice.get("finish_reason")'),
        "reading stops at the finish_reason": ('"content": text})\n', '"content": text})\n        if finish_reason:\n            break\n'),
        "a repeated word dropped": ("whole[field] += value", 'whole[field] += "" if whole[field].endswith(value) else value'),
    },
    "25.4": {
        "the name joined": (JOINED, JOINED + '"name", '),
        "the id joined": (JOINED, JOINED + '"id", '),
        "the index ignored": (SAME_INDEX, "]"),
        "only the index used": (SAME_ID, "return True"),
        "every named piece starts a call": (SAME_ID, "return False"),
        "calls told apart by name": (SAME_ID, 'return old["name"] == new["name"]'),
        "the index left in": ('call.pop("index", None)', "pass"),
        "no type added": ('call.setdefault("type", "function")', "pass"),
    },
    "25.5": {
        "only one name for reasoning": ('"reasoning_content", "arguments"', '"arguments"'),
        "details left in pieces": ('return piece["type"] == entry.get("type") and', "return False and"),
        "details of two types merged": ('piece["type"] == entry.get("type") and "data" not in piece', "True"),
        "signatures dropped": ('CHUNK_ONLY = (', 'CHUNK_ONLY = ("extra_content", '),
    },
    "25.6": {
        "a cut stream accepted": (ENDED, "if False:"),
        "whole arguments taken for an ending": (ENDED, 'if not (finish_reason or is_done or message.get("tool_calls")):'),
        "a usage taken for an ending": (ENDED, "if not (finish_reason or is_done or usage):"),
        "DONE required": (ENDED, "if not is_done:"),
        "a finish_reason required": (ENDED, "if not finish_reason:"),
        "an error in the choice missed": (ERROR, 'if error := chunk.get("error"):'),
        "a late error ignored": (ERROR, "if not finish_reason and (error := error_in(chunk)):"),
        "a lost connection hidden": ("for chunk in chunks:", "for chunk in safely(chunks):", "def merge(", SAFELY + "def merge("),
    },
}
# fmt: on
