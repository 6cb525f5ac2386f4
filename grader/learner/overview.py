"""The whole lab at a glance: a line for each step, the points, and what to do next."""

from grader.checking.outcomes import StepResult
from grader.checking.runner import Runner
from grader.checking.scoring import Score, StepScore, score
from grader.checking.syllabus import Milestone, read_syllabus
from grader.course import Course, Files, Step
from grader.course.commands import module_for
from grader.course.requirements import missing_requirement
from grader.learner.output import FAIL, PASS
from grader.learner.promises import show_breaches, show_promises
from grader.terminal import bar, note_progress, program, say, say_command

Results = dict[int, StepResult]


def required_steps(course: Course) -> list[Step]:
    """The core steps, and any other that this course gives points for."""
    worth = read_syllabus(course).worth
    return [step for step in course.steps if not step.elective or worth.get(step.number)]


def show_overview(runner: Runner, files: Files) -> Results:
    """Grades each milestone as the instructor will, and then any other step that is begun."""
    course, syllabus = runner.course, read_syllabus(runner.course)
    required = required_steps(course)
    steps = [step for step in course.steps if step in required or not course.is_untouched(step, files)]
    notes = {step.number: advice for step in steps if (advice := missing_requirement(step))}
    results: Results = {}

    def graded(worth: dict[int, float]) -> Score:
        checked = [step for step in steps if step.number in worth and step.number not in notes]
        found = runner.check(files, checked) if checked else []
        results.update({result.number: result for result in found})
        return score(found, worth, syllabus.scoring)

    scores = [graded(syllabus.worth_in(milestone)) for milestone in syllabus.milestones]
    others = graded({step.number: 0 for step in steps if step.number not in results})
    by_step = {number: step for each in (*scores, others) for number, step in each.steps.items()}

    listed = [step for step in course.steps if step.part == 1 or step in steps]
    width = max(len(step.title) for step in listed)
    for step in listed:
        name = f" {step.number:>2}  {step.title:<{width}}  "
        if step.number in results:
            _show_row(name, results[step.number], by_step[step.number])
        else:
            say((f"·{name}{'not checked' if step.number in notes else 'elective, not started'}", "dim"))

    ran = [number for number, result in results.items() if not result.import_failure]
    begun = {number for number in ran if not course.is_untouched(course.step(number), files)}
    for milestone, found in zip(syllabus.milestones, scores, strict=True):
        say()
        _show_score(found, milestone, begun)
    _show_breaches(others, begun)
    for note in filter(None, (syllabus.late_policy, *notes.values())):
        say(note)
    return dict(sorted(results.items()))


def show_last_screen(runner: Runner, files: Files) -> None:
    """The whole trial, where the course has one."""
    course = runner.course
    if not ("trial" in course.settings.commands and module_for(course, "trial").show_trial(runner, files)):
        show_what_is_next(course)


def show_what_is_next(course: Course) -> None:
    """For someone whose required steps all pass."""
    files, required = course.working_copy(), required_steps(course)
    say_command("To hand it in:", f"{program()} submit")
    for part in sorted({step.part for step in course.steps}):
        unstarted = [s for s in course.steps_of(part) if s not in required and course.is_untouched(s, files)]
        if unstarted:
            label = f"{part_title(course, part)}:" if part > 1 else "An elective:"
            say_command(label, f"{program()} lesson {unstarted[0].number}")
    if "new" in course.settings.commands:
        say_command("A project of your own:", f"{program()} new DIR")


def part_title(course: Course, part: int) -> str:
    return ", ".join([f"Part {part}", *(title.lower() for title in course.settings.parts[part - 1 : part])])


def _show_row(name: str, result: StepResult, step: StepScore) -> None:
    checks = f" {step.passed:>2}/{step.checks:<2} checks"
    points = f"  {step.points:>5g}/{step.worth:g} points" if step.worth else ""
    remark = " (capped)" if step.points < step.earned else " (does no harm)" if step.is_raised else ""
    if not result.complete and not any(check.at_fault for check in result.checks):
        earlier = min(check.failure.earlier_step or 0 for check in result.checks if check.failure)
        checks = f" needs step {earlier}"
    share = step.passed / step.checks if step.checks else result.complete
    note_progress(result.number, len(result.checks) - len(result.failed), len(result.checks))
    say(PASS if result.complete else FAIL, name, bar(share), checks, points, (remark, "yellow"))


def _show_score(total: Score, milestone: Milestone, begun: set[int]) -> None:
    name = f"{milestone.name}: " if milestone.name else ""
    due = f", due {milestone.due_text}" if milestone.due else ""
    say((f"{name}{total.total:g} of {total.maximum:g} points", "bold"), due)
    for title, points in milestone.manual.items():
        say(f"Your instructor gives up to {points:g} more for: {title}")

    if total.promises and any(breach.step in begun for breach in total.breaches):
        show_promises(total.promises)
    _show_breaches(total, begun)
    for note in filter(None, (*(step.note for step in total.steps.values()), total.penalty_note)):
        say((note, "yellow"))


def _show_breaches(total: Score, begun: set[int]) -> None:
    show_breaches([breach for breach in total.breaches if breach.step in begun])
