"""Your file, for step 32: tools that read, search and edit the files under one folder.

The model chooses every argument. To *refuse* is to raise ValueError, with a message that tells the model
why, and to leave every file and folder as it was. A `path` is absolute, or is taken from the root. A line
ends with a line feed, perhaps after a carriage return, and with nothing else. The helpers are in
autonomy/files.py. You may add your own, and import from the standard library.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from autonomy.files import MAX_FILE_BYTES, files_under, is_protected, write_whole


class Workspace:
    def __init__(self, root: Path, max_chars: int = 4000) -> None:
        self.root, self.max_chars = root.resolve(), max_chars  # max_chars is at least 400
        self.seen: dict[Path, bytes] = {}  # for rule 32.6

    def locate(self, path: str) -> Path:
        """Step 32, workspace: which file does the model mean, and may it have it?

        32.1 Return the absolute path with every ".." and link resolved, whether or not the file exists.
            Refuse it if that is outside `self.root`, or if its part below the root `is_protected`. `read`,
            `edit` and `create` refuse the same paths. When they are given a link, they act on its target.
        """
        # TODO step 32
        return self.root / path

    def read(self, path: str, first_line: int = 1) -> str:
        r"""Step 32, reading: show the model a file, and not more than it can use.

        32.2 `read` returns the file's text from line `first_line` on (the first is 1), with "\n" for each
            line end. `search` returns "path:number:line" for each line that contains `text` exactly, one
            on each line, for the files of `files_under(self.root)` in that order. The path is from the
            root, with "/". Bytes that are not UTF-8 must not make either fail. Not graded: how those bytes
            and a byte order mark are shown, a `first_line` that the file lacks, the words for "no match".
        32.3 A result of at most `self.max_chars` characters is returned whole. Of a longer one, return at
            least its first `max_chars - 200` characters, then a note with the word "truncated": at most
            `max_chars` in all. `read` and `edit` refuse what is not an existing file, a file of more than
            MAX_FILE_BYTES, and a binary file, which is one that has a zero byte. `search` skips those.
        """
        # TODO step 32
        return self.locate(path).read_text("utf-8")

    def search(self, text: str) -> str:
        """Find the lines that contain a text. Its rules are with `read`."""
        # TODO step 32
        return "No line has that text."

    def edit(self, path: str, old: str, new: str) -> None:
        r"""Step 32, editing: change exactly what the model means, or nothing.

        32.4 `edit` replaces `old` with `new` if `old` is at exactly one place in the file. It refuses an
            empty `old`, no match and several matches, also ones that overlap. `create` writes `text` to a
            new file as UTF-8, line ends unchanged, and makes its folders. It refuses a path that exists.
            Both refuse text that UTF-8 cannot encode.
        32.5 An edit changes no byte outside the match, whatever the file's encoding. In a file whose line
            ends are all "\r\n", each "\n" in `old` and `new` stands for "\r\n". A file is never half
            written: do not open the file itself for writing, and do not remove it. `write_whole` does it
            right. Not graded: an `old` or `new` that has a "\r", or a "\n" when the file has both kinds
            of line end or none, or anything but ASCII when the file is not UTF-8.
        32.6 `edit` refuses a file unless its bytes are the ones that it had when this Workspace last read,
            edited or created it, by any path. A `read` of a part counts, and a `search` does not.
        """
        # TODO step 32
        file = self.locate(path)
        file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")

    def create(self, path: str, text: str) -> None:
        """Write a new file. Its rules are with `edit`."""
        # TODO step 32
        self.locate(path).write_text(text, "utf-8")
