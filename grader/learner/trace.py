"""Draws a trace, a JSON record on each line, as a timeline."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from grader.errors import InputError
from grader.files import read_text
from grader.terminal import console, inert, say

NAME_WIDTH = 24


@dataclass(frozen=True)
class Span:
    step: int
    tool: str
    milliseconds: float
    characters: int
    truncated: bool


def draw(path: Path) -> None:
    """A trace has each call's length but not its start, so the calls are laid end to end."""
    if not path.exists():
        raise InputError(f"There is no {path}. An agent writes it, with --trace, once step 7 is done.")
    runs: list[list[Span]] = []
    for span in read_spans(path):
        if not runs or span.step < runs[-1][-1].step:
            runs.append([])
        runs[-1].append(span)
    for number, spans in enumerate(runs, start=1):
        total = sum(span.milliseconds for span in spans)
        say((f"Run {number}: {len(spans)} tool calls, {total:.1f} ms in tools", "bold"))
        _draw_run(spans, total or 1.0)


def read_spans(path: Path) -> list[Span]:
    spans = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            milliseconds = float(record["elapsed_ms"])
            if not 0 <= milliseconds < 1e12:
                raise ValueError(f"elapsed_ms is {milliseconds}")
            step, size = int(record["step"]), int(record["result_chars"])
            spans.append(Span(step, str(record["tool"]), milliseconds, size, record["truncated"] is True))
        except KeyError as error:
            raise InputError(f"{path}, line {number}: the record has no {error}.") from None
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not a trace record ({error}).") from None
    if not spans:
        raise InputError(f"{path} holds no records.")
    return spans


def _draw_run(spans: list[Span], total: float) -> None:
    names = [" ".join(inert(span.tool).split())[:NAME_WIDTH] for span in spans]
    name_width = max(map(len, names))
    track = max(min(console.width, 120) - name_width - 39, 10)
    elapsed = 0.0
    for span, name in zip(spans, names, strict=True):
        start = min(math.floor(track * elapsed / total), track - 1)
        elapsed += span.milliseconds
        length = max(round(track * elapsed / total) - start, 1)
        say(
            (f"step {span.step:<3}", "dim"),
            f"{name:<{name_width}} ",
            ("░" * start, "dim"),
            ("█" * length, "cyan"),
            ("░" * (track - start - length), "dim"),
            f"{span.milliseconds:>9.1f} ms{span.characters:>7} chars",
            (" cut" if span.truncated else "", "yellow"),
        )
