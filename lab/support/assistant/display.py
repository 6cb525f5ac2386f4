"""Shows a run. Answers and prompts go to standard output, and the rest to standard error."""

import os
import shutil
import sys
import textwrap
from typing import TextIO

from printing import say
from support.assistant.core import Outcome

STYLES = {"dim": "\x1b[2m", "red": "\x1b[31m", "yellow": "\x1b[33m", "cyan": "\x1b[36m"}


def say_styled(text: str, style: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stderr
    on, off = (STYLES[style], "\x1b[0m") if stream.isatty() and not os.environ.get("NO_COLOR") else ("", "")
    stream.write(on)
    say(text, stream, end="")
    print(off, file=stream, flush=True)


class Display:
    def __init__(self, show_reasoning: bool) -> None:
        self.show_reasoning = show_reasoning
        self._streaming = ""  # the streamed text of the request that is running
        self._streamed = ""  # that of the request before

    def on_event(self, kind: str, text: str) -> None:
        if kind == "text":
            say(text, end="")
            self._streaming += text
        elif kind == "text ends":
            if self._streaming:
                say("")
            self._streamed, self._streaming = self._streaming, ""
        elif kind == "call":
            say_styled(_clipped("calls", text), "cyan")
        elif kind == "result":
            say_styled(_clipped("gets", text), "dim")
        elif kind == "note" or self.show_reasoning:
            say_styled(textwrap.indent(text, "  "), "dim")

    def show(self, outcome: Outcome) -> None:
        if outcome.status == "failed":
            say_styled(outcome.text, "red")
        elif outcome.status == "waiting":
            say_styled(outcome.text, "yellow", sys.stdout)
        elif outcome.text.strip() != self._streamed.strip():
            say(outcome.text)


def _clipped(label: str, text: str) -> str:
    """One line, so that a tool's result cannot pose as a prompt."""
    line, width = f"  {label:<6}{' '.join(text.split())}", shutil.get_terminal_size((160, 0)).columns
    return line if len(line) < width else f"{line[: width - 4]}..."
