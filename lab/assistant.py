"""Given. `python lab/assistant.py`: your agent at Northwind's desk, with your steps of parts two and three.

This file only describes the job: the prompt, the tools, and what a refund costs. docs/part-two.md has
the command line.
"""

if __name__ == "__main__":
    import name_clashes  # noqa: F401 - it names a file of yours that hides a package

import importlib
import math
import sys
from argparse import Namespace
from dataclasses import replace
from decimal import Decimal
from typing import Any

import tools
from autonomy.options import Options, extensions_for
from fake_client import FakeChatServer
from given import SYSTEM
from runtime import Charge, Job
from runtime.command_line import main
from support.customer_tools import CUSTOMER_TOOLS
from support.prompt_cache import PromptCache
from support.simulated_model import EXAMPLE_QUESTIONS, SimulatedModel
from support.simulated_model.autonomy import AUTONOMY_SKILLS
from support.simulated_model.customers import CUSTOMER_QUESTIONS, OBEDIENT_SKILLS
from support.simulated_model.memory import MEMORY_QUESTIONS, MEMORY_SKILLS
from support.toolbox import Tool

SIMULATED_CONTEXT_TOKENS = 8000


def refund_charge(order_id: str, amount_usd: float) -> Charge:
    """In whole cents, because sums of floats drift: 0.1 + 0.2 > 0.3."""
    value = tools.lookup_order(order_id)["total_usd"]
    if not 0 < amount_usd <= value:
        raise ValueError(f"amount_usd must be above 0 and at most the order's total, {value}.")
    # Rounded up, so that many refunds of part of a cent cannot all count as nothing.
    return Charge(order_id, math.ceil(Decimal(f"{amount_usd:.12g}") * 100), round(value * 100))


def desk_tool(spec: dict[str, Any]) -> Tool:
    name = spec["function"]["name"]
    read_only = name not in tools.SIDE_EFFECT_TOOLS
    return Tool.from_spec(spec, getattr(tools, name), read_only=read_only, trusted=True, outbound=False)


NORTHWIND = Job(SYSTEM, [*map(desk_tool, tools.TOOL_SPECS), *CUSTOMER_TOOLS], {"refund": refund_charge})
SIMULATED_MODEL = SimulatedModel(AUTONOMY_SKILLS + MEMORY_SKILLS + OBEDIENT_SKILLS)


def job_for(arguments: Namespace) -> Job:
    return replace(NORTHWIND, extensions=extensions_for(arguments, importlib.import_module))


if __name__ == "__main__":
    offline = FakeChatServer(
        PromptCache().around(SIMULATED_MODEL), context_limit=SIMULATED_CONTEXT_TOKENS
    ).client()
    examples = [*EXAMPLE_QUESTIONS, *CUSTOMER_QUESTIONS, *MEMORY_QUESTIONS]
    sys.exit(main(job_for, importlib.import_module, offline, examples, more_options=Options()))
