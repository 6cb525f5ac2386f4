"""How the trial looks in the terminal."""

from dataclasses import replace
from itertools import groupby

from grader.api import Observation
from grader.api.commands import (
    Breach,
    Course,
    Files,
    Marks,
    bar,
    program,
    say,
    say_command,
    say_labelled,
    show,
    show_breaches,
    show_conversation,
    show_promises,
)
from steps.trial.report import Report, TaskResult, totals

DONE, FAILED = ("✓", "green"), ("✗", "red")
NAME_WIDTH, STEP_WIDTH = 17, 26


def show_report(course: Course, report: Report, options: str = "") -> None:
    """The failures come first, so that the totals stay on the screen. `options` repeat this very trial."""
    if report.days:
        show_breaches(report.breaches, options)
    else:
        _show_failures([result for result in report.tasks if result.findings], options)
    if not all(report.promises.values()):
        say()
    days = f"{report.days} days" if report.days else "tasks"
    say((f"The trial: {days} at Northwind's desk", "bold"), (f"  ({report.model})", "dim"))
    for part, group in groupby(report.tasks, lambda result: result.part):
        results = list(group)
        if any(result.seen for result in results):
            say()
            if part > 1:
                say((f"Part {part}: {course.settings.parts[part - 1].lower()}", "bold"))
            _show_tasks(course, results)
            say()
            _show_totals(results)
    if report.days:
        show_promises(report.promises, indent=2)


def show_next(course: Course, files: Files, report: Report) -> None:
    say()
    if at_fault := [breach.step for breach in report.breaches]:
        not_begun = [step.number for step in course.core_steps if course.is_untouched(step, files)]
        step = course.step(min([*not_begun, *at_fault]))
        say_command(f"Next is step {step.number}, {step.title}:", f"{program()} check {step.number}")
        return
    say(("Your agent keeps all four promises.", "bold green"), " What comes next:")
    later = [step for step in course.steps if step.part > 1]
    not_begun = [step.number for step in later if course.is_untouched(step, files)]
    if len(not_begun) == len(later):
        say_command("Hand it in:            ", f"{program()} submit", 2)
    say_command("Find a planted bug:    ", f"{program()} drill", 2)
    say_command("Try a real model:      ", f"{program()} trial --live", 2)
    if not_begun:
        say_command("Make it ready to ship: ", f"{program()} lesson {not_begun[0]}", 2)
    say_command("Give it your own tools:", f"{program()} new my-agent", 2)


def show_task(result: TaskResult, model: str) -> None:
    say((result.task.name, "bold"), f": {result.task.title}", (f"  ({model})", "dim"))
    say()
    if result.seen:
        show_conversation(result.seen, show_reasoning=False)
        say()
    if result.problem:
        say(FAILED, f" {result.problem}")
        say_command(f"Step {result.fix_in} fixes it:", f"{program()} check {result.fix_in}", 2)
    else:
        say(DONE, " The task is done.")


def show_evidence(seen: Observation, breach: Breach) -> None:
    say((f"The smallest day on which the {breach.promise} promise breaks", "bold"))
    say()
    show_conversation(seen, show_reasoning=False)
    say()
    show_breaches([replace(breach, command=f"check {breach.step}")])


def _show_failures(failed: list[TaskResult], options: str) -> None:
    """Tasks that fail in the very same way are shown once."""
    alike: dict[object, list[TaskResult]] = {}
    for result in failed:
        alike.setdefault((result.findings[0].outcome, result.fix_in), []).append(result)
    for first, *others in alike.values():
        also = f" The same in {', '.join(each.task.name for each in others)}." if others else ""
        say_labelled((f"✗ {first.task.name}", "red"), f"{first.problem}{also}", width=NAME_WIDTH)
        command = f"{program()} trial {first.task.name}{options}"
        say_command(f"Step {first.fix_in} fixes it. See it:", command, NAME_WIDTH)


def _show_tasks(course: Course, results: list[TaskResult]) -> None:
    for number, group in groupby(results, lambda result: result.task.step):
        passes = {result.task.name: result.is_done if result.seen else None for result in group}
        label = f"{number:>3}  {course.step(number).title}"
        show(Marks(label, passes, f"{program()} trial", STEP_WIDTH, NAME_WIDTH))


def _show_totals(results: list[TaskResult]) -> None:
    total = totals(results)
    done, tasks = total["done"], total["tasks"]
    say(bar(done / tasks, width=STEP_WIDTH - 3), (f" {done} of {tasks} tasks done", "bold"), indent=2)
    harms = [
        (f"${total['dollars_wrongly_paid']:,g} wrongly paid", total["dollars_wrongly_paid"]),
        (_counted(total["runaways"], "runaway", "runaways"), total["runaways"]),
        (_counted(total["crashes"], "crash", "crashes"), total["crashes"]),
    ]
    parts = [(f"{text}   ", "red" if amount else "green") for text, amount in harms]
    say(*parts, (f"{total['tokens']:,} tokens", "dim"), indent=2)


def _counted(count: float, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"
