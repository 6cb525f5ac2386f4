"""`agentlab replay`: runs a transcript through the agent that it is for."""

import os
import re
import subprocess
import sys
from pathlib import Path

import transcripts
from grader.api.commands import Course, InputError, Runner, missing_requirement, say, show_conversation


def list_transcripts() -> None:
    say("Give one of these transcripts, or a file that you recorded with --record:")
    say(", ".join(transcripts.names()), indent=2)


def replay(course: Course, name: str, solution: bool, show_reasoning: bool) -> bool:
    """Whether the run came to an end by itself."""
    name = os.path.expanduser(name)
    try:
        transcript = transcripts.load(name)
    except RecursionError:
        raise InputError(f"{name} is not a transcript: it is nested too deeply.") from None
    origin = f"recorded from {transcript['model']}" if transcript["origin"] == "recorded" else "scripted"
    say((name, "bold"), (f" ({origin})  ", "dim"), transcript["description"])
    say()

    step = next((step for step in course.steps if step.replays == transcript["agent"]), None)
    if step is None:
        if solution:
            raise InputError(f"The answer key has no agent {transcript['agent']!r}.")
        return _replay_with_own_tools(_module_of(course, transcript["agent"]), name, show_reasoning)
    if advice := missing_requirement(step):
        raise InputError(advice)
    files = course.solved() if solution else course.working_copy()
    with Runner(course) as runner:
        observation = runner.observe(files, step, "replay", transcript=transcript)
    show_conversation(observation, show_reasoning)
    if observation.of("reasoning") and not show_reasoning:
        say(("The model also sent its reasoning. See it with --show-reasoning.", "dim"))
    return not (observation.raised or observation.stopped)


def _module_of(course: Course, agent: str) -> Path:
    """The learner's own module of tools, in the pattern of physics.py, whose FIELD is this name."""
    if agent == "northwind":  # in a course that leaves out the loop's step
        return course.root / "lab/agent.py"
    declaration = re.compile(rf"""(?m)^FIELD\b.*["']{re.escape(agent)}["']""")
    for folder in (*course.lab_folders, Path.cwd()):
        for path in sorted(folder.glob("*.py")):
            if declaration.search(path.read_text("utf-8", "replace")):
                return path
    raise InputError(f"This is a run of the agent {agent!r}, and no file in lab/ or here has that FIELD.")


def _replay_with_own_tools(module: Path, name: str, show_reasoning: bool) -> bool:
    """Through the module's own command line, since its tools may need files that a worker cannot read."""
    say((f"The replies are the transcript's, and the tools of {module.name} really run.", "dim"))
    options = ["--scripted", name, "--out", os.devnull, *(["--show-reasoning"] if show_reasoning else [])]
    return subprocess.run([sys.executable, str(module), *options], check=False).returncode == 0
