"""What runs on Gradescope: grade submission/, and write results/results.json."""

import contextlib
import json
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from grader.checking.outcomes import PUBLIC_SEED, Breach, Failure, Outcome, StepResult
from grader.checking.runner import Runner
from grader.checking.scoring import score
from grader.classroom.export.feedback import breaches_in, next_step, step_feedback, without_make
from grader.classroom.export.plain_text import breach_text, promises_text, step_text
from grader.classroom.formats.archives import list_download, with_zips_opened
from grader.classroom.reading.course_file import read_course_file
from grader.classroom.reading.selection import Picker, Unclear
from grader.course import Course, Files
from grader.errors import GraderError
from grader.files import write_whole
from grader.terminal import inert

SECRET_ONLY = "This passes with the values of your own checks, and fails with others. Is a value hard-coded?"
SECRET_STORY = (
    "Your own trial keeps this promise, and one with other values breaks it. Is a value hard-coded?"
)


def main(root: Path) -> int:
    started = time.monotonic()
    try:
        results = grade(root)
    except Unclear as unclear:
        results = {"score": 0, "output": inert(f"Nothing was graded. {unclear} Please submit again.")}
    except GraderError as error:  # with no results.json, Gradescope reports a failure and gives no grade
        print(f"The autograder is at fault: {error}", file=sys.stderr)
        return 1
    results.update(output_format="text", visibility="visible", stdout_visibility="hidden")
    results["execution_time"] = round(time.monotonic() - started)
    write_whole(root / "results" / "results.json", json.dumps(results, indent=1))
    return 0


def grade(root: Path) -> dict[str, Any]:
    course = Course(root / "source")
    settings = read_course_file(course.root / "course.toml", course)
    weights = settings.weights(course)
    steps = list(weights)
    with contextlib.ExitStack() as stack:
        entries = with_zips_opened(
            list_download(root / "submission", stack, root / "results", one_student=True)
        )
        files, notes = Picker(course, steps).pick([entries])

    with Runner(course, [root / "submission", root / "results"]) as runner:
        print("Protections in force:", ", ".join(runner.protections()) or "none")
        graded = runner.check(files, steps, settings.seed)
        shown = graded if settings.seed == PUBLIC_SEED else _with_public_values(graded, runner, files)

    total = score(graded, {step.number: points for step, points in weights.items()}, settings.scoring)
    feedback = step_feedback(course, files, shown, total, settings.scoring)
    tests = [
        {
            "number": str(each.step.number),
            **_test(f"Step {each.step.number}: {each.step.title}", step_text(each), each.complete),
            "score": each.score.points,
            "max_score": each.score.worth,
        }
        for each in feedback
    ]
    breaches = breaches_in(feedback)
    if total.promises or total.penalty:  # its score makes the tests add up
        told = [promises_text(total.promises), *map(breach_text, breaches), total.penalty_note]
        promises = _test(
            "Promises", "\n\n".join(filter(None, told)), passed=not (total.breaches or total.penalty)
        )
        tests.append({**promises, "score": -total.penalty or 0, "max_score": 0})
    output = [" ".join([f"Graded: {', '.join(files)}.", *notes]), promises_text(total.promises)]
    output += [total.penalty_note, next_step(feedback), without_make(feedback)]
    return {"score": total.total, "output": inert("\n\n".join(filter(None, output))), "tests": tests}


def _test(name: str, output: str, passed: bool) -> dict[str, Any]:
    status = "passed" if passed else "failed"
    return {
        "name": name,
        "status": status,
        "output": output,
        "output_format": "text",
        "visibility": "visible",
    }


def _with_public_values(graded: list[StepResult], runner: Runner, files: Files) -> list[StepResult]:
    """The same failures on the public seed. A student may submit again, so no secret value is shown."""
    is_flawless = all(result.complete and not result.breaches for result in graded)
    public = [] if is_flawless else runner.check(files, [runner.course.step(each.number) for each in graded])
    stories = {(breach.promise, breach.step): breach for result in public for breach in result.breaches}
    failures = {(result.number, check.id): check.failure for result in public for check in result.failed}

    def shown(step: int, check: Outcome) -> Outcome:
        if not check.failure:
            return check
        failure = failures.get((step, check.id)) or Failure(SECRET_ONLY)
        return replace(check, failure=replace(failure, excused=check.failure.excused))

    def told(breach: Breach) -> Breach:
        untold = Breach(breach.promise, SECRET_STORY, breach.step, breach.since)
        return stories.get((breach.promise, breach.step), untold)

    return [
        replace(r, checks=[shown(r.number, c) for c in r.checks], breaches=list(map(told, r.breaches)))
        for r in graded
    ]


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
