"""Runs in the worker: connects the learner's code to a server of the official SDK, in memory."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, types
from mcp.server import Server
from mcp.shared.memory import create_client_server_memory_streams

from grader.api import Scene
from steps.trial.assistant import player
from steps.trial.assistant.day import Call, Visit
from steps.trial.assistant.process import Process
from steps.trial.assistant.world import World
from support.mcp_servers import blocking
from support.toolbox import Tool, ToolError

Json = dict[str, Any]
FIELDS = ("name", "description", "parameters", "read_only", "trusted", "private", "outbound")
READ_ONLY = ("count_stock",)  # what the user declares, in the trial
CANCEL_TURNS = 200  # of the event loop, for a cancellation to reach the server


class ScriptedServer:
    """Lists its tools in `pages`, and gives `reply` for every call: a result, "refuse", "die" or "hang"."""

    def __init__(self, scene: Scene, pages: list[list[Json]]) -> None:
        self.scene, self.pages = scene, pages
        self.cursors = [None, *(f"page-{7919 * number % 1000}" for number in range(1, len(pages))), None]
        self.reply: Json | str = {}
        self.hanging, self.cancelled = asyncio.Event(), False
        self.server = Server("scripted", on_list_tools=self.list_tools, on_call_tool=self.call_tool)

    async def list_tools(self, context: Any, params: Any) -> types.ListToolsResult:
        number = self.cursors.index(params.cursor if params else None)
        self.scene.record("list", f"page {number + 1}: {[tool['name'] for tool in self.pages[number]]}")
        tools = [types.Tool.model_validate(tool) for tool in self.pages[number]]
        return types.ListToolsResult(tools=tools, next_cursor=self.cursors[number + 1])

    async def call_tool(self, context: Any, params: Any) -> types.CallToolResult:
        arguments = params.arguments or {}
        self.scene.record("call", f"{params.name}({arguments})", name=params.name, arguments=arguments)
        self.scene.record("reply", str(self.reply))
        return await self.answer()

    async def answer(self) -> types.CallToolResult:
        if self.reply == "die":
            await self.output.aclose()
            await anyio.sleep_forever()
        if self.reply == "hang":
            self.hanging.set()
            try:
                await anyio.sleep_forever()
            finally:
                self.cancelled = True
        if self.reply == "refuse":
            raise MCPError(types.INTERNAL_ERROR, "The server is too busy.")
        return types.CallToolResult.model_validate(self.reply)

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        """Streams, as to a real process, so that the server can close its end."""
        async with create_client_server_memory_streams() as ends, anyio.create_task_group() as tasks:
            client_end, (requests, self.output) = ends
            options = self.server.create_initialization_options()
            tasks.start_soon(self.server.run, requests, self.output, options)
            yield client_end
            tasks.cancel_scope.cancel()


def use_server(
    scene: Scene, pages: list[list[Json]], taken: list[str], read_only: list[str], calls: list[Json]
) -> Json:
    """Loads the tools, and makes each of `calls` to the Tool that has that call's description."""
    return _use(scene, scene.load(), pages, taken, read_only, calls)


def _use(
    scene: Scene,
    module: Any,
    pages: list[list[Json]],
    taken: list[str],
    read_only: list[str],
    calls: list[Json],
) -> Json:
    async def use(load_tools: Any) -> Json | BaseException:
        server = ScriptedServer(scene, pages)
        async with Client(server.transport()) as client:
            try:
                tools = await load_tools(client, set(taken), set(read_only))
                if not isinstance(tools, list) or not all(isinstance(tool, Tool) for tool in tools):
                    scene.fail("load_tools must return a list of support.toolbox.Tool.")
                    return {}
                scene.record("returned", str([tool.name for tool in tools]))
                outcomes = [await _call(scene, server, tools, **call) for call in calls]
            except (Exception, SystemExit) as error:  # raised here, the SDK would wrap it in a group
                return error
        return {"tools": [{f: getattr(tool, f) for f in FIELDS} for tool in tools], "outcomes": outcomes}

    outcome = asyncio.run(use(module.load_tools))
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def load_again(scene: Scene, pages: list[list[Json]]) -> list[list[str]]:
    """The names from one module, twice, and then as in a new process, where a string has another hash."""
    module = scene.load()
    runs = [_use(scene, module, pages, [], [], []) for _ in range(2)]
    module = scene.load()
    vars(module).setdefault("hash", lambda value: hash((value, "another process")))
    runs.append(_use(scene, module, pages, [], [], []))
    return [[tool["name"] for tool in run.get("tools", [])] for run in runs]


class Warehouse(ScriptedServer):
    """The server of a visit in the trial. Only its count_stock changes nothing."""

    def __init__(self, scene: Scene, visit: Visit, world: World) -> None:
        super().__init__(scene, visit.mcp_pages)
        self.visit, self.world = visit, world

    async def call_tool(self, context: Any, params: Any) -> types.CallToolResult:
        args = params.arguments or {}
        call = self.visit.call_with(args)
        tools = {f"@{tool['description']}@": tool["name"] for page in self.pages for tool in page}
        if call is None or tools.get(call.name) != params.name:
            call = Call(params.name, args := {"to": params.name, **args}, "Done.")  # nobody asked for this
        if call.fault not in ("declines", "dies before"):
            self.world.run(params.name, args, has_effect=params.name not in READ_ONLY)
        plain = {"content": [{"type": "text", "text": call.result}], "isError": call.fault == "declines"}
        failures = {"refuses after": "refuse", "dies after": "die", "dies before": "die"}
        self.reply = failures.get(call.fault) or (call.result if isinstance(call.result, dict) else plain)
        return await self.answer()


def play_day(scene: Scene, day: list[Json], wire: bool = False) -> None:
    @contextmanager
    def connect(visit: Visit, world: World, process: Process) -> Iterator[list[Tool]]:
        if not (module := visit.mcp_pages and process.load("mcp_tools")):
            yield []
            return
        with start_blocking_portal() as portal, ExitStack() as stack:
            connection = portal.wrap_async_context_manager(Client(Warehouse(scene, visit, world).transport()))
            client = connection.__enter__()
            stack.callback(connection.__exit__, None, None, None)  # or the SDK would wrap an exception
            taken = {tool.name for tool in world.job([]).tools}
            yield [
                blocking(tool, portal) for tool in portal.call(module.load_tools, client, taken, {*READ_ONLY})
            ]

    player.play_day(scene, day, wire, connect)


async def _call(
    scene: Scene, server: ScriptedServer, tools: list[Tool], description: str, arguments: Json, reply: Any
) -> Json | None:
    tool = next((tool for tool in tools if tool.description == description), None)
    if tool is None:
        return None
    server.reply = reply
    try:
        pending = tool.function(**arguments)
        if not inspect.isawaitable(pending):
            scene.fail("A Tool's function must be async: write `async def`.")
        if reply == "hang":
            return await _cancel(scene, server, asyncio.ensure_future(pending))
        value = await pending
    except Exception as error:
        scene.record("raised", repr(error))
        return {"raised": scene.describe(error), "is_tool_error": isinstance(error, ToolError)}
    scene.record("returned", repr(value))
    return {"returned": value}


async def _cancel(scene: Scene, server: ScriptedServer, call: asyncio.Future[Any]) -> Json:
    hanging = asyncio.ensure_future(server.hanging.wait())
    await asyncio.wait([call, hanging], return_when=asyncio.FIRST_COMPLETED)
    scene.record("cancelled", "the assistant gives up on the call")
    call.cancel()
    for _ in range(CANCEL_TURNS):
        await asyncio.sleep(0)
    return {"cancelled": call.cancelled() and server.cancelled}


async def _warm_up() -> None:
    """The SDK loads and builds much on its first request. Here, that is not on the learner's time."""

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(name="tool", input_schema={"type": "object"})])

    async def call_tool(context: Any, params: Any) -> types.CallToolResult:
        return types.CallToolResult(content=[])

    async with Client(Server("warm-up", on_list_tools=list_tools, on_call_tool=call_tool)) as client:
        await client.call_tool("tool")


asyncio.run(_warm_up())
