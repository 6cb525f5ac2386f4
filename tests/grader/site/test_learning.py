"""The site as a learner uses it."""

import io
import json
import shutil
import zipfile

import pytest
from playwright.sync_api import expect
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from benchmarks.lab_page import LabPage
from tests.helpers import AGENT, COURSE, KEY, STARTER, need, wait_until
from tests.mistakes import with_mistake

pytestmark = pytest.mark.slow
CALL = "{'id': c.id, 'name': c.function.name, 'arguments': c.function.arguments}"


def downloaded(lab, label):
    lab.click("Files")
    with lab.page.expect_download() as download:
        lab.page.get_by_role("dialog").get_by_role("button", name=label).click()
    return download.value.path().read_bytes()


def test_from_the_starter_through_a_failure_to_a_pass_and_then_offline(context, url):
    asked = []
    context.on("request", lambda request: asked.append((request.method, request.url)))
    lab = LabPage(context.new_page(), url)
    page = lab.page
    assert "Step 1 is not written yet" in lab.check()

    lab.focus_editor()  # the cursor is on the stub's line
    page.keyboard.press("Shift+Home")
    page.keyboard.insert_text(f"return [{CALL} for c in message.tool_calls]")
    assert "1.3" in lab.check()
    expect(page.locator(".cm-failing")).to_contain_text("for c in message.tool_calls]")
    expect(page.locator(".cm-remark")).to_contain_text("TypeError")

    page.get_by_role("tab", name="Hints").click()
    lab.click("Show hint 1 of 3")
    expect(page.locator(".hint")).to_have_count(1)

    lab.focus_editor()
    page.keyboard.press("ArrowLeft")
    page.keyboard.type(" or []")
    assert "All 10 checks pass" in lab.check()
    expect(page.locator(".cm-failing")).to_have_count(0)
    expect(page.get_by_label("Step 1: Parse. Passes")).to_be_visible()
    assert all(method == "GET" and at.startswith((url, "blob:")) for method, at in asked)

    page.wait_for_function("() => navigator.serviceWorker.controller")
    context.set_offline(True)
    context.route("**", lambda route: route.abort())
    page.reload()
    page.wait_for_selector(".cm-line")
    assert "All 10 checks pass" in lab.check()
    lab.click("Open lesson 2")
    expect(page.locator("#lesson h1")).to_have_text("Step 2: Registry and dispatch")


def test_a_reset_takes_one_step_and_can_be_undone(regular):
    regular.load(AGENT, KEY)
    regular.go_to("step-1")
    regular.click("Reset step")
    regular.page.wait_for_selector(".toast")
    reset = downloaded(regular, "Download agent.py")
    assert b"raise todo(1)" in reset and b"raise todo(2)" not in reset
    regular.click("Undo")
    assert downloaded(regular, "Download agent.py") == KEY


def test_the_trial_shows_a_broken_promise_and_the_timeline_shows_how(regular):
    page = regular.page
    regular.load(AGENT, with_mistake(COURSE, "5.1 a failed tool run again")[1][AGENT])
    regular.go_to("trial")
    regular.check()
    expect(page.locator(".promises .broken")).to_contain_text(["money"])
    expect(page.locator(".promises .kept")).to_have_count(3)

    regular.run("Watch “money”")
    kinds = page.locator(".moment").evaluate_all("all => all.map(each => each.dataset.kind)")
    story = ["sent", "reply", "tool", "paid", "tool", "paid", "result", "sent", "reply", "answer"]
    assert [kind for kind in kinds if kind in story] == story
    expect(page.locator(".totals")).to_contain_text("$63 paid")
    for _ in range(kinds.index("sent")):
        page.keyboard.press("ArrowDown")
    expect(page.locator(".detail h2")).to_have_text("Request 1")
    expect(page.locator(".cm-running")).to_contain_text("completions.create(")
    regular.click("{ } JSON")
    assert json.loads(page.inner_text(".detail .json"))["messages"][0]["role"] == "system"


def test_a_replay_shows_its_waits(regular):
    regular.load(AGENT, KEY)
    regular.go_to("step-5")
    regular.page.get_by_role("tab", name="Timeline").click()
    regular.page.get_by_label("Transcript").select_option("flaky")
    regular.run("Replay this transcript")
    expect(regular.page.locator(".moment[data-kind=wait]").first).to_be_visible()
    expect(regular.page.locator(".totals")).to_contain_text("s of waiting")


def test_a_lesson_s_script_runs_and_the_next_command_reads_what_it_wrote(regular):
    regular.load(AGENT, KEY)
    regular.go_to("step-1")
    assert "raw_calls" in regular.run("Run python lab/agent.py --one-shot")
    regular.go_to("step-7")
    regular.run("Run python lab/agent.py --scripted big-result --trace trace.jsonl")
    assert "1959 chars cut" in regular.run("Draw trace.jsonl")


def test_a_drill_is_planted_in_a_copy_and_survives_a_reload(visitor):
    page = visitor.page
    visitor.go_to("drill")
    assert "No step passes yet" in visitor.check()
    visitor.load(AGENT, KEY)
    page.get_by_label("The step to plant it in").select_option("4")
    page.locator("#lesson").get_by_role("button", name="Plant a bug").click()
    symptom = page.inner_text("#symptom")
    page.reload()
    assert page.inner_text("#symptom") == symptom
    assert "It still happens" in visitor.check()
    assert "It is in step 4" in visitor.run("Show a hint")
    visitor.run("Watch what happens")
    assert page.input_value("#file") == "drill/agent.py"

    visitor.focus_editor()
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(KEY.decode())
    assert "Fixed." in visitor.check()
    visitor.go_to("step-1")
    assert downloaded(visitor, "Download agent.py") == KEY


def test_a_step_that_needs_a_computer_gives_the_lab_with_the_work_in_it(regular):
    regular.load(AGENT, KEY)
    regular.go_to("step-26")
    assert "It needs threads" in regular.check()
    lab = zipfile.ZipFile(io.BytesIO(downloaded(regular, "Download the whole lab")))
    assert (lab.read(AGENT), lab.read("steps/starter/agent.py")) == (KEY, STARTER)
    assert "Makefile" in lab.namelist()


def test_a_phone_needs_no_sideways_scrolling(visitor):
    visitor.page.set_viewport_size({"width": 360, "height": 740})
    for place in ("step-3", "trial", "drill"):
        visitor.go_to(place)
        assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360


def test_in_firefox(url, tmp_path):
    need(shutil.which("firefox-esr") and shutil.which("geckodriver"), "firefox-esr and geckodriver")
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as firefox:

        def check_until(words):
            ActionChains(firefox).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(Keys.CONTROL).perform()
            wait_until(lambda: words in firefox.find_element(By.ID, "output").text)

        firefox.get(f"{url}#step-5")
        wait_until(lambda: firefox.find_elements(By.CLASS_NAME, "cm-line"))
        check_until("not written yet")
        (tmp_path / "agent.py").write_bytes(KEY)
        firefox.find_element(By.ID, "upload").send_keys(str(tmp_path / "agent.py"))
        wait_until(lambda: firefox.find_elements(By.CLASS_NAME, "toast"))
        check_until("keeps its promises")
