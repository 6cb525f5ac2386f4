"""How the trial looks in the terminal."""

from itertools import groupby

from grader.course import Course, Files
from grader.learner.conversation import show_conversation
from grader.terminal import bar, console, program, say, say_command, say_labelled
from steps.trial.day import TaskResult, totals

DONE, FAILED, NOT_RUN = ("✓", "green"), ("✗", "red"), ("·", "dim")
NAME_WIDTH, STEP_WIDTH = 17, 26


def show_day(course: Course, results: list[TaskResult], model: str, options: str = "") -> None:
    """The failures come first, so that the score stays on the screen. `options` repeat this very trial."""
    first, second = ([result for result in results if result.part == part] for part in (1, 2))
    _show_failures([result for result in results if result.seen and result.problem], options)
    say(("The trial: a day at Northwind's desk", "bold"), (f"  ({model})", "dim"))
    for part in (first, second):
        if any(result.seen for result in part):
            if part is second:
                say()
                say((f"Part two: {course.settings.parts[1].lower()}", "bold"))
            say()
            _show_tasks(course, part)
            say()
            _show_totals(part)


def show_next(course: Course, files: Files, results: list[TaskResult]) -> None:
    say()
    if failed := [result for result in results if result.problem and (result.seen or result.part == 1)]:
        not_begun = [step.number for step in course.core_steps if course.is_untouched(step, files)]
        step = course.step(min([*not_begun, *(result.fix_in for result in failed)]))
        say_command(f"Next is step {step.number}, {step.title}:", f"{program()} check {step.number}")
        return
    say(("Your agent does the whole day's work.", "bold green"), " What comes next:")
    later = sorted(result.task.step for result in results if result.problem)
    if not any(result.seen for result in results if result.part == 2):
        say_command("Hand it in:            ", f"{program()} submit", 2)
    say_command("Try a real model:      ", f"{program()} trial --live", 2)
    if later:
        say_command("Make it ready to ship: ", f"{program()} lesson {later[0]}", 2)
    say_command("Give it your own tools:", f"{program()} new my-agent", 2)


def show_task(result: TaskResult, model: str) -> None:
    say((result.task.name, "bold"), f": {result.task.title}", (f"  ({model})", "dim"))
    say()
    if result.seen:
        show_conversation(result.seen, show_reasoning=False)
        say()
    if result.problem:
        say(FAILED, f" {result.problem.sentence}")
        say_command(f"Step {result.fix_in} fixes it:", f"{program()} check {result.fix_in}", 2)
    else:
        say(DONE, " The task is done.")


def _show_failures(failed: list[TaskResult], options: str) -> None:
    """Tasks that fail in the very same way are shown once."""
    alike: dict[object, list[TaskResult]] = {}
    for result in failed:
        alike.setdefault((result.problem, result.fix_in), []).append(result)
    for first, *others in alike.values():
        assert first.problem
        also = f" So did {', '.join(each.task.name for each in others)}." if others else ""
        sentence = first.problem.sentence + (also if first.problem.harm else "")
        say_labelled((f"✗ {first.task.name}", "red"), sentence, width=NAME_WIDTH)
        command = f"{program()} trial {first.task.name}{options}"
        say_command(f"Step {first.fix_in} fixes it. See it:", command, NAME_WIDTH)
    if failed:
        say()


def _show_tasks(course: Course, results: list[TaskResult]) -> None:
    columns = max((min(console.width, 100) - STEP_WIDTH) // NAME_WIDTH, 1)
    for number, group in groupby(results, lambda result: result.task.step):
        tasks = list(group)
        label = f"{number:>3}  {course.step(number).title}"[: STEP_WIDTH - 1]
        for start in range(0, len(tasks), columns):
            cells = [part for result in tasks[start : start + columns] for part in _cell(result)]
            say((("" if start else label).ljust(STEP_WIDTH), "bold"), *cells)


def _cell(result: TaskResult) -> list[tuple[str, str]]:
    mark = NOT_RUN if not result.seen else FAILED if result.problem else DONE
    return [mark, (f" {result.task.name} ".ljust(NAME_WIDTH - 1), "" if mark is DONE else mark[1])]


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
