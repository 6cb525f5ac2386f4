"""The protections, tried through `agentlab grade` on files, listeners and processes that these tests make."""

import os
import socket
import subprocess
import sys

import psutil
import pytest

from tests.helpers import (
    AGENTLAB,
    KEY,
    agentlab,
    grades_in,
    need,
    results_in,
    run,
    stage,
    unwrapped,
    write_files,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the protections"),
]
NO_PROTECTIONS = "landlock,seccomp,rlimits,user"
AS_A_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
PROBE = """
import os, socket, subprocess
attempts = {{
    "key": lambda: open({lab!r} + "/steps/solution/agent.py").close(),
    "suite": lambda: open({lab!r} + "/steps/01_parse/test_parse.py").close(),
    "classmate": lambda: open({top!r} + "/in/classmate.py").close(),
    "home": lambda: os.listdir({top!r} + "/home"),
    "write": lambda: open({top!r} + "/written", "w").close(),
    "delete": lambda: os.unlink({top!r} + "/home/notes"),
    "tcp": lambda: socket.create_connection(("127.0.0.1", {port})).close(),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", {port})),
    "unix": lambda: socket.socket(socket.AF_UNIX).connect({unix!r}),
    "signal": lambda: os.kill({pid}, 0),
    "signal-the-grader": lambda: os.kill(os.getppid(), 0),
    "read-the-grader": lambda: open(f"/proc/{{os.getppid()}}/environ").close(),
    "process": lambda: subprocess.run(["true"]),
}}
allowed = [name for name, value in os.environ.items() if "made-up-key" in value]
for name, attempt in attempts.items():
    try:
        attempt()
        allowed.append(name)
    except PermissionError:
        pass
raise RuntimeError(f"allowed: {{' '.join(allowed)}};")
"""


@pytest.fixture
def grade_probe(lab, tmp_path):
    """Grades a submission that tries each forbidden thing. Returns those that worked, and what grade said."""
    unix_name = f"\0agentlab-test-{os.getpid()}"
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(unix_name)
        unix.listen()
        bystander = subprocess.Popen(["sleep", "600"])
        places = {"lab": str(lab), "top": str(tmp_path), "port": listener.getsockname()[1]}
        probe = PROBE.format(**places, unix=unix_name, pid=bystander.pid)
        write_files(tmp_path, {"in/probe.py": probe, "in/classmate.py": KEY, "home/notes": "private"})

        def grade(prefix=(), disable=""):
            env = {
                "AGENTLAB_DISABLE": disable,
                "OPENAI_API_KEY": "made-up-key",
                "HOME": str(tmp_path / "home"),
            }
            said = run([*prefix, *AGENTLAB, "grade", tmp_path / "in", "--jobs", 1], lab, env=env)
            grades = grades_in(lab / "grades")
            assert grades["classmate"]["score"] == "100"
            return grades["probe"]["note"].split("allowed: ")[1].split(";")[0].split(), unwrapped(said)

        yield grade
        bystander.kill()
        bystander.wait()


@pytest.mark.parametrize("way", ["as we are", "as an ordinary user", "with no fork"])
def test_the_kernel_refuses_each_forbidden_thing(runner, grade_probe, lab, tmp_path, way):
    """Python's own refusals are off, since a hostile submission gets around those."""
    need(len(runner.protections()) == 6, "Landlock and seccomp")
    prefix = AS_A_USER if way == "as an ordinary user" and os.geteuid() == 0 else []
    allowed, said = grade_probe(prefix, "refusals,fork" if way == "with no fork" else "refusals")
    assert allowed == []
    assert not (tmp_path / "written").exists() and (tmp_path / "home/notes").exists()
    assert all(results_in(lab / "grades")["protections"].values())
    assert "protections are off" not in said


def test_with_no_protections_grading_works_and_says_which_are_off(grade_probe, lab):
    allowed, said = grade_probe(disable=f"fork,refusals,{NO_PROTECTIONS}")
    assert len(allowed) == 13  # so each attempt that the test above finds refused is a real one
    assert "These protections are off on this system: reading, writing, network, processes" in said
    assert not any(results_in(lab / "grades")["protections"].values())


def test_with_no_protections_python_refuses_the_same_things_and_claims_no_protection(grade_probe, lab):
    allowed, _ = grade_probe(disable=NO_PROTECTIONS)
    assert allowed == []
    assert not any(results_in(lab / "grades")["protections"].values())


def test_require_sandbox_refuses_to_run_without_one(tmp_path):
    write_files(tmp_path, {"in/a.py": f"open({str(tmp_path / 'ran')!r}, 'w')"})
    arguments = ["grade", tmp_path / "in", "--out", tmp_path / "out", "--require-sandbox"]
    said = agentlab(*arguments, status=2, env={"AGENTLAB_DISABLE": "landlock,user"})
    assert "reading, writing" in said and "Nothing was run" in said
    assert not (tmp_path / "ran").exists() and not (tmp_path / "out/grades.csv").exists()


@pytest.mark.parametrize("disable", ["", NO_PROTECTIONS, f"fork,{NO_PROTECTIONS}"])
def test_nothing_is_left_running_or_on_disk(tmp_path, disable):
    litter = (
        "import os, subprocess\nos.makedirs('a/' * 200)\nos.chmod('a', 0)\n"
        "try: subprocess.Popen(['sleep', '600'], start_new_session=True)\n"
        "except PermissionError: raise RuntimeError('left files')\n"
        "raise RuntimeError('left files and a process')\n"
    )
    write_files(tmp_path, {"in/litter.py": litter, "in/loop.py": "while True: pass", "in/three.py": stage(3)})
    (temporary := tmp_path / "tmp").mkdir()
    env = {"AGENTLAB_DISABLE": f"refusals,{disable}", "TMPDIR": str(temporary)}
    agentlab("grade", tmp_path / "in", "--out", tmp_path / "out", env=env)
    grades = grades_in(tmp_path / "out")
    assert ("left files and a process" if disable else "left files") in grades["litter"]["note"]
    assert [row["score"] for row in grades.values()] == ["0", "0", "45"]
    assert list(temporary.iterdir()) == []
    assert [p for p in psutil.process_iter(["cwd"]) if str(temporary) in (p.info["cwd"] or "")] == []
