"""Stands in for step 6 while another step is checked."""

from typing import Any

PASSES_THROUGH = True


def install(module: Any, server: Any) -> None:
    module.check_policy = lambda agent, name, args: None
