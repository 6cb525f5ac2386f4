"""Given. The options of part three, and the extensions that they turn on."""

import argparse
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from autonomy.billing import PRICES, Billing, read_prices
from autonomy.delegation import Delegating
from autonomy.skill_tools import SkillTools
from autonomy.tracing import Tracing
from printing import say_styled
from runtime import BadInput, Extension
from support.assistant_options import MoreOptions

ImportModule = Callable[[str], Any]
NO_TELEMETRY = 'Spans need the telemetry extra: make extra telemetry, or pip install ".[telemetry]".'


class Options(MoreOptions):
    def __init__(self) -> None:
        super().__init__()
        add = self.add_argument_group("part three").add_argument
        add("--budget", type=_dollars, metavar="DOLLARS", help="the most that one question may cost")
        add("--prices", type=Path, default=PRICES, metavar="FILE", help="each model's prices, as JSON")
        add("--sub-agents", action="store_true", help="let the model delegate tasks")
        add("--skills", type=Path, metavar="DIR", help="a folder of skills that you trust")
        add("--spans", action="store_true", help="draw each run's spans as a tree")
        add("--span-content", action="store_true", help="put calls' arguments and results in the spans")


def _dollars(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError("it must be a number of dollars, such as 0.50")
    return float(text)


def extensions_for(arguments: argparse.Namespace, import_module: ImportModule) -> list[Extension]:
    """A request goes through them from the last to the first."""
    kinds = (_tracing, _billing, _skills, _delegating)
    return [extension for kind in kinds for extension in kind(arguments, import_module)]


def _tracing(arguments: argparse.Namespace, import_module: ImportModule) -> Iterator[Extension]:
    """With no variable and no option, nothing is sent anywhere."""
    has_endpoint = any(os.environ.get(f"OTEL_EXPORTER_OTLP_{each}ENDPOINT") for each in ("", "TRACES_"))
    named = os.environ.get("OTEL_TRACES_EXPORTER") or ("otlp" if has_endpoint else "none")
    exporters = [name for name in named.replace(",", " ").split() if name != "none"]
    if not (exporters or arguments.spans):
        return
    try:
        from autonomy.exporting import tracer_for
    except ImportError:
        if arguments.spans:
            raise BadInput(NO_TELEMETRY) from None
        say_styled(NO_TELEMETRY, "dim")  # the variables may be there for other programs
        return
    tracer = tracer_for(exporters, arguments.spans)
    yield Tracing(import_module("production.telemetry").Telemetry(tracer, arguments.span_content))


def _billing(arguments: argparse.Namespace, import_module: ImportModule) -> Iterator[Extension]:
    cost = import_module("production.cost")
    if arguments.budget is not None and cost.can_afford([2.0], 1.0, 1.0):
        raise BadInput("Nothing would hold that --budget, since can_afford allows too much. See step 31.")
    yield Billing(cost, read_prices(arguments.prices), arguments.budget)


def _skills(arguments: argparse.Namespace, import_module: ImportModule) -> Iterator[Extension]:
    if not arguments.skills:
        return
    if not arguments.skills.is_dir():
        raise BadInput(f"--skills: there is no folder {arguments.skills}.")
    module = import_module("production.skills")
    if not (skills := module.find_skills(arguments.skills, lambda text: say_styled(text, "yellow"))):
        say_styled(f"find_skills found no skill in {arguments.skills}. See step 34.", "yellow")
    yield SkillTools(module, skills)


def _delegating(arguments: argparse.Namespace, import_module: ImportModule) -> Iterator[Extension]:
    """Also with no option, since what an earlier sub-agent of the session has read still counts."""
    yield Delegating(import_module("production.subagents") if arguments.sub_agents else None)
