"""Stands in for step 4 while another step is checked."""

from typing import Any

PASSES_THROUGH = True


def install(module: Any, server: Any) -> None:
    module.Agent.over_budget = module.Agent.refuse_call = lambda self, result: None
