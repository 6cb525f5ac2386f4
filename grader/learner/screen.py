"""A full screen for `watch`: a header, a page that scrolls, and a line of keys."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.text import Text

from grader.errors import GraderError, InputError
from grader.terminal import console, say

MARGIN_ROWS = 2  # the header and the keys


@dataclass
class Page:
    lines: list[Text] = field(default_factory=list)
    top: int = 0

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """What is printed meanwhile is added to the page. So is an error, which must not end `watch`."""
        with console.capture() as captured:
            try:
                yield
            except (GraderError, InputError, OSError) as error:
                say((str(error), "red"))
        self.lines += map(Text.from_ansi, captured.get().splitlines())

    def scroll(self, key: str) -> None:
        page = max(height() - 1, 1)
        moves = {"down": 1, "j": 1, "up": -1, "k": -1}
        moves |= {"space": page, "page down": page, "b": -page, "page up": -page}
        self.top = max(min(self.top + moves.get(key, 0), len(self.rows()) - height()), 0)

    def rows(self) -> list[Text]:
        """A line that is wider than the screen takes several rows."""
        return [row for line in self.lines for row in line.wrap(console, console.width)]


def height() -> int:
    return max(console.height - MARGIN_ROWS, 1)


def draw(header: Text, page: Page, keys: str) -> None:
    if not console.is_terminal:
        for line in (header, *page.lines, Text(keys)):
            console.print(line, soft_wrap=True)
        return
    rows = page.rows()
    shown = rows[page.top : page.top + height()]
    footer = Text(keys, "dim")
    if page.top + len(shown) < len(rows):
        footer = Text.assemble((" space: more ", "reverse"), " ", footer)
    elif page.top:
        footer = Text.assemble((" b: back up ", "reverse"), " ", footer)
    lines = [header, *shown, *[Text()] * (height() - len(shown)), footer]
    with console:  # one write, so that the screen does not flicker
        console.clear()
        console.print(Text("\n").join(lines), no_wrap=True, overflow="crop", end="")
