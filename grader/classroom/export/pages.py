"""The class page, the pages that compare similar work, and each student's feedback.

The pages open from disk and load nothing.
"""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from grader.checking.outcomes import PUBLIC_SEED
from grader.classroom.copies.side_by_side import CodeLine, comparisons
from grader.classroom.copies.similarity import Match, Similarity
from grader.classroom.export import overview, plain_text
from grader.classroom.export.attention import Attention, attention_needed, by_action
from grader.classroom.export.feedback import StepFeedback, blame, make_command, step_feedback
from grader.classroom.export.student_report import StudentReport
from grader.classroom.formats.text import number
from grader.classroom.record import Record, Row
from grader.course import Course
from grader.course.source_files import source_lines
from grader.terminal import counted, inert


class Pages:
    def __init__(self, course: Course, record: Record, similarity: Similarity, command: str) -> None:
        """`command` is the one that grades again."""
        self._course, self._record, self._similarity, self._command = course, record, similarity, command
        namesakes = Counter(map(_name, record.rows))
        self._names = {
            row.submission.student: row.submission.label if namesakes[_name(row)] > 1 else _name(row)
            for row in record.rows
        }
        self._steps = {row.submission.student: self._step_feedback(row) for row in record.rows}
        self._students = [(row, self._steps[row.submission.student]) for row in record.rows]

    @cached_property
    def matches_of(self) -> dict[str, list[Match]]:
        """Of each student whose work is like other work."""
        found = defaultdict(list)
        for match in [*self._similarity.like_the_key, *self._similarity.pairs]:
            for student in self._names.keys() & match.students:
                found[student].append(match)
        return dict(found)

    @cached_property
    def attention(self) -> list[Attention]:
        return attention_needed(self._students)

    @property
    def people_to_see(self) -> set[str]:
        """The ids of the students who need a person."""
        return {row.submission.student for entry in self.attention for row in entry.rows}

    def feedback_html(self, row: Row) -> str:
        report, who = self._report(row), row.submission
        causes = [cause.failure for step in report.steps for cause in step.verdict.causes]
        marked = {_anchor(each.where) for each in causes} | {_anchor(each.where) for each in report.breaches}
        listings = {
            file: [
                CodeLine(n, text, f"{file}:{n}" in marked) for n, text in enumerate(source_lines(source), 1)
            ]
            for file, source in (who.files or who.unsettled).items()
        }
        return self._render("feedback.html", row=row, report=report, listings=listings)

    def feedback_text(self, row: Row) -> str:
        return plain_text.report_as_comments(_name(row), self._report(row))

    def class_pages(self) -> Iterator[tuple[str, str]]:
        """Each page's path in the output folder, and its HTML. No student may see these."""
        similarity, rows, people = self._similarity, self._record.rows, self.people_to_see
        for match in [*similarity.like_the_key, *similarity.pairs]:
            yield match.page, self._render("comparison.html", match=match, comparisons=comparisons(match))

        scores = [row.score for row in rows if row.score is not None]
        index = self._render(
            "class.html",
            record=self._record,
            secret_seed=self._record.seed != PUBLIC_SEED,
            scores=scores,
            median=statistics.median(scores) if scores else None,
            mean=statistics.fmean(scores) if scores else None,
            attention=by_action(self.attention),
            people_to_see=people,
            histogram=overview.histogram(rows),
            checked=sum(bool(row.results) for row in rows),
            passed=Counter(
                each.step.number for _, steps in self._students for each in steps if each.complete
            ),
            broken=overview.broken_rules(self._students),
            promises=overview.broken_promises(self._students),
            tags=overview.tags(self._record, people, self.matches_of),
            command=self._command,
            has_key=self._course.has_key,
            similarity=similarity,
            matches_of=self.matches_of,
            like_the_key=overview.by_steps(similarity.like_the_key),
        )
        yield "index.html", index

    def _step_feedback(self, row: Row) -> list[StepFeedback]:
        if row.checks is None:
            return []
        return step_feedback(
            self._course, row.submission.files, row.results, row.checks, self._record.scoring
        )

    def _report(self, row: Row) -> StudentReport:
        steps = self._steps.get(row.submission.student) or self._step_feedback(row)
        return StudentReport(self._course, self._record, row, steps, self._name_of)

    def _name_of(self, student: str) -> str:
        return self._names.get(student, student)

    def _render(self, template: str, **values: Any) -> str:
        title = ": ".join(filter(None, [self._record.title, self._record.milestone]))
        return self._templates.get_template(template).render(title=title, **values)

    @cached_property
    def _templates(self) -> jinja2.Environment:
        templates = page_templates()
        templates.filters.update(
            anchor=_anchor,
            blame=blame,
            counted=counted,
            make_command=make_command,
            name=_name,
            name_of=self._name_of,
            number=number,
            percent="{:.0%}".format,
            prose=_prose,
            steps_in_words=overview.steps_in_words,
        )
        return templates


def page_templates(*more: Path) -> jinja2.Environment:
    """Finds this folder's templates, and those in `more`. Each value that it writes stays text."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).with_name("templates"), *more]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: inert(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _name(row: Row) -> str:
    return row.submission.name or row.submission.student


def _prose(text: str) -> Markup:
    """Text in which `backticks` mark code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(inert(text)))))


def _anchor(where: str) -> str:
    """The id of a line on the feedback page: "lab/agent.py:96" for "lab/agent.py:96 in run"."""
    return where.partition(" ")[0]
