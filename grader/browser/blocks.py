"""Turns what a command prints into the page's blocks. web/src/types.d.ts has their shapes."""

import io
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from rich.console import ConsoleRenderable, RenderHook
from rich.text import Text

from grader.learner.conversation import Conversation
from grader.terminal import Command, Marks, Paragraph, Progress, console

Json = dict[str, Any]


class PageOutput(RenderHook, io.TextIOBase):
    """It stands in for the terminal: as rich's hook, and as the standard streams."""

    def __init__(self, send: Callable[[Json], None]) -> None:
        self._send = send

    def process_renderables(self, renderables: list[ConsoleRenderable]) -> list[ConsoleRenderable]:
        for each in renderables:
            self._send(_block(each))
        return []

    def write(self, text: str) -> int:
        if text.strip():
            self._send(_block(Text(text.rstrip("\n"))))
        return len(text)


def _block(printed: ConsoleRenderable) -> Json:
    match printed:
        case Paragraph(text, indent, label):
            spans = _spans(text)
            return {
                "kind": "paragraph",
                "label": next(iter(_spans(label)), None),
                "spans": spans,
                "indent": indent,
            }
        case Command():
            return {"kind": "command", **asdict(printed)}
        case Marks():
            return {"kind": "marks", **asdict(printed)}
        case Progress():
            return {"kind": "result", **asdict(printed)}
        case Conversation(seen):
            fault = seen.stopped or seen.raised
            return {
                "kind": "conversation",
                "events": seen.events,
                "output": seen.output,
                "fault": fault and asdict(fault),
            }
    return {
        "kind": "plain",
        "spans": [(part.text, str(part.style or "")) for part in console.render(printed)],
    }


def _spans(text: Text) -> list[tuple[str, str]]:
    return [(part.text, str(part.style or text.style)) for part in text.render(console) if part.text]
