"""What is checked again, and on which machine. No wrong result is kept."""

import json
from importlib import metadata

import pytest

from grader.classroom.checking.versions import installed_versions
from grader.errors import GraderError, InputError
from tests.grader.classroom.room import BOTH_STEPS, ONE_STEP
from tests.helpers import COURSE, grades_in, need


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: entry["steps"].pop(),
        lambda entry: entry["steps"][1]["checks"].pop(),
        lambda entry: entry["steps"][0]["checks"][0].update(failure={"message": "no"}),
        lambda entry: entry.pop("checksum"),
    ],
    ids=["a step", "a check", "an outcome", "as in 1.0"],
)
def test_a_cache_entry_that_is_not_whole_is_never_used(room, damage):
    for path in room.out.glob(".cache/*.json"):
        damage(entry := json.loads(path.read_bytes()))
        path.write_text(json.dumps(entry))
    room.grade()
    assert (room.scores(), len(room.checked)) == ({"ada": "20", "bo": "10"}, 2)


def test_a_fault_of_the_machine_s_is_tried_again_is_an_error_and_is_never_cached(room):
    source = BOTH_STEPS + b"# new\n"
    room.write({"in/bo.py": source})
    room.faults[source] = [GraderError("The disk is full.")] * 3
    assert "The disk is full" in room.grade(status=1)
    assert (room.column("status"), room.scores()["bo"]) == ({"ada": "graded", "bo": "error"}, "")
    assert room.scores("last-good") == {"ada": "20", "bo": "10"}
    room.grade()
    assert (room.scores()["bo"], room.checked) == ("20", [source] * 4)


@pytest.mark.parametrize("package", ["anthropic", "mcp"])
def test_the_versions_have_every_package_that_a_graded_step_requires(package):
    need(any(metadata.distributions(name=package)), package)
    steps = [step for step in COURSE.steps if package in step.requires]
    assert installed_versions(steps)[package] == metadata.version(package)
    assert package not in installed_versions(COURSE.core_steps)


@pytest.mark.parametrize("package", ["openai", "pydantic-core"])
def test_a_new_version_of_a_package_causes_a_recheck(room, monkeypatch, package):
    real = metadata.Distribution.version.fget
    newer = property(lambda each: "99" if each.name.replace("_", "-") == package else real(each))
    monkeypatch.setattr(metadata.Distribution, "version", newer)
    room.grade()
    assert len(room.checked) == 2


def test_a_machine_that_lacks_a_protection_runs_nothing_unless_that_is_meant(classroom, monkeypatch):
    classroom.write({"in/ada.py": ONE_STEP})
    classroom.protections.remove("reading")
    for disabled, flags in [("", ()), ("fork,seccomp", ()), ("landlock", ("--require-sandbox",))]:
        monkeypatch.setenv("AGENTLAB_DISABLE", disabled)
        with pytest.raises(
            InputError, match="off on this system: reading.*Nothing was run.*--allow-no-sandbox"
        ):
            classroom.grade(*flags)
    assert classroom.checked == [] and not classroom.out.exists()
    monkeypatch.delenv("AGENTLAB_DISABLE")
    assert "off on this system: reading" in classroom.grade("--allow-no-sandbox")
    monkeypatch.setenv("AGENTLAB_DISABLE", "landlock")  # the result is in the cache, so no worker starts
    assert "ada: 10 of 20" in classroom.grade()


def test_a_student_s_own_module_is_graded_and_a_change_to_it_is_checked_again(classroom):
    agent = BOTH_STEPS + b"\nfrom helpers import *\n"
    classroom.write({"in/ada/agent.py": agent, "in/ada/helpers.py": "LIMIT = 1"})
    classroom.grade()
    assert classroom.scores() == {"ada": "20"}
    classroom.grade("--out", "again", path="grades/inputs")
    assert grades_in(classroom.folder / "again")["ada"]["score"] == "20"
    classroom.write({"in/ada/helpers.py": "1 / 0"})
    assert "20 → 0 (other files" in classroom.grade()
