"""Connects to the MCP servers that --mcp names, and makes their tools callable from ordinary code."""

import importlib.util
import logging
import math
import os
import re
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TextIO

import anyio
import httpx2
from anyio.from_thread import BlockingPortal, start_blocking_portal

from printing import say
from support.awaiting import result_of
from support.live_http import past_the_proxy
from support.toolbox import Tool, ToolError

START_SECONDS = 60  # npx and uvx may first have to download the server
LOG_LINES = 5
URL = re.compile(r"\s*https?://", re.IGNORECASE)


class CannotUse(ValueError):
    """A server cannot be used. The message is for the user."""


@contextmanager
def connect(
    commands: Sequence[str],
    import_step: Callable[[], Any],
    taken: Collection[str] = (),
    read_only: Collection[str] = (),
    not_outbound: Collection[str] = (),
) -> Iterator[list[Tool]]:
    """The servers' tools, for any thread to call. The servers stop when the `with` block ends.

    `import_step` returns step 27's module. It loads the SDK, so it is called only if there is a command.
    A command that is a URL is reached by Streamable HTTP. Raises CannotUse.
    """
    tools: list[Tool] = []
    with ExitStack() as stack:
        if commands:
            _require_sdk()
            load_tools = import_step().load_tools
            portal = stack.enter_context(start_blocking_portal())  # the SDK is async, and the agent is not
        for command in commands:
            names = {*taken, *(tool.name for tool in tools)}
            server = portal.wrap_async_context_manager(_serve(command, load_tools, names, set(read_only)))
            loaded = server.__enter__()
            # An exception of the agent's is not passed in: the SDK would wrap it in an ExceptionGroup.
            stack.callback(_stop, server)
            if not loaded:
                print(f"{_shown(command)} gave no tools. Is step 27 (mcp_tools.py) written?", file=sys.stderr)
            tools += [
                replace(blocking(tool, portal), outbound=tool.name not in not_outbound) for tool in loaded
            ]
        if tools and (unknown := {*read_only, *not_outbound} - {tool.name for tool in tools}):
            offered = ", ".join(tool.name for tool in tools)
            raise CannotUse(f"No MCP server has a tool named {min(unknown)!r}. Their tools are: {offered}.")
        yield tools


def blocking(tool: Tool, portal: BlockingPortal) -> Tool:
    """The same tool, with an ordinary function that waits for the async one. Its server wrote its spec."""

    def call(**arguments: Any) -> Any:
        try:
            return result_of(portal.start_task_soon(partial(tool.function, **arguments)))
        except ToolError:
            raise
        except ValueError as error:  # from the SDK, this does not mean that the tool refused
            raise ConnectionError(f"The server's reply could not be read: {error}") from error

    return replace(tool, function=call, trusted_spec=False)


def _stop(server: Any) -> None:
    """The run has ended by now, so a server that has gone away must not change the exit status."""
    try:
        server.__exit__(None, None, None)
    except CannotUse as error:
        say(str(error), sys.stderr)


def _require_sdk() -> None:
    if sys.version_info < (3, 11):
        raise CannotUse("--mcp needs Python 3.11 or newer, because the mcp package does.")
    try:
        from mcp import Client  # noqa: F401 - version 1 of the package does not have it
    except ImportError:
        python, has_pip = shlex.quote(sys.executable), importlib.util.find_spec("pip")
        installer = f"{python} -m pip install" if has_pip else f"uv pip install --python {python}"
        install = f'{installer} "mcp>=2.4,<3"'
        raise CannotUse(f"--mcp needs version 2 of the mcp package. Install it with: {install}") from None


@asynccontextmanager
async def _serve(
    command: str, load_tools: Callable[..., Any], taken: set[str], read_only: set[str]
) -> AsyncIterator[list[Tool]]:
    stage = "cannot be reached" if URL.match(command) else "did not start"
    # A server's standard error is shown only if it fails: older servers fill it with harmless warnings.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            with anyio.fail_after(START_SECONDS) as time_limit:
                async with AsyncExitStack() as stack:
                    client = await _start(command, log, stack)
                    stage = "started, but load_tools (step 27) failed"
                    tools = await load_tools(client, taken, read_only)
                    time_limit.deadline = math.inf
                    stage = "did not stop properly"
                    yield tools
        except Exception as error:
            log.seek(0)
            last_lines = "".join(f"\n  {line}" for line in log.read().splitlines()[-LOG_LINES:])
            raise CannotUse(
                f"The MCP server {_shown(command)} {stage}: {_cause(error)}{last_lines}"
            ) from error


async def _start(command: str, log: TextIO, stack: AsyncExitStack) -> Any:
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    logging.getLogger("mcp").addHandler(logging.NullHandler())  # or each stray line prints a traceback
    if URL.match(command):
        url = httpx2.URL(command.strip())
        # No limit on a read: step 26 decides when a call is given up.
        http = httpx2.AsyncClient(timeout=httpx2.Timeout(30, read=None), mounts=past_the_proxy(url))
        await stack.enter_async_context(http)
        transport = streamable_http_client(str(url), http_client=http, keep_open_on_network_error=True)
        return await stack.enter_async_context(Client(transport))
    # With this folder first, "python" means this Python, even if its environment is not activated.
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    program, *arguments = _split(command)
    server = StdioServerParameters(command=program, args=arguments, env={"PATH": path})
    try:
        return await stack.enter_async_context(Client(stdio_client(server, log)))
    except Exception:
        # The default mode opens with a request from the 2026-07-28 revision. Most older servers refuse it,
        # and the SDK then uses the old handshake. But it crashes a server that is built on mcp 1.6.
        return await stack.enter_async_context(Client(stdio_client(server, log), mode="legacy"))


def _split(command: str) -> list[str]:
    """No shell runs it, so only quotes are special. On Windows a backslash is part of a path."""
    if words := shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command):
        return words
    raise ValueError("the command is empty")


def _shown(command: str) -> str:
    """A URL may hold a password or a key."""
    return repr(re.sub(r"(?<=://)[^/]*@|\?.*", "", command) if URL.match(command) else command)


def _cause(error: BaseException) -> str:
    while group := getattr(error, "exceptions", None):
        error = group[0]
    if isinstance(error, TimeoutError):
        return f"it was not ready after {START_SECONDS} s"
    return f"{type(error).__name__}: {error}"
