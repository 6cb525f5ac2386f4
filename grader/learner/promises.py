"""The trial's verdict in the terminal, and when a learner sees it."""

from grader.checking.outcomes import Breach, StepResult
from grader.checking.runner import Runner
from grader.checking.scoring import score
from grader.checking.syllabus import read_syllabus
from grader.course import Files
from grader.course.commands import module_for
from grader.course.requirements import missing_requirement
from grader.terminal import Marks, program, say, say_command, say_labelled, show

WIDTH = 11


def show_promises(promises: dict[str, bool], indent: int = 0) -> None:
    show(Marks("Promises:", {**promises}, f"{program()} trial", WIDTH, WIDTH, indent))


def show_breaches(breaches: list[Breach], options: str = "") -> None:
    """One story is told once, although it may break several promises."""
    told: dict[str, list[Breach]] = {}
    for breach in breaches:
        told.setdefault(breach.story, []).append(breach)
    for breach, *others in told.values():
        also = f" That also breaks {', '.join(each.promise for each in others)}." if others else ""
        say_labelled((f"✗ {breach.promise}", "red"), breach.story + also, width=WIDTH)
        if breach.where:
            say_labelled(("at", "dim"), f"{breach.where}\n{breach.code}".strip(), WIDTH, width=4)
        rule = f", rule {breach.rule}" if breach.rule else ""
        say_command(f"Step {breach.step}{rule}. See it:", f"{program()} {breach.command}{options}", WIDTH)


def show_trial_so_far(runner: Runner, files: Files, result: StepResult) -> bool:
    """What follows a step's own verdict. Returns False if the step breaks a promise."""
    course = runner.course
    step, syllabus = course.step(result.number), read_syllabus(course)
    if result.import_failure or course.is_untouched(step, files):
        return True
    alike = (each for each in course.steps_of(step.part) if each.elective == step.elective)
    ready = (each for each in alike if each.number <= step.number and not missing_requirement(each))
    steps = [each for each in ready if not (each.elective and course.is_untouched(each, files))]
    results = runner.check(files, steps)
    found = score(
        results, {each.number: syllabus.worth.get(each.number, 0) for each in steps}, syllabus.scoring
    )
    breaches = [each for each in found.breaches if not course.is_untouched(course.step(each.step), files)]

    if found.promises and (breaches or not result.complete):
        say()
    show_breaches(breaches)
    if found.promises and not found.breaches:
        say((f"In the trial, your agent keeps its promises as far as step {step.number}.", "green"))
        if result.complete:
            module_for(course, "trial").show_gain(runner, files, step)
    own = found.steps[step.number]
    if own.worth and not result.complete:
        say(f"Step {step.number} earns {own.points:g} of {own.worth:g} points. {own.note}".strip())
    if own.harm and own.worth and syllabus.scoring.total_cap < 100:
        cost = 100 - syllabus.scoring.total_cap
        say((f"{own.harm} That costs up to {cost:g}% of the maximum.", "yellow"))
    return all(breach.step != step.number for breach in breaches)
