"""The options and the exit statuses that the lab's commands share, and the forms of `python lab/agent.py`."""

import argparse
import json
import math
import os
from pathlib import Path
from typing import Any

EXIT_STATUS = {"answered": 0, "failed": 1, "bad input": 2, "waiting": 4, "interrupted": 130}
# Each of these is an argument of Agent, and a flag of the same name.
SETTINGS = {
    "max_steps": int,
    "max_tool_calls": int,
    "token_budget": int,
    "max_result_chars": int,
    "retries": int,
    "temperature": float,
    "max_tokens": int,
}


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Run your agent, on a live endpoint or on a transcript.")
    add = parser.add_argument
    add("question", nargs="?", help="one run against a live endpoint")
    add("--questions", type=Path, metavar="FILE.jsonl", help='one live run for each line\'s "question"')
    add("--scripted", metavar="NAME", help="replay a transcript offline: a name in fixtures/, or a file")
    add("--one-shot", action="store_true", help="one completion only; offline when there is no question")
    add("--record", type=Path, metavar="FILE", help="save one live run as a transcript")
    add_agent_options(parser)

    arguments = parser.parse_args(argv)
    forms = sum(form is not None for form in (arguments.question, arguments.questions, arguments.scripted))
    if forms > 1 or (forms == 0 and not arguments.one_shot):
        parser.error('give one of "QUESTION", --questions, --scripted or --one-shot. Try: --scripted loop')
    if arguments.one_shot and arguments.questions:
        parser.error("--one-shot takes one question")
    if arguments.record and (arguments.question is None or arguments.one_shot):
        parser.error('--record saves one whole live run: give it a "QUESTION"')
    check_files(parser, arguments)
    return arguments


def add_agent_options(parser: argparse.ArgumentParser) -> None:
    """The options that lab/assistant.py takes too."""
    add = parser.add_argument
    add("--model", help="default: $AGENT_MODEL")
    for name, kind in SETTINGS.items():
        add("--" + name.replace("_", "-"), type=kind, metavar="N")
    add("--option", type=_request_option, action="append", default=[], metavar="KEY=VALUE",
        help="any other field of the request, such as reasoning_effort=none")  # fmt: skip
    add("--timeout", type=seconds, default=120, metavar="SECONDS", help="for one whole reply (default: 120)")
    add("--auto-approve", action="store_true", help="allow side effects above the approval limit")
    add("--trace", type=Path, metavar="FILE", help="add step 7's records to this file")
    add("--trace-content", action="store_true", help="also trace questions, arguments and results")
    add("--audit", type=Path, metavar="FILE", default="audit.jsonl", help="default: audit.jsonl")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        default="runs.jsonl",
        help="gets a line for each run; default: runs.jsonl",
    )
    add("--show-reasoning", action="store_true", help="print the model's reasoning, where it sends any")


def check_files(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    """Find out that a file cannot be written before a run is paid for."""
    if arguments.trace_content and not arguments.trace:
        parser.error("--trace-content needs --trace FILE")
    for path in filter(None, (vars(arguments).get(name) for name in ("out", "trace", "audit", "record"))):
        if os.path.isdir(path) or not os.path.isdir(path.parent):
            parser.error(f"cannot write {str(path)!r}: it must be a file in a folder that exists")
        if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
            parser.error(f"cannot write {str(path)!r}: permission denied")


def seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError("it must be a number of seconds above 0")
    return float(text)


def agent_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments for Agent that the user chose, by flag or by environment variable."""
    settings = {name: getattr(arguments, name) for name in SETTINGS if getattr(arguments, name) is not None}
    if model := arguments.model or os.environ.get("AGENT_MODEL"):
        settings["model"] = model
    if arguments.auto_approve:
        settings["auto_approve"] = True
    if limit := os.environ.get("AGENT_APPROVAL_LIMIT"):
        try:
            settings["approval_limit"] = float(limit)
        except ValueError:
            settings["approval_limit"] = math.nan
        if not 0 <= settings["approval_limit"] < math.inf:
            raise ValueError(f"AGENT_APPROVAL_LIMIT must be a number of dollars, and is {limit!r}.")
    return settings


def _request_option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, and got {text!r}")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value
