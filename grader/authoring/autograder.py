"""What runs on Gradescope: grade submission/, and write results/results.json."""

import contextlib
import json
import sys
import time
from pathlib import Path
from typing import Any

from grader.checking.outcomes import BLOCKED, PUBLIC_SEED, Outcome, StepResult, by_cause
from grader.checking.runner import Runner
from grader.classroom.archives import list_download, with_zips_opened
from grader.classroom.course_file import read_course_file
from grader.classroom.selection import Picker, Unclear
from grader.course import Course
from grader.errors import GraderError
from grader.files import write_whole
from grader.terminal import inert

HIDDEN_ONLY = "This passes with the public values and fails with others. Is something hard-coded?"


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
        graded = shown = runner.check(files, steps, settings.seed)
        failing = [course.step(result.number) for result in graded if not result.complete]
        if failing and settings.seed != PUBLIC_SEED:  # a student may submit again, so show no hidden value
            shown = runner.check(files, failing)
    public = {(result.number, check.id): check for result in shown for check in result.checks}

    tests = [
        {
            "name": f"Step {step.number}: {step.title}",
            "number": str(step.number),
            "score": result.points(points),
            "max_score": points,
            "status": "passed" if result.complete else "failed",
            "output": inert(_report(course, result, [public[step.number, c.id] for c in result.failed])),
            "output_format": "text",
            "visibility": "visible",
        }
        for (step, points), result in zip(weights.items(), graded, strict=True)
    ]
    score = round(
        sum(result.points(points) for points, result in zip(weights.values(), graded, strict=True)), 2
    )
    return {
        "score": score,
        "output": inert(" ".join([f"Graded: {', '.join(files)}.", *notes])),
        "tests": tests,
    }


def _report(course: Course, result: StepResult, failed: list[Outcome]) -> str:
    lines = [f"{result.counted} of {len(result.checks)} checks earn marks."]
    for check, *others in by_cause(failed):
        lines += ["", BLOCKED if result.blocked else f"{check.rule}  {check.title}"]
        if failure := check.failure:
            lines.append(failure.message)
            if failure.expected is not None:
                lines += [f"expected  {failure.expected}", f"actual    {failure.actual}"]
            lines.append(f"at        {failure.where}")
        else:
            lines.append(HIDDEN_ONLY)
        if not result.blocked:
            lines.append(f"rule      {course.rules[check.rule].text}")
        lines.append(f"See it: agentlab check {result.number} --only {check.id}")
        if others:
            lines.append(f"The same cause fails {len(others)} more of the checks.")
    return "\n".join(lines)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
