"""Step 32 in another style: text with escaped bytes, hashes, and its own way to replace a file."""

import hashlib
import os
import re
import tempfile
from pathlib import Path

from autonomy import files


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


def content(file):
    require(os.path.isfile(file) and os.path.getsize(file) <= files.MAX_FILE_BYTES, "missing, or too big")
    with open(file, encoding="utf-8", errors="surrogateescape", newline="") as stream:
        text = stream.read()
    require("\0" not in text, "binary")
    return text


def raw(text):
    return text.encode("utf-8", "surrogateescape")


def lines(text):
    return re.split(r"\r?\n", raw(text).decode("utf-8", "backslashreplace"))


class Workspace:
    def __init__(self, root, max_chars=4000):
        self.root, self.max_chars, self.hashes = Path(os.path.realpath(root)), max_chars, {}

    def locate(self, path):
        file = self.root.joinpath(path).resolve()
        require(not files.is_protected(file.relative_to(self.root)), "protected")
        return file

    def cut(self, text):
        return text if len(text) <= self.max_chars else text[: self.max_chars - 12] + "...truncated"

    def read(self, path, first_line=1):
        text = content(file := self.locate(path))
        self.hashes[str(file)] = hashlib.sha256(raw(text)).digest()
        return self.cut("\n".join(lines(text)[first_line - 1 :]))

    def search(self, text):
        hits = []
        for file in files.files_under(self.root):
            try:
                numbered = enumerate(lines(content(file)), start=1)
            except ValueError:
                continue
            name = "/".join(file.relative_to(self.root).parts)
            hits += [f"{name}:{number}:{line}\n" for number, line in numbered if text in line]
        return self.cut("".join(hits))

    def edit(self, path, old, new):
        text = content(file := self.locate(path))
        new.encode()
        require(self.hashes.get(str(file)) == hashlib.sha256(raw(text)).digest(), "read it first")
        if not re.search(r"(?<!\r)\n", text):
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        places = [found.start() for found in re.finditer(f"(?={re.escape(old)})", text)]
        require(old and len(places) == 1, f"{len(places)} matches")
        self.store(file, raw(text[: places[0]] + new + text[places[0] + len(old) :]))

    def create(self, path, text):
        file, data = self.locate(path), text.encode()
        require(not os.path.lexists(file), "it exists")
        os.makedirs(file.parent, exist_ok=True)
        self.store(file, data)

    def store(self, file, data):
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as stream:
            stream.write(data)
        os.replace(stream.name, file)
        self.hashes[str(file)] = hashlib.sha256(data).digest()
