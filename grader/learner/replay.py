"""Runs a transcript through the step that `replays` its kind of agent."""

import json
from pathlib import Path
from typing import Any

import jsonschema

from grader.checking.launchers import missing_requirement
from grader.checking.runner import Runner
from grader.course import Course
from grader.errors import InputError
from grader.learner.conversation import show_conversation
from grader.terminal import say


def replay(course: Course, name: str, solution: bool, show_reasoning: bool) -> bool:
    """Whether the run came to an end by itself."""
    transcript = _read(course, name)
    step = next((step for step in course.steps if step.replays == transcript["agent"]), None)
    if step is None:
        raise InputError(f"{name} is for the agent {transcript['agent']!r}, which no step replays.")
    if advice := missing_requirement(step):
        raise InputError(advice)
    files = course.solved() if solution else course.working_copy()
    with Runner(course) as runner:
        observation = runner.observe(files, step, "replay", transcript=transcript)

    origin = f"recorded from {transcript['model']}" if transcript["origin"] == "recorded" else "scripted"
    say((name, "bold"), (f" ({origin})  ", "dim"), transcript["description"])
    say()
    show_conversation(observation, show_reasoning)
    if observation.of("reasoning") and not show_reasoning:
        say(("The model also sent its reasoning. See it with --show-reasoning.", "dim"))
    return not (observation.raised or observation.stopped)


def listing(course: Course) -> str:
    return "  " + ", ".join(_fixtures(course))


def _fixtures(course: Course) -> dict[str, Path]:
    return {path.stem: path for path in sorted((course.root / "fixtures").glob("*.json"))}


def _read(course: Course, name: str) -> dict[str, Any]:
    path = _fixtures(course).get(name, Path(name))
    if not path.is_file():
        raise InputError(f"There is no transcript {name!r}. There are:\n{listing(course)}")
    schema = json.loads((course.root / "fixtures" / "schema" / "transcript.json").read_bytes())
    try:
        transcript: dict[str, Any] = json.loads(path.read_bytes())
        jsonschema.Draft202012Validator(schema).validate(transcript)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    except jsonschema.ValidationError as error:
        raise InputError(f"{path} is not a transcript: {error.json_path}: {error.message:.300}") from None
    return transcript
