"""Runs in the worker: lays out folders of skills, and calls the learner's three functions."""

import copy
from pathlib import Path
from typing import Any

from grader.api import Scene
from steps.harness.folders import Layout, lay_out
from steps.trial.autonomy.player import play_day  # noqa: F401 - a scenario of the trial


def find(scene: Scene, layout: Layout) -> dict[str, Any]:
    disk = lay_out(layout)
    assert disk, "this scenario has no links"
    reports: list[str] = []

    def report(text: str) -> None:
        scene.record("report", text)
        reports.append(str(text).replace(str(disk), "<disk>"))

    skills = [
        {
            "name": skill.name,
            "description": skill.description,
            "body": skill.body,
            "folder": Path(skill.folder).resolve().relative_to(disk).as_posix(),
        }
        for skill in scene.load().find_skills(disk, report)
    ]
    scene.record("returned", repr([skill["name"] for skill in skills]))
    return {"skills": skills, "reports": reports}


def prompts(scene: Scene, system: str, skills: list[dict[str, str]], conversations: list[Any]) -> list[Any]:
    """One prompt for each conversation, all from one copy of the file."""
    module = scene.load()
    given = [module.Skill(**skill, folder=Path(skill["name"])) for skill in skills]
    found = []
    for messages in conversations:
        scene.clock.advance(90_000)
        calls = [call.get("function") for message in messages for call in message.get("tool_calls") or []]
        scene.record("system_prompt", f"after the calls {calls}")
        found.append(module.system_prompt(system, list(given), copy.deepcopy(messages)))
        scene.record("returned", repr(found[-1]))
    return found


def read(scene: Scene, layout: Layout, folder: str, paths: list[str]) -> list[dict[str, Any]] | None:
    if not (disk := lay_out(layout)):
        return None
    module, outcomes = scene.load(), []
    skill = module.Skill(Path(folder).name, "A skill.", "Its body.", disk / folder)
    for path in paths:
        try:
            outcomes.append({"value": module.read_resource(skill, path.replace("<disk>", str(disk)))})
        except ValueError as error:
            outcomes.append({"refused": str(error)})
        scene.record("read_resource", f"{path!r} gave {outcomes[-1]}")
    return outcomes
