"""The pages of a small made-up Canvas class, in a real browser."""

import ast
import csv
import os
import re
import shlex
import shutil
import zipfile

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from benchmarks.made_up_class import write_canvas_class
from tests.helpers import (
    AGENT,
    STARTER,
    agentlab,
    edited,
    grades_in,
    in_step,
    need,
    run,
    solution,
    stage,
    write_files,
)

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title='run'>"
SECRET = "made-up-secret"
FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking"
FLAGS += " disable-component-update disable-sync"
COURSE_FILE = f"""
format_version = 2
title = "{MARKUP}"
seed = "{SECRET}"
steps = {{1 = 40, 4 = 20, 7 = 40}}
manual = {{style = 10}}
deadline = {{due = 2026-03-01T12:00:00Z, percent_per_day = 5}}
"""
NO_STEP_LIMIT = edited(stage(7), "result.steps >= self.max_steps", "False")
CLASS = {
    "5000": stage(7),  # Example, Ada
    "5001": NO_STEP_LIMIT,  # Sample, Ada
    "5002": NO_STEP_LIMIT,  # Madeup, Ada
    "5003": stage(1),  # Placeholder, Ada
    "5004": STARTER + b"(",  # Müller-Made, Ada
    "5005": in_step(7, f'print("</pre>{MARKUP}")\nraise ValueError("{MARKUP}")'),  # Fictional, Ada
    "5006": solution("beginner")[AGENT],  # Invented, Ada
    "5007": None,  # Pretend, Ada, who is 5006's partner
    "5008": None,  # Specimen, Ada
}
TIMES = {"5000": 1, "5001": 3, "5002": 11, "5003": 1, "5004": 1, "5005": 1, "5006": 1}  # the day in March
REVIEW = {"5001": {"style": "7", "comment": f"Well tried.\n{MARKUP}"}, "5006": {"partner": "5007"}}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """The class is graded, then reviewed, and graded again."""
    folder = tmp_path_factory.mktemp("class")
    write_canvas_class(folder, list(CLASS.values()))
    times = "".join(f"{student},2026-03-{day:02}T11:00:00Z\n" for student, day in TIMES.items())
    write_files(folder, {"course.toml": COURSE_FILE, "times.csv": f"student,time\n{times}"})
    command = (
        "grade submissions.zip --course course.toml --gradebook gradebook.csv --times times.csv --jobs 1"
    )
    agentlab(*command.split(), cwd=folder)

    with open(folder / "grades/review.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    for row in rows:
        for name, value in REVIEW.get(row[0], {}).items():
            row[[heading.split()[0] for heading in header].index(name)] = value
    with open(folder / "grades/review.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    agentlab(*command.split(), cwd=folder)
    return folder / "grades"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need(shutil.which("chromium") and shutil.which("chromedriver"), "chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in [*FLAGS.split(), *as_root, f"user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser


@pytest.fixture
def visit(browser, out):
    """Opens a page, and returns a function that gives the visible texts of a selector."""

    def texts(selector):
        return [each.text for each in browser.find_elements(By.CSS_SELECTOR, selector) if each.is_displayed()]

    def open_page(page="index.html", width=1280, height=800):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.get((out / page).as_uri())
        return texts

    return open_page


def test_what_needs_a_person_is_on_the_first_screen_and_counts_people(browser, visit):
    texts = visit()
    assert browser.find_element(By.ID, "look").location["y"] < 300
    assert texts("#look h2 small") == [f"{len(set(texts('#look .names a')))} students"]
    problems = {case.split("\n")[1]: case.split("\n")[0] for case in texts("#look .case")}
    assert problems["Müller-Made, Ada"] == "The file cannot be imported: 100 points lost in 3 steps."
    assert problems["Fictional, Ada"] == "One exception fails most checks: 40 points lost in step 7."
    assert len(texts("#look .action")) == len(texts("#look .entry")) and "Your" not in texts("#look")[0]


def test_the_table_has_the_gradebooks_people_and_sorts_searches_and_filters(browser, visit):
    texts = visit()
    ids = "#students td:nth-child(2)"
    assert sorted(texts(ids)) == list(CLASS) and texts("#students tr:has([href*='5008']) td")[:4] == [
        *("Specimen, Ada", "5008", "Section B", "missing")
    ]
    for _ in range(2):
        browser.find_element(By.XPATH, "//button[.='Days late']").click()
    assert texts(ids)[:2] == ["5002", "5001"]  # 10 days, then 2

    browser.find_element(By.NAME, "words").send_keys("ada muller")
    assert (texts(ids), texts("#shown")) == (["5004"], ["1 of 9"])
    visit()
    Select(browser.find_element(By.NAME, "tag")).select_by_visible_text("Late")
    assert sorted(texts(ids)) == ["5001", "5002"]
    Select(browser.find_element(By.NAME, "section")).select_by_visible_text("Section A")
    assert texts(ids) == ["5001"]


def test_the_tables_heading_stays_in_view(browser, visit):
    visit(height=260)
    scrolled, heading_top = browser.execute_script(
        "const table = document.getElementById('students'); table.rows[9].scrollIntoView(false);"
        "return [table.parentNode.scrollTop, table.rows[0].cells[1].getBoundingClientRect().top]"
    )
    assert scrolled > 50 and heading_top >= 0


def test_a_rule_leads_to_who_broke_it_and_to_their_line(browser, visit):
    texts = visit()
    [rule, *_] = browser.find_elements(By.CSS_SELECTOR, "#teach .rule summary")
    assert rule.text.startswith("4.") and rule.text.endswith("2 students")
    rule.click()
    assert sorted(texts("#teach li a:first-child")) == ["Madeup, Ada", "Sample, Ada"]
    browser.find_element(By.CSS_SELECTOR, "#teach li a:last-child").click()
    assert len(texts(".listing .marked:target")) == 1


def test_a_regrade_is_on_both_pages(visit, out):
    score = grades_in(out)["5001"]["score"]
    assert any(f"→ {score} (style" in change for change in visit()("#changes p"))
    assert "An earlier grading gave 76.5." in visit("feedback/5001.html")("#score")[0]


def test_a_match_opens_side_by_side_and_partners_are_no_match(browser, visit):
    texts = visit()
    assert sorted(texts("#like-each-other .names span")) == ["Madeup, Ada", "Sample, Ada"]
    browser.find_element(By.CSS_SELECTOR, "#like-the-key").find_element(By.LINK_TEXT, "Example, Ada").click()
    assert texts("figcaption")[:2] == ["The answer key", "Example, Ada"]
    left, right, *_ = browser.find_elements(By.TAG_NAME, "figure")
    assert left.location["y"] == right.location["y"] and left.location["x"] < right.location["x"]
    assert sum("message.tool_calls or []" in line for line in texts(".marked")) == 2
    assert not any("def " in line for line in texts(".marked"))


def test_a_students_sum_adds_up_and_names_the_harm(visit, out):
    texts = visit("feedback/5001.html")
    steps, (subtotal, *changes, total) = (
        [float(cell.split()[0]) for cell in part]
        for part in (texts(".sum .number")[:3], texts(".sum .number")[3:])
    )
    assert (steps, subtotal, changes) == ([40, 10, 40], 90, [-5, 7, -9.2])
    assert total == float(grades_in(out)["5001"]["score"]) == 82.8
    assert texts("h1") == ["Sample, Ada"] and "Section A" in texts("header")[0]
    assert re.search(r"This agent would .* So the total is capped at 85 of 100", texts(".sum")[0])
    assert re.fullmatch(r"This agent would .* So step 4 is capped at 10 of 20 .*", texts(".callout")[0])
    assert texts("#comment p") == [REVIEW["5001"]["comment"]]


def test_a_score_is_not_final_until_the_manual_points_are_in(visit):
    texts = visit("feedback/5007.html")
    assert texts("#score h2") == ["100 / 110 so far"] and "style: not entered yet" in texts(".sum")[0]
    assert "Invented, Ada" in texts("#score")[0]


def test_steps_not_begun_have_no_failures_and_a_syntax_error_is_shown_once(visit):
    texts = visit("feedback/5003.html")
    assert texts(".failure") == [] and texts(".sum small") == ["All checks pass", "Not begun", "Not begun"]
    texts = visit("feedback/5004.html")
    assert len(texts(".failure")) == texts("main")[0].count("SyntaxError") == 1
    assert texts(".sum small")[1:] == ["Same cause as step 1"] * 2 and texts(".callout") == []


def test_a_missing_page_says_what_to_hand_in(visit):
    assert "Hand in lab/agent.py" in visit("feedback/5008.html")("#score")[0]


def test_the_see_it_command_works_with_nothing_on_the_path(visit, lab):
    need(shutil.which("make"), "make")
    [command, *_] = visit("feedback/5001.html")(".command")
    write_files(lab, {AGENT: NO_STEP_LIMIT})
    assert "max_steps" in run(shlex.split(command), lab, status=2, env={"PATH": os.defpath})


def test_the_text_for_canvas_is_only_comments_and_has_what_the_page_has(out):
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        [text] = (archive.read(name).decode() for name in archive.namelist() if "_5001_" in name)
    assert ast.parse(text).body == [] and all(line.startswith("#") for line in text.splitlines())
    assert all(part in text for part in ("Sample, Ada", "82.8 / 110", "Well tried.", "make check-step 4"))


def test_students_pages_have_no_secret_no_key_and_no_way_to_other_pages(out):
    for page in (out / "feedback").iterdir():
        html = page.read_text("utf-8")
        assert SECRET not in html and set(re.findall(r'<a href="(.)', html)) <= {"#"}
    assert "the budget of tool calls is spent" not in (out / "feedback/5003.html").read_text("utf-8")


def test_on_every_page_text_stays_text_nothing_is_loaded_and_a_phone_does_not_scroll_sideways(
    browser, visit, out
):
    pages = [*out.glob("*.html"), *out.glob("feedback/*"), *out.glob("similarity/*")]
    assert len(pages) > len(CLASS) + 2
    for page in pages:
        visit(page, width=320)
        assert browser.find_elements(By.TAG_NAME, "img") == [] and MARKUP in browser.title
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []
        assert browser.get_log("browser") == []
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 320, page


def test_code_is_not_wrapped_on_a_phone(browser, visit):
    visit("feedback/5001.html", width=320)
    heights = "return [...document.querySelectorAll('.listing span')].map(line => line.offsetHeight)"
    assert max(browser.execute_script(heights)) < 25


def test_pages_follow_the_colour_scheme(browser, visit):
    backgrounds = set()
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        visit()
        backgrounds.add(browser.find_element(By.TAG_NAME, "body").value_of_css_property("background-color"))
    assert len(backgrounds) == 2


def test_on_paper_the_table_fits_and_the_bars_keep_their_colour(browser, visit):
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    visit(width=700)  # A4 less its margins
    table = browser.find_element(By.ID, "students")
    right, adjust = table.rect["x"] + table.rect["width"], table.value_of_css_property("print-color-adjust")
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert right <= 700 and adjust == "exact"


@pytest.mark.skipif(not shutil.which("geckodriver"), reason="needs Firefox and geckodriver")
def test_the_class_page_works_in_firefox(out):
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.enable_bidi = True
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as firefox:
        firefox.get((out / "index.html").as_uri())
        for _ in range(2):
            firefox.find_element(By.XPATH, "//button[.='Days late']").click()
        Select(firefox.find_element(By.NAME, "tag")).select_by_visible_text("Late")
        cells = firefox.find_elements(By.CSS_SELECTOR, "#students td:nth-child(2)")
        assert [cell.text for cell in cells if cell.is_displayed()] == ["5002", "5001"]
        firefox.browsing_context.set_viewport(firefox.current_window_handle, {"width": 320, "height": 700})
        assert firefox.execute_script("return [innerWidth, document.documentElement.scrollWidth <= 320]") == [
            320,
            True,
        ]
