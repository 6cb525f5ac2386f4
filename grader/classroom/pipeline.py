"""Grades a class: read the download and the review sheets, check, score, and write everything out."""

from dataclasses import dataclass, replace
from itertools import chain

import grader
from grader.classroom.checking.class_check import ClassCheck
from grader.classroom.copies import similarity
from grader.classroom.export import files as export
from grader.classroom.export.pages import Pages
from grader.classroom.reading.intake import Intake, Request
from grader.classroom.record import Change, GradedStep, Record
from grader.classroom.scoring.changes import changes_between
from grader.classroom.scoring.partners import Teams
from grader.classroom.scoring.rows import RowMaker
from grader.classroom.scoring.slip_days import SlipDays
from grader.classroom.stored.inputs import input_files
from grader.course import Course
from grader.files import safe_names


@dataclass
class Grading:
    """One run. Its files are written, and `compare_submissions` adds the last of them."""

    intake: Intake
    record: Record
    reports: Pages
    teams: Teams
    changes: list[Change]  # of this run alone
    reused: int

    def compare_submissions(self) -> similarity.Similarity:
        intake = self.intake
        work = {student: each.files for student, each in self.teams.work.items() if each.files}
        teams = {student: self.teams.members(student) for student in work}
        found = similarity.compare(intake.course, work, teams, intake.steps, intake.earlier_terms)
        intake.folder.amend(export.class_files(self.record, self.reports, found))
        return found


def grade_class(course: Course, request: Request) -> Grading:
    intake = Intake(course, request)
    if request.out_for_one_student and intake.would_replace_a_class_with_one_student():
        return grade_class(
            course, replace(request, out=request.out_for_one_student, out_for_one_student=None)
        )
    intake.read_decisions_and_times()
    teams = Teams(intake.class_list, intake.log)
    slip_days = SlipDays(request.settings.assignments(course), request.assignment, request.out)

    hidden = [request.download, request.out, *request.earlier_terms]
    check = ClassCheck(
        course,
        intake.steps,
        request.settings.seed,
        intake.folder.path / ".cache",
        hidden,
        request.jobs,
        request.require_sandbox,
    )
    found = check.run(
        {student: each.files for student, each in teams.work.items() if each.status == "graded"}
    )

    record = _new_record(intake, check)
    maker = RowMaker(request.assignment, record.scoring, intake.class_list, intake.log, teams, slip_days)
    record.rows = [maker.row(each, found.get(student, [])) for student, each in teams.work.items()]
    for row, name in zip(record.rows, safe_names(list(teams.work)), strict=True):
        row.page = f"feedback/{name}.html"
    record.notices += [*maker.notices(), *slip_days.notices, *slip_days.advice_after(intake.earlier, record)]
    changes = _add_changes(record, intake)

    reports = Pages(course, record)
    _write(record, reports, intake)
    return Grading(intake, record, reports, teams, changes, check.reused)


def _new_record(intake: Intake, check: ClassCheck) -> Record:
    settings, assignment = intake.request.settings, intake.request.assignment
    return Record(
        agent_lab_version=grader.__version__,
        course_version=intake.course.version(),
        versions=check.versions,
        seed=settings.seed,
        steps=[GradedStep(step.number, step.title, points) for step, points in assignment.weights.items()],
        title=settings.title,
        milestone=assignment.name,
        scoring=settings.scoring,
        protections=check.protections,
        notices=[*check.notices, *intake.notices],
        decisions=intake.log.decisions,
    )


def _add_changes(record: Record, intake: Intake) -> list[Change]:
    """Returns this run's. A run that changes nothing keeps the last one's number, and so its files."""
    if not (earlier := intake.earlier):
        return []
    changes = changes_between(earlier, record, intake.run)
    record.changes = earlier.changes + changes
    record.run = intake.run if changes or record.decisions != earlier.decisions else earlier.run
    return changes


def _write(record: Record, reports: Pages, intake: Intake) -> None:
    request, folder = intake.request, intake.folder
    last_good = dict(export.last_good_files(folder.path, intake.earlier)) if record.has_errors else {}
    if last_good:
        record.notices.append("The results from before this run's errors are kept in last-good/.")
    folder.replace(
        chain(
            last_good.items(),
            export.files_for_the_lms(record, reports, request.gradebook).items(),
            export.grade_files(intake.course, record, reports, request.assignment.manual),
            export.class_files(record, reports, similarity.Similarity()),
            input_files(record, list(intake.class_list.submissions.values()), request.course_file),
        )
    )
