"""Why the Responses API would refuse a request.

The fields come from the SDK's types (openai.types.responses), and the rules from OpenAI's documentation
and from public bug reports that quote the server.
"""

import re
from typing import Any

from support.apis import Json, Unsupported

NAME = re.compile(r"[a-zA-Z0-9_-]+")
ROLES = ("system", "developer", "user", "assistant")
INPUT_PARTS = ("input_text", "input_image", "input_file", "input_audio")
OUTPUT_PARTS = ("output_text", "refusal")
MIN_OUTPUT_TOKENS = 16
MAX_CALL_ID_CHARS = 64
CHAT_FIELDS = {
    "messages": "input",
    "max_tokens": "max_output_tokens",
    "max_completion_tokens": "max_output_tokens",
    "reasoning_effort": "reasoning.effort",
    "response_format": "text.format",
}
# For each type of item: the fields that it must have, and those that it may have beside type and id.
# The SDK also allows a status on a reasoning item, but the server refuses it.
FIELDS = {
    "message": ({"role", "content"}, {"phase", "status"}),
    "reasoning": ({"summary"}, {"content", "encrypted_content"}),
    "function_call": ({"call_id", "name", "arguments"}, {"async", "caller", "namespace", "status"}),
    "function_call_output": ({"call_id", "output"}, {"caller", "name", "namespace", "status"}),
}
ID_PREFIXES = {"message": "msg", "function_call": "fc", "function_call_output": "fc"}


def refusal(request: Json, sent: list[list[Json]]) -> str | None:
    """The first fault in the request, or None. `sent` holds the output of each earlier reply."""
    if fault := _request_fault(request):
        return fault
    items = items_of(request)
    originals = [item for output in sent for item in output]
    for index, item in enumerate(items):
        if fault := _item_fault(item, originals) or _reasoning_fault(item, originals, request):
            return f"input[{index}] {fault}"
    return _pairing_fault(items) or _order_fault(items, sent)


def items_of(request: Json) -> Any:
    """A string is short for one user message."""
    given = request.get("input")
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def _request_fault(request: Json) -> str | None:
    for field, here in CHAT_FIELDS.items():
        if field in request:
            return f"{field} belongs to chat completions; this API calls it {here}"
    if "include_usage" in (request.get("stream_options") or {}):
        return "stream_options.include_usage belongs to chat completions"
    if (request.get("max_output_tokens") or MIN_OUTPUT_TOKENS) < MIN_OUTPUT_TOKENS:
        return f"max_output_tokens must be at least {MIN_OUTPUT_TOKENS}"
    if not request.get("model"):
        return "the request names no model"
    items = items_of(request)
    if not isinstance(items, list) or not items or not all(isinstance(item, dict) for item in items):
        return "input must be a string, or a list with at least one item, where each item is a dict"
    for index, tool in enumerate(request.get("tools") or []):
        if not isinstance(tool, dict) or not tool.get("type"):
            return f"tools[{index}] must be a dict with a type"
        if tool["type"] != "function":
            raise Unsupported(f"run a tool of the type {tool['type']}")
        if fault := _tool_fault(tool):
            return f"tools[{index}] {fault}"
    return None


def _tool_fault(tool: Json) -> str | None:
    if "function" in tool or not NAME.fullmatch(str(tool.get("name") or "")):
        return 'needs a name (letters, digits, _ and -) beside its type, not in "function"'
    schema = tool.get("parameters") or {}
    requires_all = set(schema.get("required", [])) == set(schema.get("properties", {}))
    if tool.get("strict") and schema and not (requires_all and schema.get("additionalProperties") is False):
        return "is strict, so its schema must require every property, and set additionalProperties to false"
    return None


def _item_fault(item: Json, originals: list[Json]) -> str | None:
    kind = item.get("type", "message")
    if kind not in FIELDS:
        if item in originals:
            return None
        return f"has the type {kind!r}, which is not one of {', '.join(FIELDS)}"
    if kind == "message" and item.get("role") not in ROLES:
        return f"must have a type, or a role that is one of {', '.join(ROLES)}"
    required, optional = FIELDS[kind]
    own_fields = {field for original in originals if original["type"] == kind for field in original}
    if unknown := item.keys() - required - optional - own_fields - {"type", "id"}:
        return f"has the unknown field {min(unknown)}"
    if missing := [field for field in required if item.get(field) is None]:
        return f"lacks the required field {min(missing)}"
    is_own = any(original.get("id") == item.get("id") for original in originals)
    if item.get("id") and not is_own and not str(item["id"]).startswith(ID_PREFIXES.get(kind, "")):
        return f"has an id that does not begin with {ID_PREFIXES[kind]}; an id and a call_id are different"
    return _value_fault(item, kind)


def _value_fault(item: Json, kind: str) -> str | None:
    if "call_id" in item and not 0 < len(str(item["call_id"])) <= MAX_CALL_ID_CHARS:
        return f"needs a call_id of 1 to {MAX_CALL_ID_CHARS} characters"
    if kind == "function_call" and not isinstance(item["arguments"], str):
        return "has arguments that are not a string"
    if kind == "function_call" and not NAME.fullmatch(str(item["name"])):
        return "has a name with other characters than letters, digits, _ and -"
    field = {"message": "content", "function_call_output": "output"}.get(kind)
    if field is None or isinstance(item[field], str):
        return None
    types = OUTPUT_PARTS if item.get("role") == "assistant" else INPUT_PARTS
    parts = item[field] if isinstance(item[field], list) else [None]
    if all(isinstance(part, dict) and part.get("type") in types for part in parts):
        return None
    return f"must have a string as its {field}, or a list of parts whose types are {', '.join(types)}"


def _reasoning_fault(item: Json, originals: list[Json], request: Json) -> str | None:
    if item.get("type") != "reasoning":
        return None
    encrypted = item.get("encrypted_content")
    # An id that is not known here may come from a saved session, which another fake server answered.
    issued = [each.get("encrypted_content") for each in originals if each.get("id") == item.get("id")]
    if encrypted and issued and encrypted not in issued:
        return "has encrypted_content that was changed, so the server cannot verify it"
    was_encrypted = any(issued) if issued else str(item.get("id")).startswith("rs_")
    if was_encrypted and not encrypted and request.get("store") is False:
        return "has lost its encrypted_content, and with store=False the server has no copy of it"
    return None


def _pairing_fault(items: list[Json]) -> str | None:
    waiting: list[str] = []
    for index, item in enumerate(items):
        if item.get("type") == "function_call":
            waiting.append(item["call_id"])
        elif item.get("type") == "function_call_output":
            if item["call_id"] not in waiting:
                return f"input[{index}] answers the call_id {item['call_id']!r}, but no such call is waiting"
            waiting.remove(item["call_id"])
    return f"no function_call_output answers the call {', '.join(map(repr, waiting))}" if waiting else None


def _order_fault(items: list[Json], sent: list[list[Json]]) -> str | None:
    """An item with an id is tied to the reasoning item that came just before it."""
    ids = [item.get("id") for item in items]
    reasoning_before = {
        item.get("id"): before.get("id")
        for output in sent
        for before, item in zip(output, output[1:], strict=False)
        if before["type"] == "reasoning"
    }
    for index, (item, following) in enumerate(zip(items, [*items[1:], {"role": "user"}], strict=True)):
        if item.get("id") and item["id"] in ids[:index]:
            return f"input[{index}] repeats the id {item['id']!r}"
        if item.get("id") and (needed := reasoning_before.get(item["id"])) and needed not in ids[:index]:
            return f"input[{index}] came without the reasoning item {needed!r} that belongs before it"
        from_model = following.get("role", "assistant") == "assistant" and "output" not in following
        if item.get("type") == "reasoning" and not from_model:
            return f"input[{index}] is a reasoning item without the message or call that followed it"
    return None
