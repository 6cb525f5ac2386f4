"""The pages, in a real browser."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.helpers import KEY, agentlab, edited, in_step, need, stage, write_files

MARKUP = "<img src=x onerror=document.title='run'>"
FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking"
FLAGS += " disable-component-update disable-sync"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    members = {
        "in/ada.py": KEY,
        "in/bo.py": stage(2),
        "in/zoë #1.py": edited(KEY, "result.steps >= self", "result.steps > self"),
        f"in/{MARKUP}.py": in_step(7, f'print("</pre>{MARKUP}")\nraise ValueError("{MARKUP}")'),
        "in/cy/notes.txt": b"",
    }
    agentlab("grade", "in", "--seed", "made-up-secret", cwd=write_files(folder, members))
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


def texts(browser, selector):
    return [element.text for element in browser.find_elements(By.CSS_SELECTOR, selector)]


def test_the_class_page_sums_up_and_sorts_by_number(browser, out):
    browser.get((out / "index.html").as_uri())
    assert texts(browser, ".figures b")[:3] == ["5", "4", "93.5"]
    assert texts(browser, "tr:has(.meter) .number") == ["100%", "100%", "75%", "50%", "75%", "75%", "50%"]
    assert "cy, missing. There is no agent.py" in texts(browser, "#look")[0]
    assert texts(browser, "td b")[:2] == ["4.1", "4.2"]
    for expected in (["", "20", "90", "97", "100"], ["100", "97", "90", "20", ""]):
        browser.find_element(By.XPATH, "//button[.='Score']").click()
        assert texts(browser, "#students td:nth-child(4)") == expected


def test_a_students_page_explains_each_failure_beside_their_code(browser, out):
    browser.get((out / "index.html").as_uri())
    browser.find_element(By.LINK_TEXT, "zoë #1").click()
    assert texts(browser, ".figures b") == ["97 / 100"]
    first = texts(browser, ".failure")[0]
    assert all(part in first for part in ("4.1", "'max_steps'", "used >= limit", "check 4 --only steps"))
    assert any("def over_budget" in line for line in texts(browser, ".marked"))
    assert "made-up-secret" not in browser.page_source
    assert all("#" in link.get_dom_attribute("href")[:1] for link in browser.find_elements(By.TAG_NAME, "a"))


def test_on_every_page_text_stays_text_and_nothing_is_loaded(browser, out):
    shown = 0
    for page in out.rglob("*.html"):
        browser.get(page.as_uri())
        assert browser.find_elements(By.TAG_NAME, "img") == [] and browser.title != "run"
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []
        assert browser.get_log("browser") == []
        shown += MARKUP in texts(browser, "body")[0]
    assert shown == 2


def test_pages_follow_the_colour_scheme_and_fit_a_phone(browser, out):
    backgrounds = set()
    phone = {"width": 380, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    for scheme, page in (("light", "index.html"), ("dark", "feedback/bo.html")):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.get((out / page).as_uri())
        backgrounds.add(browser.find_element(By.TAG_NAME, "body").value_of_css_property("background-color"))
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 380
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert len(backgrounds) == 2
