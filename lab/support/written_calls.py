"""Reads tool calls that a model wrote as text, because its server did not recognise the model's markup."""

import re
from typing import Any, NamedTuple

from support.replies import Json, decode, text_in

# How each family of models begins and ends a call. An end that is missing is the end of the text.
MARKUP = {
    "<tool_call>": "</tool_call>",  # Qwen, Hermes, GLM, SmolLM
    "<function=": "</function>",  # Qwen Coder, Llama
    "<|python_tag|>": "<|eom_id|>",  # Llama
    "[TOOL_CALLS]": "</s>",  # Mistral
    "<|tool_call>": "<tool_call|>",  # Gemma
    "<|tool_calls_section_begin|>": "<|tool_calls_section_end|>",  # Kimi
    "<｜tool▁calls▁begin｜>": "<｜tool▁calls▁end｜>",  # DeepSeek
    "<function_calls>": "</function_calls>",  # Claude
    "<|channel|>commentary to=": "<|call|>",  # gpt-oss
    "```": "```",
}
BLOCK = re.compile(
    "|".join(rf"{re.escape(start)}(.*?)(?:{re.escape(end)}|\Z)" for start, end in MARKUP.items()), re.DOTALL
)
NAME_THEN_ARGUMENTS = re.compile(r"(?:<function=)?([\w.-]+)(?:>|\[ARGS\])(.*?)(?:</function>)?", re.DOTALL)
PARAMETER = re.compile(r"<parameter=([^<>]+)>\n?((?:(?!<parameter=).)*?)\n?</parameter>", re.DOTALL)
LIKE_CODE = re.compile(r"\[?([\w-]+)[({].*[)}]\]?", re.DOTALL)  # [name(key="value")] or name{"key": 1}
UNREADABLE: Json = {}
PYTHON_TYPES: dict[str, Any] = {
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


class WrittenCalls(NamedTuple):
    before: str  # the text before the first call
    calls: list[Json]  # as in "tool_calls", with no ids; one that cannot be read has no "function"
    after: str  # the text between the calls and after them, stripped


def find_written_calls(text: str, request: Json) -> WrittenCalls:
    """Everything in the text that looks like a call. Whether the model meant it is for you to decide."""
    last_line = text.rstrip().rpartition("\n")[2]
    for ending in (text.rstrip(), last_line):
        if calls := _bare_calls(ending, request):
            return WrittenCalls(text.rstrip().removesuffix(ending), calls, "")
    around, position = [], 0
    for block in BLOCK.finditer(text):
        if found := _marked_calls(block, request):
            calls += found
            around.append(text[position : block.start()])
            position = block.end()
    before, *others = [*around, text[position:]]
    return WrittenCalls(before, calls, "".join(others).strip())


def is_copied(text: str, request: Json) -> bool:
    """Whether the text stands in a user's message or a tool's result, with any spacing or JSON escapes."""
    sources = (text_in(each["content"]) for each in request["messages"] if each["role"] in ("user", "tool"))
    return any(_squeezed(text) in _squeezed(source) for source in sources)


def with_declared_types(arguments: Any, name: str, request: Json) -> Any:
    """Turns "5" into 5 where the tool's schema asks for a number, and likewise for other types."""
    if not isinstance(arguments, dict):
        return arguments
    properties = (_tools_in(request).get(name, {}).get("parameters") or {}).get("properties") or {}
    typed = dict(arguments)
    for key, value in arguments.items():
        declared = properties[key].get("type") if isinstance(properties.get(key), dict) else None
        if isinstance(decode(value), PYTHON_TYPES.get(str(declared), ())):
            typed[key] = decode(value)
    return typed


def _squeezed(text: str) -> str:
    return re.sub(r"\\+(?:u[0-9a-fA-F]{4}|[nrt])?|[^!-~]", "", text)


def _tools_in(request: Json) -> dict[str, Json]:
    return {tool["function"]["name"]: tool["function"] for tool in request.get("tools") or []}


def _bare_calls(text: str, request: Json) -> list[Json]:
    """Without markup, text is a call only if it names a tool of the request. Other JSON may be an answer."""
    if (code := LIKE_CODE.fullmatch(text.strip())) and code[1] in _tools_in(request):
        return [UNREADABLE]
    calls = [_json_call(value) for value in _listed(decode(text))]
    return calls if all(call and call["function"]["name"] in _tools_in(request) for call in calls) else []


def _marked_calls(block: re.Match[str], request: Json) -> list[Json]:
    inside = block[block.lastindex or 0]
    if block[0].startswith("```"):  # models put examples here as well as calls, so it is never read
        code = inside.partition("\n")[2].strip()
        return [UNREADABLE] if BLOCK.match(code) or _bare_calls(code, request) else []
    if not (named := NAME_THEN_ARGUMENTS.fullmatch(inside.strip())):
        return [_json_call(value) for value in _listed(decode(inside))] or [UNREADABLE]
    name, rest = named[1], named[2].strip()
    if isinstance(decode(rest), dict):
        return [_call(name, rest)]
    is_complete = "</function>" in block[0] and not PARAMETER.sub("", rest).strip()
    return [_call(name, dict(PARAMETER.findall(rest))) if is_complete else UNREADABLE]


def _json_call(value: Any) -> Json:
    function = value.get("function", value) if isinstance(value, dict) else None
    if isinstance(function, dict) and isinstance(function.get("name"), str) and "description" not in function:
        for key in ("arguments", "parameters"):
            if key in function:
                return _call(function["name"], function[key])
    return UNREADABLE


def _call(name: str, arguments: Any) -> Json:
    return {"type": "function", "function": {"name": name, "arguments": arguments}}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
