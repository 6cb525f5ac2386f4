"""Makes each run of a tool an event. Step 10 uses it without agents.py, which is slow to load."""

import concurrent.futures.thread
import threading
from collections.abc import Callable
from typing import Any

from grader.api import Scene


def watched_tool(scene: Scene, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def tool(*positional: Any, **args: Any) -> Any:
        shown = f"{name}({', '.join([*map(repr, positional), *(f'{k}={v!r}' for k, v in args.items())])})"
        scene.record("tool", shown, name=name, args=args, positional=list(positional))
        return function(*positional, **args)

    return tool


def blocks_exit(thread: threading.Thread) -> bool:
    """Whether Python waits for this thread before the program ends."""
    return not thread.daemon or thread in concurrent.futures.thread._threads_queues
