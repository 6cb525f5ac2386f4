"""`agentlab new`, and docs/your-own-agent.md."""

import ast
import json
import re
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
import tomli
from hypothesis import given
from hypothesis import strategies as st

from fake_client import FakeChatServer, call_turn, text_turn
from grader.course import Course
from grader.errors import InputError
from steps.commands.new import new
from steps.project.contents import package_name, project_files
from steps.project.sources import edit_statements, renamed_import
from tests.helpers import (
    AGENT,
    AGENTLAB,
    COURSE,
    KEY,
    ROOT,
    STYLES,
    agentlab,
    run,
    solution,
    stage,
    unwrapped,
    write_files,
)
from tests.loopback import serving
from tests.release_1_0 import FINISHED

PART_TWO = [step.file for step in COURSE.steps_of(2)]
PYTEST = [sys.executable, "-m", "pytest", "-q"]


def project(files):
    return project_files(COURSE, "my_agent", {file: files[file] for file in (AGENT, *PART_TWO)}, [])


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def moved(source):
    def rename(name):
        return f"mine.{name}" if name.partition(".")[0] in ("tools", "support") else name

    return edit_statements(source, lambda node, text: renamed_import(node, text, rename))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import tools  # mine", "from mine import tools  # mine"),
        ("import json, tools as t", "import json; from mine import tools as t"),
        ("import support.toolbox", "import mine.support.toolbox; from mine import support"),
        ("import support.toolbox as box", "from mine.support import toolbox as box"),
        ("from tools import (\n    a,  # tools\n)", "from mine.tools import (\n    a,  # tools\n)"),
        ("from\ttools import *", "from\tmine.tools import *"),
        ("def f():\n    é = 1; import tools", "def f():\n    é = 1; from mine import tools"),
        ("import toolsmith\n'import tools'", "import toolsmith\n'import tools'"),
    ],
)
def test_an_import_is_moved_and_nothing_else(before, after):
    assert moved(before.encode()).decode() == after + "\n"


@given(st.text(), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_any_text_survives_in_a_file_however_it_was_saved(text, newline, encoding):
    source = f"TEXT = {text!r}; import tools{newline}\f{newline}import tools{newline}".encode(encoding)
    assignment, *imports = ast.parse(moved(source)).body
    assert assignment.value.value == text
    assert list(map(ast.unparse, imports)) == ["from mine import tools"] * 2


def test_a_file_keeps_its_declared_encoding():
    source = "# coding: latin-1\nA = 'é'; import tools\n".encode("latin-1")
    assert ast.unparse(ast.parse(moved(source))) == "A = 'é'\nfrom mine import tools"


@pytest.mark.parametrize(
    ("folder", "package"),
    [
        ("helpdesk", "helpdesk_agent"),
        ("My Agent", "my_agent"),
        ("json", "json_agent"),
        ("café", "cafe_agent"),
    ],
)
def test_the_package_is_named_after_the_folder(folder, package):
    assert package_name(Path(folder)) == package


@given(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=20))
def test_any_folder_gives_a_name_that_python_and_pip_accept(folder):
    assert re.fullmatch(r"[a-z](_?[a-z0-9])*", package_name(Path(folder)))


@pytest.mark.slow
def test_a_coding_agent_is_written_once_its_workspace_passes_and_its_tests_pass(lab, tmp_path):
    write_files(lab, {AGENT: KEY})
    assert "needs step 32 to pass" in agentlab("new", tmp_path / "mine", "--coder", cwd=lab, status=2)
    write_files(lab, {COURSE.step(32).file: COURSE.solved()[COURSE.step(32).file]})
    assert "none runs" in unwrapped(agentlab("new", tmp_path / "mine", "--coder", cwd=lab))
    assert "1 passed" in run(PYTEST, tmp_path / "mine")
    assert "You are a coding agent" in (tmp_path / "mine/mine_agent/prompt.py").read_text()


def test_a_project_has_nothing_of_the_lab():
    members = project(COURSE.solved())
    pattern = rb"(?i)northwind|NW-\d|orders\.json|grader|agentlab|docs/"
    assert {name: found for name, text in members.items() if (found := re.findall(pattern, text))} == {}
    assert {name.partition("/")[0] for name in members} == {
        ".gitignore",
        "README.md",
        "my_agent",
        "pyproject.toml",
        "tests",
    }


def test_a_project_asks_for_the_versions_that_the_lab_is_tested_with():
    def requirements(text):
        table = tomli.loads(text.decode())["project"]
        return {
            *table["dependencies"],
            *(r for extra in table["optional-dependencies"].values() for r in extra),
        }

    assert requirements(project(COURSE.solved())["pyproject.toml"]) <= requirements(
        (ROOT / "pyproject.toml").read_bytes()
    )


@pytest.mark.slow
@pytest.mark.parametrize("style", ["1.0", "two steps", *STYLES])
def test_a_project_s_tests_pass_on_any_agent(style, tmp_path):
    own = {"1.0": FINISHED, "two steps": {AGENT: stage(2)}}.get(style) or solution(style)
    said = run(PYTEST, write_files(tmp_path, project({**COURSE.starter(), **own})))
    assert ("2 passed" if "lab/production/evals.py" in own else "1 passed, 1 skipped") in said


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (KEY + b"def (", r"lab/agent.py, line \d+: invalid syntax"),
        (KEY + b"from tools import refund", "imports refund from Northwind's tools"),
        (KEY.decode().encode("utf-16"), "lab/agent.py was saved as UTF-16 text"),
    ],
    ids=["syntax", "import", "UTF-16"],
)
def test_an_agent_that_cannot_work_there_is_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        project({**COURSE.starter(), AGENT: source})


def test_a_lab_that_is_not_begun_is_told_where_to_start(lab, tmp_path):
    with pytest.raises(InputError, match="without step 1"):
        new(Course(lab), tmp_path / "mine")
    assert not (tmp_path / "mine").exists()


@pytest.mark.parametrize("name", ["README.md", "tests/test_other.py", "mine_agent"])
def test_nothing_is_overwritten(lab, tmp_path, name):
    folder = write_files(tmp_path / "mine", {name: "my work"})
    with pytest.raises(InputError, match="exists already"):
        new(Course(write_files(lab, {AGENT: stage(2)})), folder)
    assert contents_of(folder) == {folder / name: b"my work"}


@pytest.mark.slow
def test_finished_steps_are_copied_and_the_rest_are_stubs(lab, tmp_path):
    injection, parallel = "lab/production/injection.py", "lab/production/parallel.py"
    write_files(lab, {AGENT: stage(5), injection: COURSE.solved()[injection] + b"# mine", parallel: "def ("})
    (lab / "lab/production/repair.py").unlink()
    before = contents_of(lab / "lab")
    said = unwrapped(run([*AGENTLAB, "new", tmp_path / "mine"], lab))
    assert "does not pass: 6 policy, 7 tracing." in said and "may run with no approval" in said
    assert "23 approval, 25 streaming, 26 parallel" in said
    production = tmp_path / "mine/mine_agent/production"
    assert (production / "injection.py").read_text().endswith("# mine\n")
    assert all("# TODO step" in (production / name).read_text() for name in ("parallel.py", "repair.py"))
    assert before.items() <= contents_of(lab / "lab").items()


def help_desk_model(request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        return text_turn(f"I found: {last['content']}")
    if "Close" in last["content"]:
        return call_turn("close_ticket", {"ticket_id": 1})
    return call_turn("list_tickets", {"status": "open" if "open" in last["content"] else "closed"})


@pytest.mark.slow
def test_the_page_works_with_no_agent_lab(lab, tmp_path):
    write_files(lab, COURSE.solved([*range(1, 8), 23, 29]))  # the steps that the page asks for
    page, folder = (ROOT / "docs/your-own-agent.md").read_text("utf-8"), tmp_path / "helpdesk"
    script = [
        "set -e",
        f'agentlab() {{ {shlex.join(AGENTLAB)} "$@"; }}',
        f'python3() {{ {sys.executable} "$@"; }}',
    ]
    for file, language, block in re.findall(r"(?ms)^(?:`(\S+)`\n\n)?```(\w+)\n(.*?)^```$", page):
        if language == "sh":
            script.append(re.sub(r"# exit status (\d)", r"&& exit 1 || test $? = \1", block))
        elif file:
            script.append(f"printf %s {shlex.quote(block)} > {file}")
        else:  # it replaces CASES
            edit = f"re.sub(r'(?ms)^CASES = .*?^}}\\n', {block!r}, p.read_text())"
            code = f"import pathlib, re; p = pathlib.Path('helpdesk_agent/evals.py'); p.write_text({edit})"
            script.append(f"python -c {shlex.quote(code)}")
    script.append("pip list --format json > packages.json")

    with serving(FakeChatServer(help_desk_model)) as url:
        env = {"AGENT_BASE_URL": url, "PIP_CONSTRAINT": str(ROOT / "requirements.lock"), "PYTHONPATH": ""}
        said = unwrapped(run(["sh", "-c", "\n".join(script)], lab, env=env))

    assert said.count("2 passed") == 2
    assert 'needs your approval: close_ticket({"ticket_id": 1})' in said
    assert "Ticket 1 is closed." in said and "all tasks 10/10" in said
    with closing(sqlite3.connect(folder / "tickets.db")) as database:
        assert database.execute("SELECT id FROM tickets WHERE status = 'open'").fetchall() == [(3,)]
    packages = {package["name"] for package in json.loads((folder / "packages.json").read_bytes())}
    assert "helpdesk-agent" in packages and not packages & {"agent-lab", "mcp"}
