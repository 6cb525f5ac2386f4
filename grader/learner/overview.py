"""The whole lab at a glance: a line for each step, the points, and what to do next."""

from grader.checking.outcomes import StepResult
from grader.checking.scoring import Score, StepScore, score, score_step
from grader.checking.syllabus import Milestone, Syllabus, read_syllabus
from grader.course import Course, Files, Step
from grader.learner.output import FAIL, PASS
from grader.terminal import bar, program, say, say_command

Results = dict[int, StepResult]


def required_steps(course: Course) -> list[Step]:
    """The core steps, and any other that this course gives points for."""
    worth = read_syllabus(course).worth
    return [step for step in course.steps if not step.elective or worth.get(step.number)]


def show_overview(course: Course, results: Results, files: Files, notes: dict[int, str]) -> None:
    """`notes` says why a step could not be checked. A later part's steps are listed once they are begun."""
    syllabus = read_syllabus(course)
    listed = [step for step in course.steps if step.part == 1 or step.number in {*results, *notes}]
    width = max(len(step.title) for step in listed)
    for step in listed:
        name = f" {step.number:>2}  {step.title:<{width}}  "
        if result := results.get(step.number):
            _show_row(name, result, score_step(result, syllabus.worth.get(step.number, 0), syllabus.scoring))
        else:
            say((f"·{name}{'not checked' if step.number in notes else 'elective, not started'}", "dim"))

    ran = [number for number, result in results.items() if not result.import_failure]
    begun = {number for number in ran if not course.is_untouched(course.step(number), files)}
    for milestone in syllabus.milestones:
        say()
        _show_score(score(results.values(), syllabus.worth_in(milestone), syllabus.scoring), milestone, begun)
    for note in filter(
        None, (*_ungraded_harms(results, begun, syllabus), syllabus.late_policy, *notes.values())
    ):
        say(note)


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
    remark = " (capped)" if step.points < step.earned else ""
    if not result.complete and not any(check.at_fault for check in result.checks):
        earlier = min(check.failure.earlier_step or 0 for check in result.checks if check.failure)
        checks = f" needs step {earlier}"
    share = step.passed / step.checks if step.checks else result.complete
    say(PASS if result.complete else FAIL, name, bar(share), checks, points, (remark, "yellow"))


def _show_score(total: Score, milestone: Milestone, begun: set[int]) -> None:
    name = f"{milestone.name}: " if milestone.name else ""
    due = f", due {milestone.due_text}" if milestone.due else ""
    say((f"{name}{total.total:g} of {total.maximum:g} points", "bold"), due)
    for title, points in milestone.manual.items():
        say(f"Your instructor gives up to {points:g} more for: {title}")

    harmful = [step for step in total.steps.values() if step.harm and step.number in begun]
    for step in harmful:
        say((step.cap_note, "yellow"))
    if total.cap_note and (harmful or total.subtotal):
        told = any(step.harm == total.harm for step in harmful)
        say((total.cap_note.removeprefix(total.harm).strip() if told else total.cap_note, "yellow"))


def _ungraded_harms(results: Results, begun: set[int], syllabus: Syllabus) -> list[str]:
    steps = (score_step(results[n], 0, syllabus.scoring) for n in sorted(begun) if n not in syllabus.worth)
    return [f"Step {step.number}: {step.harm}" for step in steps if step.harm]
