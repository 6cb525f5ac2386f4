"""Given. How the command line shows a run."""

import json
import os
import re
import sys
from typing import Any, TextIO

from given import Result
from transcripts import reasoning_of

# With the characters that change the order in which text is shown.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Python calls these printable, but a terminal shows nothing for them.
BLANK_CHARACTERS = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    r"\U00016fe4\U0001d159\U000e0100-\U000e01ef]"
)
STYLES = {"dim": "\x1b[2m", "red": "\x1b[31m", "green": "\x1b[32m", "yellow": "\x1b[33m", "cyan": "\x1b[36m"}


def say(text: str, stream: TextIO | None = None, end: str = "\n") -> None:
    """Print text that a model wrote. It cannot move the cursor, or crash a console that is not UTF-8."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    inert = CONTROL_CHARACTERS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    print(inert.encode(encoding, "backslashreplace").decode(encoding), end=end, file=stream, flush=True)


def say_styled(text: str, style: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stderr
    on, off = (STYLES[style], "\x1b[0m") if stream.isatty() and not os.environ.get("NO_COLOR") else ("", "")
    stream.write(on)
    say(text, stream, end="")
    print(off, file=stream, flush=True)


def visible(text: str) -> str:
    """The text on one line, with an escape in place of each character that cannot be seen."""
    return "".join(
        each if each.isprintable() and not BLANK_CHARACTERS.match(each) else ascii(each)[1:-1]
        for each in text
    )


def describe_call(name: object, args: Any) -> str:
    """A call with nothing left out. As JSON, an argument cannot pose as more lines."""
    return visible(f"{name}({json.dumps(args, ensure_ascii=False)})")


def show_run(result: Result, show_reasoning: bool, failed: bool = False) -> None:
    """`failed` is for a run that died, or whose last reply is not a whole answer."""
    say(f"question  {result.question}")
    for message in result.messages:
        if isinstance(message, dict):
            _show_message(message, show_reasoning)
    if result.stopped_by:
        say(f"stopped   {result.stopped_by}")
    elif not failed:
        say(f"answer    {result.answer}")
    elif result.answer:
        say(f"partial   {result.answer}")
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
            head, tail = content[:150], content[-70:]
            content = f"{head} [... {len(content) - len(head) - len(tail)} characters not shown ...] {tail}"
        say(f"gets      {content}")
