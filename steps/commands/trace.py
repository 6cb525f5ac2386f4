"""`agentlab trace`: draws step 7's records, and the assistant's, as a timeline for each run."""

import json
import math
import time
from pathlib import Path
from typing import Any, NamedTuple

from grader.api.commands import InputError, console, inert, read_text, say

FORMAT_VERSION = 1  # of the assistant's records; step 7's own have no version
CONTENT = {"question": "asked", "text": "says", "arguments": "with", "result": "gets"}  # from --trace-content
CONTENT_CHARS = 300
NAME_WIDTH = 24
LONGEST_GAP_MS = 1000  # a longer wait, such as one for a person, gets a line and no width


class Span(NamedTuple):
    """One request to the model, or one call of a tool."""

    step: int
    tool: str | None  # None for the model
    milliseconds: float
    size: int  # the model's tokens, or the characters of the tool's result
    remark: str
    run_id: str | None  # these two are None in step 7's records
    start_ms: float | None
    content: tuple[tuple[str, str], ...]  # each key of CONTENT that the record has, with its text


def draw(path: Path) -> None:
    if not path.exists():
        raise InputError(f"There is no {path}. An agent writes it, with --trace, once step 7 is done.")
    for number, spans in enumerate(runs_in(read_spans(path)), start=1):
        say((_heading(number, spans), "bold"))
        _draw_run(spans)


def read_spans(path: Path) -> list[Span]:
    spans = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            spans.append(_span_of(json.loads(line)))
        except KeyError as error:
            raise InputError(f"{path}, line {number}: the record has no {error}.") from None
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not a trace record ({error}).") from None
    if not spans:
        raise InputError(f"{path} holds no records.")
    return spans


def runs_in(spans: list[Span]) -> list[list[Span]]:
    """Step 7's records have no run id. There, a run ends where the step goes down."""
    runs: dict[str | int, list[Span]] = {}
    unnamed, last_step = 0, 0
    for span in spans:
        if span.run_id is None:
            unnamed, last_step = unnamed + (span.step < last_step), span.step
        runs.setdefault(unnamed if span.run_id is None else span.run_id, []).append(span)
    return list(runs.values())


def _span_of(record: Any) -> Span:
    step, milliseconds = int(record["step"]), _time_in(record, "elapsed_ms")
    run_id, start_ms = None, None
    content = tuple((key, str(record[key])) for key in CONTENT if record.get(key))
    if "format_version" in record and "run_id" in record:
        if record["format_version"] != FORMAT_VERSION:
            raise ValueError(f"this release reads format_version {FORMAT_VERSION}")
        run_id, start_ms = str(record["run_id"]), _time_in(record, "started_at") * 1000
        if record["kind"] == "model":
            remark = "failed" if record["failure"] else ""
            return Span(step, None, milliseconds, int(record["tokens"]), remark, run_id, start_ms, content)
    remark = "cut" if record["truncated"] is True else ""
    return Span(
        step,
        str(record["tool"]),
        milliseconds,
        int(record["result_chars"]),
        remark,
        run_id,
        start_ms,
        content,
    )


def _time_in(record: Any, key: str) -> float:
    if not 0 <= (value := float(record[key])) < 1e10:
        raise ValueError(f"{key} is {value}")
    return value


def _heading(number: int, spans: list[Span]) -> str:
    calls, requests = [s for s in spans if s.tool is not None], [s for s in spans if s.tool is None]
    if spans[0].start_ms is None:
        return f"Run {number}: {_count(calls, 'tool call')} in tools"
    began = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(spans[0].start_ms / 1000))
    tokens = sum(span.size for span in requests)
    totals = f"{_count(requests, 'model call')}, {tokens} tokens; {_count(calls, 'tool call')}"
    return f"Run {number} ({spans[0].run_id:.8}, {began})\n{totals}"


def _count(spans: list[Span], noun: str) -> str:
    return f"{len(spans)} {noun}{'s' * (len(spans) != 1)}, {sum(span.milliseconds for span in spans):.1f} ms"


def _lay_out(spans: list[Span]) -> list[tuple[Span, float, float]]:
    """Each span, with its start on the timeline and the long wait before it. With no times, end to end."""
    placed: list[tuple[Span, float, float]] = []
    ordered = sorted(spans, key=lambda span: span.start_ms or 0)
    origin, end = ordered[0].start_ms or 0, 0.0
    for span in ordered:
        gap = 0 if span.start_ms is None else span.start_ms - origin - end
        wait = gap if gap > LONGEST_GAP_MS else 0
        origin += wait
        placed.append((span, end + gap - wait, wait))
        end = max(end, end + gap - wait + span.milliseconds)
    return placed


def _draw_run(spans: list[Span]) -> None:
    placed = _lay_out(spans)
    total = max(start + span.milliseconds for span, start, _ in placed) or 1.0
    names = {span: " ".join(inert(span.tool or "(model)").split())[:NAME_WIDTH] for span in spans}
    name_width = max(map(len, names.values()))
    track = max(min(console.width, 120) - name_width - 43, 10)
    question = None
    for span, start, wait in placed:
        content = dict(span.content)
        if (asked := content.pop("question", question)) != question:
            _say_content("question", question := asked)
        if wait:
            say((f"waited {wait / 1000:,.1f} s", "dim"), indent=8)
        left = min(max(math.floor(track * start / total), 0), track - 1)
        length = max(round(track * (start + span.milliseconds) / total) - left, 1)
        say(
            (f"step {span.step:<3}", "dim"),
            f"{names[span]:<{name_width}} ",
            ("░" * left, "dim"),
            ("█" * length, "magenta" if span.tool is None else "cyan"),
            ("░" * (track - left - length), "dim"),
            f"{span.milliseconds:>9.1f} ms{span.size:>7} {'tokens' if span.tool is None else 'chars'}",
            (f" {span.remark}", "yellow"),
        )
        for key, text in content.items():
            _say_content(key, text)


def _say_content(key: str, text: str | None) -> None:
    line = " ".join(inert(text or "").split())
    more = f" [and {len(line) - CONTENT_CHARS} more characters]" if len(line) > CONTENT_CHARS else ""
    say(
        (f"{CONTENT[key]:<6}", "dim"),
        line[:CONTENT_CHARS],
        (more, "dim"),
        indent=0 if key == "question" else 8,
    )
