"""How the command line shows a run."""

import re
import sys
from typing import Any, TextIO

from given import Result
from transcripts import reasoning_of

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, stream: TextIO | None = None) -> None:
    """Print text that a model wrote. It cannot move the cursor, or crash a console that is not UTF-8."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    inert = CONTROL_CHARACTERS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
    print(inert.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def show_run(result: Result, show_reasoning: bool) -> None:
    say(f"question  {result.question}")
    for message in result.messages:
        if isinstance(message, dict):
            _show_message(message, show_reasoning)
    say(f"stopped   {result.stopped_by}" if result.stopped_by else f"answer    {result.answer}")
    say(f"used      {result.steps} steps, {len(result.tool_calls)} tool calls, {result.tokens} tokens")


def _show_message(message: dict[str, Any], show_reasoning: bool) -> None:
    if show_reasoning and reasoning_of(message):
        say(f"thinks    {reasoning_of(message)}")
    for call in message.get("tool_calls") or []:
        function = call.get("function", call)
        say(f"calls     {function.get('name')}({function.get('arguments') or ''})")
    if message.get("role") == "tool":
        content = str(message.get("content"))
        if len(content) > 300:
            content = f"{content[:150]} [... {len(content)} characters in all ...] {content[-70:]}"
        say(f"gets      {content}")
