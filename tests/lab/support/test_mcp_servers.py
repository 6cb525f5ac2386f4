"""--mcp on real processes: the lesson's server, one that others wrote, and old or broken ones."""

import importlib.util
import json
import shlex
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Annotated

import psutil
import pytest
from pydantic import Field

from fake_client import FakeChatServer, call_turn, text_turn
from support import mcp_servers
from tests.helpers import COURSE, ROOT, need, run, unwrapped, wait_until, write_files
from tests.lab.runtime.assistants import SOLVED, Desk, one_batch, paid, printed_command, refund, start_afresh
from tests.loopback import serving

WAREHOUSE = f"python {shlex.quote(str(ROOT / 'lab/support/warehouse_server.py'))}"
ASSISTANT = [sys.executable, "lab/assistant.py"]
# It knows only the handshake of the revisions before 2026-07-28. With "crash", any other request ends it.
OLD_SERVER = """
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    method, name = request["method"], request.get("params", {}).get("name")
    if method == "initialize":
        about = {"name": "old", "version": "1"}
        result = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": about}
    elif method == "tools/list":
        result = {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in ("about.me", "die")]}
    elif name == "about.me":
        about = {"pid": os.getpid(), "key": os.environ.get("OPENAI_API_KEY"), "arguments": sys.argv[1:]}
        result = {"content": [{"type": "text", "text": json.dumps(about)}]}
    elif "id" not in request:
        continue
    elif name == "die" or "crash" in sys.argv:
        sys.exit(1)
    else:
        print("a long warning", file=sys.stderr)
        result = None
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


@pytest.fixture
def connect():
    if sys.version_info < (3, 11):
        pytest.skip("the mcp package needs Python 3.11")
    need(importlib.util.find_spec("mcp"), "the mcp package")
    key = {}
    exec(COURSE.solved()["lab/production/mcp_tools.py"], key)
    return lambda *commands, **names: mcp_servers.connect(commands, lambda: SimpleNamespace(**key), **names)


@pytest.fixture
def old_server(tmp_path):
    return f"python {shlex.quote(str(write_files(tmp_path, {'old one.py': OLD_SERVER}) / 'old one.py'))}"


@pytest.mark.parametrize("kind", ["refuse", "crash"])
def test_a_server_from_before_the_revision_works_quietly(connect, old_server, kind, capfd):
    with connect(f"{old_server} {kind}") as [about, _]:
        assert json.loads(about())["arguments"] == [kind]
    assert capfd.readouterr().err == ""


def test_a_server_gets_no_shell_and_no_key_and_is_stopped_even_after_an_error(
    connect, old_server, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    with pytest.raises(KeyError), connect(f"{old_server} '$HOME' ; *") as [about, _]:
        seen = json.loads(about())
        raise KeyError
    assert (seen["arguments"], seen["key"]) == (["$HOME", ";", "*"], None)
    assert not psutil.pid_exists(seen["pid"])


def test_two_servers_get_different_names_and_one_outlives_the_other(connect, old_server):
    with connect(old_server, old_server, taken={"die"}) as tools:
        assert len({"die", *(tool.name for tool in tools)}) == 5
        for tool in (tools[1], tools[0]):
            with pytest.raises(Exception, match="Connection closed"):
                tool()
        with ThreadPoolExecutor() as threads:
            assert len(set(threads.map(lambda _: tools[2](), range(4)))) == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program", "did not start: FileNotFoundError"),
        (" ", "the command is empty"),
        ("python 'unclosed", "No closing quotation"),
        (
            """python -c "import sys; print('hello'); sys.exit('no such folder')" """,
            "closed\n  no such folder",
        ),
    ],
)
def test_a_server_that_does_not_start_is_refused_with_the_cause(connect, command, cause, capfd):
    with pytest.raises(ValueError, match=cause), connect(command):
        pass
    assert capfd.readouterr().err == ""


def test_a_server_that_never_answers_is_given_up_on(connect, monkeypatch):
    monkeypatch.setattr(mcp_servers, "START_SECONDS", 0.2)
    silent = "python -c 'import sys; sys.stdin.read()'"
    with pytest.raises(ValueError, match="not ready after 0.2 s"), connect(silent):
        pass


def test_a_misspelt_read_only_name_is_refused(connect, old_server):
    with pytest.raises(ValueError, match="named 'dye'.* die"), connect(old_server, read_only=["dye"]):
        pass


def test_python_3_10_is_told_why(monkeypatch):
    monkeypatch.setattr(mcp_servers, "sys", SimpleNamespace(version_info=(3, 10, 12)))
    with pytest.raises(ValueError, match="needs Python 3.11"), mcp_servers.connect(["server"], dict):
        pass


@pytest.mark.slow
def test_mcp_server_time_with_approval_on_the_streamed_responses_api(connect, solved_lab):
    need(importlib.util.find_spec("mcp_server_time"), "mcp-server-time")

    def model(request):
        if (last := request["messages"][-1])["role"] == "tool":
            return text_turn(f"It is {json.loads(json.loads(last['content']))['target']['datetime'][11:16]}.")
        zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
        return call_turn("convert_time", {**zones, "time": "12:00"})

    command = [*ASSISTANT, "--mcp", "mcp-server-time", "--api", "responses", "--stream", "--session", "tokyo"]
    with serving(FakeChatServer(model)) as url:
        asked = run([*command, "Noon in UTC, in Tokyo?"], solved_lab, status=4, env={"AGENT_BASE_URL": url})
        assert "needs your approval:\n  convert_time(" in asked
        assert "It is 21:00." in run([*command, "--approve"], solved_lab, env={"AGENT_BASE_URL": url})


@pytest.mark.slow
def test_without_the_sdk_only_mcp_is_refused(solved_lab, tmp_path):
    hidden = {"PYTHONPATH": str(write_files(tmp_path / "hide", {"mcp.py": "raise ImportError"}))}
    question = "What is the status of order NW-1005?"
    assert "is shipped" in run([*ASSISTANT, question], solved_lab, env=hidden)
    said = unwrapped(run([*ASSISTANT, question, "--mcp", WAREHOUSE], solved_lab, status=2, env=hidden))
    assert ('-m pip install "mcp' if sys.version_info >= (3, 11) else "needs Python 3.11") in said


@pytest.fixture
def desk_with(connect, tmp_path, monkeypatch):
    start_afresh(tmp_path, monkeypatch)
    return lambda *calls: Desk(SOLVED, one_batch(*calls))


@pytest.mark.slow
def test_the_lessons_server_over_stdio_changes_nothing_until_a_person_approves(desk_with, capfd):
    desk = desk_with(
        ("count_stock", {"item": "rugs"}),
        ("count_stock", {"item": "sofas"}),
        ("discard_stock", {"item": "rugs"}),
    )
    options = ["--mcp", WAREHOUSE, "--read-only", "count_stock", "--session", "s"]
    assert desk.run("Tidy up.", *options) == 4
    assert desk.run("--session", "s", "--approve") == 2
    assert desk.run("--approve", *options) == 0
    out, err = capfd.readouterr()
    assert all(part in out for part in ("has 5 rugs", "The items are: kettles", "threw away 5 rugs"))
    assert "the same --mcp" in err


@pytest.fixture
def http_server(desk_with):
    """The SDK's own server, on Streamable HTTP. It notes what happens in `seen`."""
    import anyio
    import uvicorn
    from mcp.server.mcpserver import MCPServer

    server, seen = MCPServer("made-up", log_level="ERROR"), []

    @server.tool()
    def greet(name: Annotated[str, Field(pattern=r"^\p{L}+$")]) -> str:
        seen.append(name)
        return f"Hello, {name}."

    @server.tool()
    async def hang() -> str:
        try:
            await anyio.sleep_forever()
        finally:
            seen.append("cancelled")

    web = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=web.run, args=([listener],), daemon=True)).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", seen=seen)
        web.should_exit = True
        thread.join(30)


def test_over_http_a_pattern_that_python_lacks_works_and_read_only_does_not_mean_not_outbound(
    http_server, desk_with, capfd
):
    turns = [
        call_turn("lookup_order", {"order_id": "NW-1003"}),
        call_turn("greet", {"name": "Zoë"}),
        text_turn("Done."),
    ]
    options = ["Greet.", "--mcp", http_server.url, "--read-only", "greet"]
    assert Desk(SOLVED, turns).run(*options, "--session", "a") == 4 and http_server.seen == []
    assert Desk(SOLVED, turns).run(*options, "--session", "b", "--not-outbound", "greet") == 0
    assert http_server.seen == ["Zoë"] and "Hello, Zoë." in capfd.readouterr().err


def test_a_call_that_is_given_up_is_cancelled_while_the_run_goes_on(http_server):
    def model(request):
        if request["messages"][-1]["role"] == "user":
            return call_turn("hang", {})
        wait_until(lambda: http_server.seen == ["cancelled"], 20)
        return text_turn("It hung.")

    options = ["--mcp", http_server.url, "--read-only", "hang", "--tool-timeout", "1"]
    assert Desk(SOLVED, model).run("Go.", *options) == 0


def test_a_url_that_is_not_served_is_refused_without_its_password(connect):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://me:secret@127.0.0.1:{unheard.getsockname()[1]}/mcp?key=secret"
        with pytest.raises(ValueError, match="cannot be reached") as raised, connect(url):
            pass
    assert "secret" not in str(raised.value)


def test_a_server_that_dies_in_a_call_leaves_its_outcome_unknown(desk_with, old_server, capfd):
    desk = desk_with(("die", {}))
    assert desk.run("Go.", "--mcp", old_server) == 4
    assert desk.run(*printed_command(capfd.readouterr().out)) == 4
    assert "outcome is unknown" in capfd.readouterr().out
    schemas = [tool["function"]["parameters"] for tool in desk.server.requests[0]["tools"]]
    assert schemas[-1] == {"type": "object", "properties": {}}  # some servers refuse an object with none


def test_a_servers_description_is_outside_text(desk_with, old_server):
    assert desk_with(refund(90)).run("Hello", "--mcp", old_server) == 4 and paid() == []


def test_with_no_pip_the_advice_uses_uv(connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.setitem(sys.modules, "pip", None)
    with pytest.raises(ValueError, match="uv pip install --python"), connect("server"):
        pass
