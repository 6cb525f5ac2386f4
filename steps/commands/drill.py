"""`agentlab drill`: find a bug that was planted in a copy of your own code."""

import random
import shlex
from contextlib import closing
from pathlib import Path

from grader.api.commands import (
    Files,
    InputError,
    Runner,
    Step,
    digests,
    error_console,
    program,
    say,
    say_command,
    show_conversation,
    write_whole,
)
from steps.drills.folder import Drill, hidden, path_in, read_drill, require_no_work_in
from steps.drills.planting import AGENT, Bug, agent_files, check_begun_steps, plant
from steps.drills.symptoms import symptom_of
from steps.trial.desk.day import DEFAULTS
from steps.trial.desk.part import PART
from steps.trial.examiner import Examiner


def start(runner: Runner, files: Files, step: Step | None, seed: str, folder: Path) -> None:
    course = runner.course
    files = agent_files(course, files)
    if step and step.file != AGENT:
        raise InputError(f"Drills are for the steps in {AGENT}, and step {step.number} is in {step.file}.")
    require_no_work_in(folder, files)
    passing = [course.step(n) for n, result in check_begun_steps(runner, files).items() if result.complete]
    if not passing or (step and step not in passing):
        which, number = (f"Step {step.number} does not pass", step.number) if step else ("No step passes", 1)
        raise InputError(f"{which} yet, and a drill needs code that works. First: {program()} check {number}")

    error_console.print("Planting a bug in a copy of your code ", end="")
    steps = [step] if step else random.Random(seed).sample(passing, len(passing))
    bugs = (
        plant(runner, files, each, passing, seed, lambda: error_console.print(".", end="")) for each in steps
    )
    bug = next(filter(None, bugs), None)
    error_console.print()
    if bug is None:
        raise InputError("No small edit of that code makes a check fail. Try another step.")

    for file, source in bug.files.items():
        write_whole(path_in(folder, file), source)
    recipe = None if bug.recipe is None else list(bug.recipe)
    hints = [hidden(each) for each in _hints(runner, bug, folder)]
    Drill(seed, bug.symptom, [*bug.steps], bug.step, bug.check, recipe, hints, digests(bug.files)).save(
        folder
    )
    where = path_in(folder, AGENT) if bug.file == AGENT else folder
    say((f"{where} is your own code, with one bug in it.", "bold"), (f"  (seed {seed})", "dim"))
    say()
    say((bug.symptom, "yellow"), indent=2)
    say()
    say("Find the bug from what the agent did. A diff with your own file would teach you nothing.")
    _show_commands(
        folder,
        ("See what happened:", "replay"),
        ("Check your fix:   ", "check"),
        ("Get a hint:       ", "hint"),
    )


def replay(runner: Runner, folder: Path) -> None:
    drill = read_drill(folder)
    files = drill.files_in(folder)
    if drill.recipe is None:
        observations = runner.check_one(files, runner.course.step(drill.step), drill.check)[1]
    else:
        day = PART.build(tuple(drill.recipe), drill.seed)
        for number, desk in enumerate(day.desks, start=1):
            settings = ", ".join(f"{name}={desk[name]}" for name in DEFAULTS)
            say((f"Agent {number} has {settings}.", "dim"))
        with closing(runner.session(files, drill.seed)) as session:
            examiner = Examiner(session, PART, PART.steps_in_play([*map(runner.course.step, drill.steps)]))
            observations = [examiner.play(tuple(drill.recipe), wire=True)[0]]
    for seen in observations:
        show_conversation(seen, show_reasoning=False)
        say()
    say((f"In a replay, {AGENT} means {path_in(folder, AGENT)}.", "dim"))
    say("The report was: ", (drill.symptom, "yellow"))


def check(runner: Runner, folder: Path) -> bool:
    """It does not say which check fails, since that would name the line."""
    drill = read_drill(folder)
    files, steps = drill.files_in(folder), [*map(runner.course.step, drill.steps)]
    results = runner.check_rules(files, steps)
    if failure := results[0].import_failure:
        say((f"✗ {failure.message} {failure.where.removeprefix('lab/')}", "red"))
        return False
    if symptom := _symptom_now(runner, drill, files):
        say(
            ("✗ It still happens. " if symptom == drill.symptom else "✗ There is a new report. ", "red"),
            symptom,
        )
    elif failing := [result.number for result in results if not result.complete]:
        say(("✗ That report is settled, but ", "red"), f"step {failing[0]} does not follow its rules yet.")
    else:
        say(("✓ Fixed. ", "bold green"), "The report is settled, and the steps pass again.")
        drill.digests = digests(files)
        drill.save(folder)
        say_command("Another:", f"{program()} drill")
        return True
    _show_commands(folder, ("See what happens now:", "replay"), ("Get a hint:          ", "hint"))
    return False


def hint(folder: Path) -> None:
    drill = read_drill(folder)
    drill.hints_given = min(drill.hints_given + 1, len(drill.hints))
    drill.save(folder)
    for number in range(drill.hints_given):
        say((f"Hint {number + 1} of {len(drill.hints)}: ", "bold"), drill.hint(number))


def _symptom_now(runner: Runner, drill: Drill, files: Files) -> str | None:
    if drill.recipe is None:
        outcome, _ = runner.check_one(files, runner.course.step(drill.step), drill.check)
        return drill.symptom if outcome.failure else None
    recipe, steps = tuple(drill.recipe), PART.steps_in_play([*map(runner.course.step, drill.steps)])
    with closing(runner.session(files, drill.seed)) as session:
        seen, findings = Examiner(session, PART, steps).play(recipe)
    return symptom_of(findings[0], PART.build(recipe, drill.seed), seen) if findings else None


def _hints(runner: Runner, bug: Bug, folder: Path) -> list[str]:
    return [
        f"It is in step {bug.step}. See rule {bug.rule}: {runner.course.rules[bug.rule].text}",
        f"Look in {bug.function}. {bug.edit.slip}",
        f"It is at or just before line {bug.edit.line} of {path_in(folder, bug.file)}.",
    ]


def _show_commands(folder: Path, *labelled: tuple[str, str]) -> None:
    out = "" if folder == Path("drill") else f" --out {shlex.quote(str(folder))}"
    for label, option in labelled:
        say_command(label, f"{program()} drill --{option}{out}", indent=2)
