"""Mistakes in step 25, as edits to its answer key."""

ASK = 'return {"stream_options": {"include_usage": True}, **request, "stream": True}'
SHOW = "            show(text)\n"
ENDED = "if not (finish_reason or is_done):"
ERROR = "if error := error_in(chunk):"
ADD = "        add_delta(message, delta)\n"
SAME_INDEX = 'if piece.get("index") in (None, call.get("index"))]'
NEW_ID = 'return bool(piece["id"] != call["id"])'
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
        "reasoning shown": (ADD, f'        show(delta.get("reasoning") or "")\n{ADD}'),
        "parts shown as they are": (SHOW, '            show(delta["content"])\n'),
    },
    "25.3": {
        "the role joined": ('for field in ("reasoning", ', 'for field in ("role", "reasoning", '),
        "a chunk with no choices crashes": ("choice = first_choice(chunk)", 'choice = chunk["choices"][0]'),
        "the usage overwritten by null": ('chunk.get("usage") or usage', 'chunk.get("usage")'),
        "the first usage kept": ('chunk.get("usage") or usage', 'usage or chunk.get("usage")'),
        "the finish_reason overwritten": ('choice.get("finish_reason") or finish_reason', 'choice.get("finish_reason")'),
        "reading stops at the finish_reason": (" or finish_reason\n", " or finish_reason\n        if finish_reason:\n            break\n"),
        "a repeated word dropped": ("    if piece:\n", "    if piece and not str(whole.get(field)).endswith(piece):\n"),
    },
    "25.4": {
        "the name joined": ('keep(call["function"], "name"', 'join(call["function"], "name"'),
        "the id joined": ("keep(call, field,", '(join if field == "id" else keep)(call, field,'),
        "the index ignored": (SAME_INDEX, "]"),
        "only the index used": (NEW_ID, "return False"),
        "every named piece starts a call": (NEW_ID, "return True"),
        "calls told apart by name": (NEW_ID, 'return function["name"] != call["function"]["name"]'),
        "the index left in": ('call.pop("index", None)', "pass"),
        "no type added": ('{"type": "function", "function"', '{"type": piece.get("type"), "function"'),
    },
    "25.5": {
        "only one name for reasoning": ('"reasoning_content", "refusal")', '"refusal")'),
        "details left in pieces": ("if entry is None or", "if True or"),
        "details of two types merged": ('(each.get("index"), each.get("type")) == place', 'each.get("index") == place[0]'),
        "signatures dropped": ('"id", "extra_content")', '"id")'),
    },
    "25.6": {
        "a cut stream accepted": (ENDED, "if False:"),
        "whole arguments taken for an ending": (ENDED, 'if not (finish_reason or is_done or message.get("tool_calls")):'),
        "a usage taken for an ending": (ENDED, "if not (finish_reason or is_done or usage):"),
        "DONE required": (ENDED, "if not is_done:"),
        "a finish_reason required": (ENDED, "if not finish_reason:"),
        "an error in the choice missed": (ERROR, 'if error := chunk.get("error"):'),
        "an unreadable delta skipped": ('return {"error": {"message": "The stream has a chunk that cannot be read."}}', "continue"),
        "a late error ignored": (ERROR, "if not finish_reason and (error := error_in(chunk)):"),
        "a lost connection hidden": ("for chunk in chunks:", "for chunk in safely(chunks):", "def add_delta(", SAFELY + "def add_delta("),
    },
}
# fmt: on
