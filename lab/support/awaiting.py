"""Lets ordinary code call an async tool, and cancels the tool when its call is given up."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_awaited: ContextVar[list[Future[Any]]] = ContextVar("awaited")
_starting = threading.Lock()


def finish(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """The coroutine's value. All tools share one event loop, so they can share an async client too."""
    with _starting:
        loop = _event_loop()
    return result_of(asyncio.run_coroutine_threadsafe(coroutine, loop))


def result_of(future: Future[Any]) -> Any:
    _awaited.get([]).append(future)
    return future.result()


@contextmanager
def cancelling_leftovers() -> Iterator[None]:
    """When the block ends, cancels each async tool that was started in its context and still runs."""
    futures: list[Future[Any]] = []
    token = _awaited.set(futures)
    try:
        yield
    finally:
        _awaited.reset(token)
        for future in futures:
            future.cancel()


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
