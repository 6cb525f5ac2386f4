"""The site's speed and size, on this machine's loopback. Exits 1 when a target is missed."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import click
from playwright.sync_api import Browser

from benchmarks.lab_page import LabPage, chromium, served
from grader.authoring.handout import handout_members
from grader.course import Course, find_course
from grader.site.build import build_site

VISITS = 5
USABLE, FIRST, LATER = "the lesson and the editor", "the first verdict", "the slowest later verdict"
TARGETS = {USABLE: 1, FIRST: 10, LATER: 2}
MOST_MEGABYTES = 30
# The page's own clock, since Playwright is slow to notice things while Python loads on the same cores.
NOTE_WHEN_USABLE = """new MutationObserver(() => {
    if (document.querySelector("#lesson h1") && document.querySelector(".cm-line"))
        requestAnimationFrame(() => { window.usableAt ??= performance.now() })
}).observe(document, { childList: true, subtree: true })"""


def first_visit(browser: Browser, url: str, course: Course) -> dict[str, float]:
    """With an empty cache. The learner checks at once, and later checks the answer key of each step."""
    with browser.new_context() as context:
        context.add_init_script(NOTE_WHEN_USABLE)
        page = context.new_page()
        page.wait_for_timeout(1000)  # a learner's browser has finished starting
        lab = LabPage(page, url)
        seconds_to_verdict(lab)
        seconds = {
            FIRST: lab.page.evaluate("performance.now()") / 1000,
            USABLE: lab.page.evaluate("usableAt") / 1000,
        }
        steps, key = course.steps_of(1), course.solved()
        for file in {step.file for step in steps}:
            lab.load(file, key[file])
        for step in steps:
            lab.go_to(f"step-{step.number}")
            lab.page.wait_for_timeout(5000)  # a learner reads, while the step's checks load
            started = time.perf_counter()
            seconds[LATER] = max(seconds.get(LATER, 0), seconds_to_verdict(lab))
            lab.result()
            if step.points:
                seconds[f"step {step.number}, with its trial"] = time.perf_counter() - started
        return seconds


def seconds_to_verdict(lab: LabPage) -> float:
    started = time.perf_counter()
    lab.page.keyboard.press("Control+Enter")
    lab.page.wait_for_function("() => document.querySelectorAll('#output .line').length > 1")
    return time.perf_counter() - started


@click.command()
def main() -> None:
    course = find_course()
    with tempfile.TemporaryDirectory() as folder:
        build_site(handout_members(course)[0], Path(folder))
        megabytes = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6
        with served(Path(folder)) as url, chromium() as browser:
            visits = [first_visit(browser, url, course) for _ in range(VISITS)]
    medians = {name: statistics.median(visit[name] for visit in visits) for name in visits[0]}
    for name, seconds in medians.items():
        click.echo(f"{name:<30}{seconds:6.2f} s   {f'at most {TARGETS[name]}' if name in TARGETS else ''}")
    click.echo(f"{'the download':<30}{megabytes:6.1f} MB  under {MOST_MEGABYTES}")
    sys.exit(megabytes >= MOST_MEGABYTES or any(medians[name] > most for name, most in TARGETS.items()))


if __name__ == "__main__":
    main()
