"""The class page, and a page for each student. They open from disk and load nothing."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from grader.checking.outcomes import BLOCKED, PUBLIC_SEED, by_cause
from grader.classroom.results import ClassResults
from grader.classroom.scores import Row, number
from grader.classroom.similarity import NOT_INSTALLED
from grader.terminal import inert

BINS = 10
RULES_SHOWN = 8


def pages(results: ClassResults) -> Iterator[tuple[str, str]]:
    """Each page's path in the output folder, and its HTML."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: inert(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=number, by_cause=by_cause)
    templates.globals.update(
        title=results.settings.title,
        rules=results.course.rules,
        BLOCKED=BLOCKED,
        steps={step.number: step for step in results.weights},
        worth={step.number: points for step, points in results.weights.items()},
        secret_seed=results.settings.seed != PUBLIC_SEED,
    )
    feedback = templates.get_template("feedback.html")
    for row in results.rows:
        yield row.page, feedback.render(row=row, who=row.submission, listings=_listings(row))
    yield "index.html", templates.get_template("class.html").render(_overview(results))


def _overview(results: ClassResults) -> dict[str, Any]:
    graded = [row for row in results.rows if row.score is not None]
    bins = Counter(
        min(int(BINS * (row.score or 0) / row.max_score), BINS - 1) if row.max_score else 0 for row in graded
    )
    passed = Counter(result.number for row in graded for result in row.results if result.complete)
    noted = [row for row in results.rows if row.submission.notes]
    return {
        "results": results,
        "graded": len(graded),
        "median": statistics.median(results.scores) if graded else None,
        "mean": statistics.fmean(results.scores) if graded else None,
        "bins": [bins[index] for index in range(BINS)],
        "passed": passed,
        "broken": Counter(rule for row in graded for rule in _rules_broken(row)).most_common(RULES_SHOWN),
        "to_look_at": sorted(noted, key=lambda row: row.score is not None),
        "marked_late": [row for row in results.rows if row.submission.marked_late],
        "rows_by_student": {row.submission.student: row for row in results.rows},
        "not_measured": NOT_INSTALLED,
    }


def _rules_broken(row: Row) -> list[str]:
    """Only in steps that were attempted, and once for each cause: an empty stub shows no misconception."""
    firsts = [alike[0] for result in row.results if result.counted for alike in by_cause(result.failed)]
    return sorted({check.rule for check in firsts if check.failure and not check.failure.earlier_step})


def _listings(row: Row) -> list[dict[str, Any]]:
    places = {check.failure.where for result in row.results for check in result.failed if check.failure}
    marked = {match[0] for place in places if (match := re.match(r"\S+:\d+", place))}
    return [
        {
            "file": file,
            "lines": [line.decode("utf-8-sig", "replace") for line in source.splitlines()],
            "marked": {int(place.rpartition(":")[2]) for place in marked if place.startswith(f"{file}:")},
        }
        for file, source in row.submission.files.items()
    ]
