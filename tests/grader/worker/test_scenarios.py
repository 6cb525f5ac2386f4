"""What a driver can rely on in a worker, shown on a small course that these tests make."""

import importlib.util
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from grader.checking.launchers import Launchers
from grader.checking.session import Session
from grader.checking.workers import Processes
from grader.course import Course
from grader.errors import GraderError
from grader.worker import lazy_package
from tests.helpers import need, write_files

pytestmark = pytest.mark.windows
WORK = "lab/work.py"
DRIVER = """
import sys

def call(scene, real_time=False):
    if real_time:
        scene.clock.use_real_time()
    return scene.load().work(scene)

def loaded(scene):
    return sorted(name for name in sys.modules if name.endswith(".driver"))
"""
STEPS = {
    "01_first": ("", DRIVER),
    "02_broken": ("", "import not_installed"),
    "21_later": ("part = 2", DRIVER),
    "27_mcp": ('part = 2\nrequires = { mcp = "mcp" }', f"import mcp.server.mcpserver\n{DRIVER}"),
}


@pytest.fixture(scope="module")
def launchers(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("course"), {"steps/__init__.py": "", WORK: ""})
    for name, (settings, driver) in STEPS.items():
        toml = f'title = "{name}"\nfile = "{WORK}"\n{settings}'
        write_files(root / "steps" / name, {"step.toml": toml, "driver.py": driver})
    with closing(Launchers(Course(root))) as launchers:
        yield launchers


@pytest.fixture
def start(launchers):
    sessions = []

    def start(source, step=1, **options):
        files = {WORK: source.encode()}
        sessions.append(Session(launchers.course, files, "public", partial(Processes, launchers, files)))
        sessions[-1].begin(launchers.course.step(step), **options)
        return sessions[-1]

    yield start
    for session in sessions:
        session.close()


def value_of(session, scenario="call", **inputs):
    seen = session.observe(scenario, inputs)
    assert (seen.raised, seen.stopped) == (None, None)
    return seen.value


def test_a_worker_has_only_the_drivers_of_its_own_part(start):
    assert value_of(start("", step=21), "loaded") == ["steps.21_later.driver"]


def test_a_broken_driver_is_the_graders_fault(start):
    with pytest.raises(GraderError, match="driver of step 2 .* 'not_installed'"):
        start("", step=2).observe("call", {})


def test_a_driver_is_told_which_steps_to_replace(start):
    assert value_of(start("def work(scene): return list(scene.doubles)", doubles=(1, 4))) == [1, 4]


def test_events_and_returns_have_the_learners_line(start):
    session = start(
        "import time\n"
        "def pause():\n"
        "    time.sleep(2)\n"
        "def work(scene):\n"
        "    scene.record('tool')\n"
        "    if not pause():\n"
        "        return 'early'\n"
        "    return 'late'\n"
    )
    seen = session.observe("call", {})
    assert [event["where"] for event in seen.events] == [[WORK, 5, "work"], [WORK, 3, "pause"]]
    returns = [(e["text"], e["where"]) for e in session.returns_in(seen) if e["kind"] == "return"]
    assert returns == [("None", [WORK, 3, "pause"]), ("'early'", [WORK, 7, "work"])]


@pytest.mark.parametrize(
    ("body", "kind"),
    [("1 / 0", "raised"), ("scene.fail('no')", "failed"), ("while True: scene.record('x')", "limit")],
)
def test_a_fault_says_what_kind_it_is(start, body, kind):
    seen = start(f"def work(scene):\n    {body}").observe("call", {})
    assert (seen.stopped or seen.raised).kind == kind


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_sqlite_locks_and_rolls_back(start, journal):
    source = f"""
import sqlite3
def work(scene):
    one, two = (sqlite3.connect("ledger.db", timeout=0, isolation_level=None) for _ in range(2))
    mode = one.execute("pragma journal_mode = {journal}").fetchone()[0]
    one.executescript("create table paid (usd); insert into paid values (1)")
    one.executescript("begin immediate; insert into paid values (2)")
    try:
        two.execute("begin immediate")
    except sqlite3.OperationalError as error:
        one.execute("rollback").execute("vacuum")
        return [mode, str(error), two.execute("select sum(usd) from paid").fetchone()[0]]
"""
    assert value_of(start(source)) == [journal, "database is locked", 1]


def test_a_thread_pool_meets_at_a_barrier_and_times_out(start):
    source = """
import threading
from concurrent import futures
def work(scene):
    barrier, never = threading.Barrier(3), threading.Event()
    pool = futures.ThreadPoolExecutor(3)
    places = sorted(pool.map(lambda _: barrier.wait(), range(3)))
    try:
        list(futures.as_completed([pool.submit(never.wait)], timeout=0.02))
    except futures.TimeoutError:
        return places
"""
    assert value_of(start(source)) == [0, 1, 2]


def test_in_real_time_a_deadline_passes_by_itself(start):
    source = """
import threading, time
def work(scene):
    deadline, waits = time.monotonic() + 0.05, 0
    while time.monotonic() < deadline:
        waits += not threading.Event().wait(0.01)
    return waits
"""
    assert 1 <= value_of(start(source), real_time=True) <= 6


def test_an_event_loop_is_on_the_same_clock(start):
    source = """
import asyncio, time
async def main():
    loop = asyncio.get_running_loop()
    before = loop.time(), time.monotonic()
    time.sleep(100)
    await asyncio.sleep(200)
    try:
        await asyncio.wait_for(asyncio.Event().wait(), 400)
    except asyncio.TimeoutError:
        answer = await asyncio.wait_for(asyncio.to_thread(lambda: 42), 800)
    return [answer, round(loop.time() - before[0]), round(time.monotonic() - before[1])]
def work(scene):
    return asyncio.run(main())
"""
    assert value_of(start(source)) == [42, 700, 700]


@pytest.mark.slow
def test_the_mcp_sdk_works_in_memory(start):
    need(importlib.util.find_spec("mcp"), "the mcp extra")
    source = """
import anyio.from_thread, asyncio, mcp
from mcp.server.mcpserver import MCPServer
server = MCPServer("made-up")
@server.tool()
def add(a: int, b: int) -> int:
    return a + b
async def ask():
    async with mcp.Client(server) as client:
        [tool] = (await client.list_tools()).tools
        return (await client.call_tool(tool.name, {"a": 2, "b": 3})).content[0].text
def work(scene):
    with anyio.from_thread.start_blocking_portal() as portal:
        return [asyncio.run(ask()), portal.call(ask)]
"""
    assert value_of(start(source, step=27)) == ["5", "5"]


LIBRARY = {
    "library/__init__.py": "from library.large.one import ONE",
    "library/large/__init__.py": "from .one import ONE\nfrom .two import TWO",
    "library/large/one.py": "ONE = 1",
    "library/large/two.py": "TWO = 2",
}


@pytest.fixture
def import_lazily(tmp_path, monkeypatch):
    def import_lazily(files):
        monkeypatch.syspath_prepend(write_files(tmp_path, files))
        lazy_package.import_library_of("library.large")

    yield import_lazily
    for name in [name for name in sys.modules if name.partition(".")[0] == "library"]:
        del sys.modules[name]


@pytest.mark.parametrize(
    "use",
    [
        "from library.large import TWO",
        "from library.large import *",
        "import library; TWO = library.large.two.TWO",
        "import library; TWO = dir(library.large).index('TWO') + 1",
    ],
)
def test_a_lazy_package_is_whole_when_it_is_used(import_lazily, use):
    import_lazily(LIBRARY)
    assert sys.modules["library"].ONE == 1 and not hasattr(sys.modules["library.large"], "__wrapped__")
    assert "library.large.two" not in sys.modules
    exec(use, found := {})
    assert found["TWO"] == 2 and not hasattr(sys.modules["library.large"], "THREE")


def test_a_lazy_package_is_whole_for_a_thread_that_uses_it_while_it_loads(import_lazily):
    slow = {"library/large/two.py": "import time\ntime.sleep(0.1)\nTWO = 2"}
    import_lazily({**LIBRARY, **slow})
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: sys.modules["library.large"].TWO, range(2))) == [2, 2]


def test_a_library_that_needs_the_usual_order_of_imports_gets_it(import_lazily):
    in_a_circle = {
        "library/large/__init__.py": "from .two import TWO\nfrom .one import ONE",
        "library/large/one.py": "from . import TWO\nONE = TWO - 1",
    }
    import_lazily({**LIBRARY, **in_a_circle})
    assert "library" not in sys.modules
    assert importlib.import_module("library").ONE == 1
