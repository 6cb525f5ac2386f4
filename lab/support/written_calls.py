"""Reads tool calls that a model wrote as text, because its server did not recognise the model's markup."""

import re
from dataclasses import dataclass
from typing import Any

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
THINKING = re.compile(r"\A\s*<think>(.*</think>)?", re.DOTALL)
UNREADABLE: Json = {}
PYTHON_TYPES: dict[str, Any] = {
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


@dataclass(frozen=True)
class WrittenCalls:
    calls: list[Json]  # as in "tool_calls", with no ids; one that cannot be read has no "function"
    before: str  # the text before the first call, without the model's <think> block
    after: str  # the text between the calls and after them, stripped
    is_copy: bool  # the calls also stand in a user's message or a tool's result
    in_code_block: bool


def find_written_calls(text: str, request: Json) -> WrittenCalls:
    """Everything in the text that looks like a call. Whether the model meant it is for you to decide."""
    calls, (before, *others) = _split(text.rstrip(), request)
    written = text.removeprefix(before)
    sources = (text_in(each["content"]) for each in request["messages"] if each["role"] in ("user", "tool"))
    is_copy = bool(calls) and any(_squeezed(written) in _squeezed(source) for source in sources)
    after = "".join(others).strip()
    return WrittenCalls(calls, THINKING.sub("", before), after, is_copy, written.startswith("```"))


def starts_like_a_call(text: str) -> bool:
    """Whether the text begins with a call's markup, or is too short to tell."""
    start = text.lstrip()
    return any(markup.startswith(start[: len(markup)]) for markup in MARKUP if markup != "```")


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


def _split(text: str, request: Json) -> tuple[list[Json], list[str]]:
    """The calls, and the pieces of text around them."""
    for ending in (text, text.rpartition("\n")[2]):
        if calls := _bare_calls(ending, request):
            return calls, [text.removesuffix(ending)]
    around, position = [], 0
    for block in BLOCK.finditer(text):
        if found := _marked_calls(block, request):
            calls += found
            around.append(text[position : block.start()])
            position = block.end()
    return calls, [*around, text[position:]]


def _squeezed(text: str) -> str:
    """What stays the same when text is spaced differently, or escaped inside a string of JSON."""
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
