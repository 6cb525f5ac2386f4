"""Drives the site in Chromium, as a learner would. The site's tests and its benchmark share this."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from playwright.sync_api import Browser, Page, sync_playwright

from grader.site.serve import SiteServer

PATIENCE_MS = 120_000  # it only keeps a broken page from hanging a test


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def served(folder: Path, path: str = "/lab/") -> Iterator[str]:
    with SiteServer(folder, 0, path) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()


class LabPage:
    def __init__(self, page: Page, url: str) -> None:
        self.page = page
        page.set_default_timeout(PATIENCE_MS)
        page.set_viewport_size({"width": 1366, "height": 768})
        page.goto(url)
        page.wait_for_selector(".cm-line")

    def go_to(self, place: str) -> None:
        """Such as "step-3" or "trial"."""
        self.page.evaluate("place => { location.hash = place }", place)
        self.page.wait_for_selector(f"nav a[href='#{place}'][aria-current]")

    def choose(self, name: str, content: bytes) -> str:
        """Loads a file from the computer, and returns what the page says."""
        self.page.set_input_files("#upload", {"name": name, "mimeType": "text/plain", "buffer": content})
        return self.page.inner_text(".toast p")

    def load(self, file: str, content: bytes) -> None:
        self.choose(PurePosixPath(file).name, content)
        self.click("Close")

    def click(self, label: str) -> None:
        self.page.get_by_role("button", name=label, exact=True).first.click()

    def focus_editor(self) -> None:
        self.page.get_by_role("button", name="Skip to the editor").press("Enter")

    def run(self, label: str) -> str:
        self.click(label)
        return self.result()

    def check(self) -> str:
        self.page.keyboard.press("Control+Enter")
        return self.result()

    def result(self) -> str:
        self.page.wait_for_selector("#result[data-busy=false]")
        return " ".join(self.page.inner_text("#output").split())
