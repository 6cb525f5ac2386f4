"""The pages of a small made-up Canvas class, in a real browser."""

import ast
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
    KEY,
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
    "5009": STARTER,  # who also hands in final.py
    "5010": None,
    "5011": None,
}
TIMES = {"5000": 1, "5001": 3, "5002": 11, "5003": 1, "5004": 1, "5005": 1, "5006": 1}  # the day in March
COMMENT = f"Well tried.\n{MARKUP}"
REVIEW = f'student,style,comment,partner\n5001,7,"{COMMENT}",\n5006,,,5007\n'
VISIBLE_TEXTS = """
const visible = [...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility());
return visible.map(each => each.innerText);
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    write_canvas_class(folder, list(CLASS.values()))
    with zipfile.ZipFile(folder / "submissions.zip", "a") as archive:
        archive.writestr("notrealada_5009_99999_final.py", KEY)
    gradebook = (
        (folder / "gradebook.csv").read_text("utf-8").replace("Notreal, Ada", "Notreal, Ada Søn O’Łuđ")
    )
    write_files(folder, {"gradebook.csv": re.sub("(Example|Sample), Bo", "Twin, Bo", gradebook)})
    times = "".join(f"{student},2026-03-{day:02}T11:00:00Z\n" for student, day in TIMES.items())
    write_files(folder, {"course.toml": COURSE_FILE, "times.csv": f"student,time\n{times}"})
    write_files(folder, {"ta.csv": REVIEW})
    options = "--course course.toml --gradebook gradebook.csv --times times.csv --review ta.csv --jobs 1"
    agentlab("grade", "submissions.zip", *options.split(), cwd=folder)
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
        found = browser.execute_script(VISIBLE_TEXTS, selector)
        return [re.sub("\n+", "\n", text).strip() for text in found]

    def open_page(page="index.html", width=1280, height=800):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.get("about:blank")  # or the same address is a reload, which keeps the view
        browser.get((out / page).as_uri())
        return texts

    return open_page


def test_what_needs_a_person_is_on_the_first_screen_and_counts_people(browser, visit):
    texts = visit()
    assert browser.find_element(By.ID, "look").location["y"] < 300
    assert texts("#look h2 small") == [f"{len(set(texts('#look .names a')))} students"]
    problems = {case.split("\n")[1]: case.split("\n")[0] for case in texts("#look .case")}
    assert problems["Müller-Made, Ada"].startswith(
        "The file cannot be imported: 100 points lost in 3 steps. SyntaxError"
    )
    assert problems["Fictional, Ada"].startswith("One exception fails most checks: 40 points lost in step 7.")
    assert len(texts("#look .action")) == len(texts("#look .entry")) and "`" not in texts("#look")[0]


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
    assert (texts(ids), texts("#shown")) == (["5004"], ["1 of 12"])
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
    assert sorted(texts(".rule li a:first-child")) == ["Madeup, Ada", "Sample, Ada"]
    browser.find_element(By.CSS_SELECTOR, ".rule li a:last-child").click()
    assert len(texts(".listing .marked:target")) == 1


def test_two_possible_files_can_be_read_and_the_page_says_what_settles_it(browser, visit):
    texts = visit()
    assert texts("#again code")[0].endswith("grade submissions.zip --out grades")
    browser.find_element(By.LINK_TEXT, "final.py").click()
    assert texts(":target h2")[0].startswith("final.py") and len(texts(".listing")) == 2


def test_search_finds_any_letter_and_namesakes_show_their_ids(browser, visit):
    texts = visit()
    for words, names in [
        ("son o'lud", ["Notreal, Ada Søn O’Łuđ"]),
        ("twin", ["Twin, Bo (5010)", "Twin, Bo (5011)"]),
    ]:
        (field := browser.find_element(By.NAME, "words")).clear()
        field.send_keys(words)
        assert texts("#students td:first-child") == names


def test_a_row_leads_to_its_match_and_back_returns_to_the_same_view(browser, visit):
    texts = visit()
    browser.execute_script("addEventListener('unload', () => {})")  # or the browser may keep the page alive
    for _ in range(2):
        browser.find_element(By.XPATH, "//button[.='Days late']").click()
    browser.find_element(By.NAME, "words").send_keys("ada")
    Select(browser.find_element(By.NAME, "tag")).select_by_visible_text("Late")
    browser.find_element(By.CSS_SELECTOR, "#students .matches").find_element(
        By.LINK_TEXT, "Sample, Ada"
    ).click()
    assert "Similar work" in texts("h1")[0]
    browser.back()
    assert texts("#students td:nth-child(2)") == ["5002", "5001"]
    assert browser.find_element(By.NAME, "words").get_attribute("value") == "ada"


def test_on_a_phone_the_score_is_in_view_and_the_focus_is_never_under_the_heading(browser, visit):
    visit(width=320, height=300)
    assert browser.execute_script("""
        const table = document.getElementById("students");
        const score = table.rows[1].querySelector(".total").getBoundingClientRect();
        return score.right <= innerWidth && [...table.tBodies[0].rows].reverse().every(row => {
            const link = row.querySelector("a");
            link.focus();
            return link.getClientRects()[0].top >= table.rows[0].cells[0].getBoundingClientRect().bottom - 1;
        });
    """)


def test_a_promise_leads_to_who_broke_it_and_to_their_story(browser, visit):
    texts = visit()
    assert texts(".promise summary b") == ["money", "privacy", "cost", "service"]
    cost = browser.find_elements(By.CLASS_NAME, "promise")[2]
    cost.find_element(By.TAG_NAME, "summary").click()
    assert [each.text for each in cost.find_elements(By.TAG_NAME, "a")] == ["Sample, Ada", "Madeup, Ada"]
    cost.find_element(By.TAG_NAME, "a").click()
    assert "✗ cost: broken" in texts(":target")[0] and texts(".breach .command") == ["make trial cost"]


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
    assert steps[::2] == [40, 40] and subtotal == sum(steps)
    assert changes == [-15, 7, round((subtotal - 8) / -10, 2)]
    assert total == float(grades_in(out)["5001"]["score"]) == round(subtotal + sum(changes), 2)
    assert texts("h1") == ["Sample, Ada"] and "Section A" in texts("header")[0]
    said = texts("#score")[0]
    assert "Step 4 breaks the cost promise" in said and "costs 5% of the points earned" in said
    assert "due on 01 March 2026 at 12:00 UTC, and came on 03 March 2026 at 11:00" in said
    assert texts("#comment p") == [COMMENT]


def test_a_score_is_not_final_until_the_manual_points_are_in(visit):
    texts = visit("feedback/5007.html")
    assert texts("#score h2") == ["100 / 110 so far"] and "style: not entered yet" in texts(".sum")[0]
    assert "Invented, Ada" in texts("#score")[0]


def test_steps_not_begun_have_no_failures_and_a_syntax_error_is_shown_once(visit):
    texts = visit("feedback/5003.html")
    assert "make lesson 4" in texts("#score")[0]
    assert texts(".failure:not(.breach)") == [] and texts(".sum small") == [
        "All checks pass",
        "Not begun",
        "Not begun",
    ]
    texts = visit("feedback/5004.html")
    assert len(texts(".failure")) == texts("main")[0].count("SyntaxError") == 1
    assert texts(".sum small")[1:] == ["Same cause as step 1"] * 2 and texts(".callout") == []


def test_a_missing_page_says_what_to_hand_in(visit):
    assert "Hand in lab/agent.py" in visit("feedback/5008.html")("#score")[0]


def test_the_see_it_command_works_with_nothing_on_the_path(visit, lab):
    need(shutil.which("make"), "make")
    [command, *_] = visit("feedback/5001.html")("#step-4 .command")
    write_files(lab, {AGENT: NO_STEP_LIMIT})
    assert "max_steps" in run(shlex.split(command), lab, status=2, env={"PATH": os.defpath})


def test_the_text_for_canvas_is_only_comments_and_has_what_the_page_has(out):
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        [text] = (archive.read(name).decode() for name in archive.namelist() if "_5001_" in name)
    assert ast.parse(text).body == [] and all(line.startswith("#") for line in text.splitlines())
    assert all(part in text for part in ("Sample, Ada", "cost BROKEN", "Well tried.", "make check-step 4"))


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
    button = table.find_element(By.TAG_NAME, "button").value_of_css_property("display")
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert button == "contents"  # Chromium leaves a button out of the heading that it repeats on each page
    assert right <= 700 and adjust == "exact"


def test_the_class_page_works_in_firefox(out):
    need(shutil.which("geckodriver"), "Firefox and geckodriver")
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
