"""A learner's work is never lost."""

import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.lab_page import LabPage, served
from grader.site.build import build_site
from tests.grader.site.test_learning import downloaded
from tests.helpers import AGENT, KEY, STARTER

pytestmark = pytest.mark.slow


def write(lab, text):
    lab.focus_editor()
    lab.page.keyboard.insert_text(text)


def work_of(lab):
    return downloaded(lab, "Download agent.py")


def test_work_survives_a_crash(visitor, context, url):
    write(visitor, "  # mine")
    with visitor.page.expect_event("crash"), pytest.raises(Exception, match="ERR_ABORTED|crash"):
        visitor.page.goto("chrome://crash")
    assert b"# mine" in work_of(LabPage(context.new_page(), url))


def test_work_survives_a_new_version_and_two_courses_keep_their_own(context, site, handout, tmp_path):
    for name in ("one", "two"):
        shutil.copytree(site, tmp_path / name)
    with served(tmp_path, "/") as url:
        one = LabPage(context.new_page(), f"{url}one/")
        write(one, "  # mine")
        one.page.wait_for_function("() => navigator.serviceWorker.controller")
        assert work_of(LabPage(context.new_page(), f"{url}two/")) == STARTER

        build_site(handout | {"steps/01_parse/lesson.md": b"# A new lesson"}, tmp_path / "one")
        one.page.goto(f"{url}one/index.html")
        expect(one.page.locator("#lesson h1")).to_have_text("A new lesson")
        assert b"# mine" in work_of(one)


def test_two_tabs_show_the_same_work(visitor, context, url):
    other = LabPage(context.new_page(), url)
    write(visitor, "  # first")
    expect(other.page.locator(".cm-content")).to_contain_text("# first")
    write(other, "  # second")
    expect(visitor.page.locator(".cm-content")).to_contain_text("# second")
    assert b"# first" in work_of(other)


def test_a_tab_that_missed_a_change_keeps_that_version_too(visitor, context, url):
    sleeper = context.new_page()
    sleeper.add_init_script("addEventListener('storage', event => event.stopImmediatePropagation())")
    other = LabPage(sleeper, url)
    write(visitor, "  # first")
    sleeper.wait_for_function("() => Object.values(localStorage).some(text => text.includes('# first'))")
    write(other, "  # second")
    expect(sleeper.locator(".toast")).to_contain_text("Another tab changed")
    other.click("Files")
    other.click("Restore")
    assert b"# first" in work_of(other)


@pytest.mark.parametrize(
    "breakage",
    [
        "Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }",
        "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException() } })",
    ],
    ids=["full", "turned off"],
)
def test_a_browser_that_cannot_save_says_so(context, url, breakage):
    context.add_init_script(breakage)
    lab = LabPage(context.new_page(), url)
    write(lab, "  # mine")
    expect(lab.page.get_by_role("alert")).to_contain_text("cannot save your work")
    assert b"# mine" in work_of(lab)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("agent (1).py", KEY),
        ("agent.py.txt", b"\xef\xbb\xbf" + KEY.replace(b"\n", b"\r\n")),
    ],
    ids=["renamed", "from Notepad"],
)
def test_a_file_loads_as_people_save_it(regular, name, content):
    regular.load(AGENT, STARTER)
    assert regular.choose(name, content).endswith(f"was loaded as {AGENT}.")
    assert work_of(regular) == KEY
    regular.click("Undo")
    assert work_of(regular) == STARTER


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("agent.zip", b"PK", "unzip it first"),
        ("agent.py", b"", "it is empty"),
        ("agent.py", b"#" * 300_000, "over the limit"),
        ("agent.py", KEY.decode().encode("utf-16"), "UTF-8"),
    ],
    ids=["zip", "empty", "huge", "UTF-16"],
)
def test_a_file_that_cannot_be_loaded_changes_nothing(regular, name, content, why):
    regular.load(AGENT, KEY)
    assert why in regular.choose(name, content)
    regular.click("Close")
    assert work_of(regular) == KEY
