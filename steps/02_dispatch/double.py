"""Stands in for step 2 where it fails, so that a later step is judged on its own code."""

from json import dumps
from typing import Any

import tools

PASSES_THROUGH = False


def install(module: Any, server: Any) -> None:
    module.build_registry = lambda specs, module=tools: {
        name: member for name, member in vars(module).items() if callable(member)
    }
    module.dispatch = lambda registry, name, args: dumps(
        registry.get(name, lambda **_: {"error": name})(**args)
    )
