"""Grades a class: read, check, score, export."""

from dataclasses import dataclass

import grader
from grader.classroom.checking.class_check import ClassCheck, Found
from grader.classroom.copies import similarity
from grader.classroom.export.files import write_outputs
from grader.classroom.export.pages import Pages
from grader.classroom.reading.intake import Intake, read_everything
from grader.classroom.reading.options import Options
from grader.classroom.record import Change, GradedStep, Record
from grader.classroom.scoring.changes import changes_between
from grader.classroom.scoring.partners import Teams
from grader.classroom.scoring.rows import RowMaker
from grader.classroom.scoring.slip_days import SlipDays
from grader.course import Course
from grader.files import safe_names


@dataclass(frozen=True)
class Grading:
    """One run, whose files are written."""

    intake: Intake
    record: Record
    pages: Pages
    changes: list[Change]  # of this run alone
    reused: int


def grade_class(course: Course, options: Options) -> Grading:
    intake = read_everything(course, options)
    options, teams = intake.options, Teams(intake.class_list, intake.log)
    slip_days = SlipDays(intake.settings.assignments(course), intake.assignment, options.out)

    hidden = [options.download, options.out, *options.given.earlier]
    cache = intake.folder.path / ".cache"
    check = ClassCheck(
        course, intake.steps, intake.settings.seed, cache, hidden, options.jobs, options.may_be_off
    )
    found = check.run(
        {student: each.files for student, each in teams.work.items() if each.status == "graded"}
    )

    record = _scored(intake, teams, slip_days, check, found)
    changes = _add_changes(record, intake)

    pages = Pages(course, record, _compared(intake, teams, record), options.command(intake.assignment.name))
    write_outputs(record, pages, intake)
    return Grading(intake, record, pages, changes, check.reused)


def _scored(
    intake: Intake, teams: Teams, slip_days: SlipDays, check: ClassCheck, found: dict[str, Found]
) -> Record:
    settings, assignment = intake.settings, intake.assignment
    maker = RowMaker(assignment, settings.scoring, intake.class_list, intake.log, teams, slip_days)
    record = Record(
        agent_lab_version=grader.__version__,
        course_version=intake.course.version(),
        versions=check.versions,
        seed=settings.seed,
        steps=[GradedStep(step.number, step.title, points) for step, points in assignment.weights.items()],
        title=intake.options.title or settings.title,
        milestone=assignment.name,
        scoring=settings.scoring,
        protections=check.protections,
        notices=[*check.notices, *intake.notices, *maker.notices()],
        decisions=intake.log.decisions,
        rows=[maker.row(each, found.get(student, [])) for student, each in teams.work.items()],
    )
    for row, name in zip(record.rows, safe_names(list(teams.work)), strict=True):
        row.page = f"feedback/{name}.html"
    record.notices += slip_days.advice_after(intake.last, record)
    return record


def _add_changes(record: Record, intake: Intake) -> list[Change]:
    """Returns this run's. A run that changes nothing keeps the last one's number, and so its files."""
    if not (last := intake.last):
        return []
    changes = changes_between(last, record, intake.run)
    record.changes = last.changes + changes
    record.run = intake.run if changes or record.decisions != last.decisions else last.run
    return changes


def _compared(intake: Intake, teams: Teams, record: Record) -> similarity.Similarity:
    """Nothing that goes wrong here may cost the grades."""
    work = {student: each.files for student, each in teams.work.items() if each.files}
    members = {student: teams.members(student) for student in work}
    try:
        found = similarity.compare(intake.course, work, members, intake.steps, intake.earlier_terms)
    except Exception as error:
        found = similarity.Similarity()
        record.notices.append(f"The grades are complete, but submissions were not compared: {error!r}")
    record.similarity = found.to_json()
    return found
