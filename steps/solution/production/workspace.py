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
        file = Path(os.path.realpath(self.root / path))
        # Paths are compared by their parts. As text, /work/shop-old starts with /work/shop.
        if not file.is_relative_to(self.root):
            raise ValueError(f"{path} is outside the workspace.")
        if is_protected(file.relative_to(self.root)):
            raise ValueError(f"{path} is protected.")
        return file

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
        file = self.locate(path)
        self.seen[file] = load(file)
        lines = text_of(self.seen[file]).split("\n")
        shown = "\n".join(lines[max(first_line, 1) - 1 :])
        next_line = first_line + shown.count("\n", 0, self.max_chars - NOTE_CHARS)
        return self.bounded(shown, f"Read on with first_line={max(next_line, first_line + 1)}.")

    def search(self, text: str) -> str:
        """Find the lines that contain a text. Its rules are with `read`."""
        found = ""
        for match in self.matches(text):
            found += f"\n{match}" if found else match
            if len(found) > self.max_chars:
                break  # the rest would be cut off, so do not look for it
        return self.bounded(found, "Search for a longer text.") or "No line has that text."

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
        file = self.locate(path)
        data = load(file)
        if self.seen.get(file) != data:
            raise ValueError(f"You have not read {path} as it is now. Read it, and then edit it.")
        if not (old + new).isascii() and data.decode(errors="ignore").encode() != data:
            raise ValueError(f"{path} is not UTF-8, so only ASCII text can be changed in it.")

        line_end = b"\r\n" if data.count(b"\r\n") > data.count(b"\n") / 2 else b"\n"
        before, after = (text.replace("\r\n", "\n").encode().replace(b"\n", line_end) for text in (old, new))
        if not before or before not in data:
            raise ValueError(f"The old text is not in {path}. Copy it exactly, with its spaces.")
        if data.find(before) != data.rfind(before):
            raise ValueError(f"The old text is at several places in {path}. Add the lines around it.")
        self.save(file, data.replace(before, after))

    def create(self, path: str, text: str) -> None:
        """Write a new file. Its rules are with `edit`."""
        file, data = self.locate(path), text.encode()
        if file.exists():
            raise ValueError(f"{path} exists already. Read it, and then edit it.")
        if any(folder.is_file() for folder in file.parents):
            raise ValueError(f"A part of {path} is a file, and not a folder.")
        file.parent.mkdir(parents=True, exist_ok=True)
        self.save(file, data)

    def save(self, file: Path, data: bytes) -> None:
        write_whole(file, data)
        self.seen[file] = data

    def matches(self, text: str) -> Iterator[str]:
        for file in files_under(self.root):
            with contextlib.suppress(ValueError, OSError):
                for number, line in enumerate(text_of(load(file)).split("\n"), 1):
                    if text in line:
                        yield f"{file.relative_to(self.root).as_posix()}:{number}:{line}"

    def bounded(self, text: str, advice: str) -> str:
        if len(text) <= self.max_chars:
            return text
        return f"{text[: self.max_chars - NOTE_CHARS]}\n[truncated. {advice}]"


NOTE_CHARS = 100


def load(file: Path) -> bytes:
    if not file.is_file():
        raise ValueError(f"There is no file {file.name} at that path.")
    if file.stat().st_size > MAX_FILE_BYTES:  # asked first, so that a huge file is never read
        raise ValueError(f"{file.name} has more than {MAX_FILE_BYTES:,} bytes.")
    data = file.read_bytes()
    if b"\0" in data:
        raise ValueError(f"{file.name} is a binary file.")
    return data


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
