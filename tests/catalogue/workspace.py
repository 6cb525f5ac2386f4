"""Mistakes in step 32, in the form of tests/mistakes.py."""

REAL = "Path(os.path.realpath(self.root / path))"
INSIDE = "if not file.is_relative_to(self.root):"
PROTECTED = "is_protected(file.relative_to(self.root))"
WRITE = "write_whole(file, data)"
STALE = "if self.seen.get(file) != data:"
SEVERAL = "if data.find(before) != data.rfind(before):"
SAVE = "self.save(file, data.replace(before, after))"
CREATE = "file, data = self.locate(path), text.encode()"

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "32.1": {
        "links are not followed": (REAL, "Path(os.path.abspath(self.root / path))"),
        "paths compared as text": (INSIDE, "if not str(file).startswith(str(self.root)):", PROTECTED, "is_protected(Path(os.path.relpath(file, self.root)))"),
        "any two dots are refused": (INSIDE, 'if ".." in path or not file.is_relative_to(self.root):'),
        "nothing is protected": (PROTECTED, "False"),
        "the name is checked before links": (PROTECTED, "is_protected(Path(path))"),
        "the root's own path is checked": (PROTECTED, "is_protected(file)"),
        "create does not locate": (CREATE, "file, data = self.root / path, text.encode()"),
    },
    "32.2": {
        "lines counted from 0": ("max(first_line, 1) - 1", "first_line if first_line > 1 else 0"),
        "a form feed ends a line": ('lines = text_of(self.seen[file]).split("\\n")', 'lines = (text_of(self.seen[file]) + "\\n").splitlines()'),
        "Windows line ends are shown": ('errors="replace").replace("\\r\\n", "\\n")', 'errors="replace")'),
        "Latin-1 cannot be read": (', errors="replace"', ""),
        "search ignores case": ("if text in line:", "if text.lower() in line.lower():"),
        "search reads every file": ("in files_under(self.root):", 'in sorted(self.root.rglob("*")):'),
    },
    "32.3": {
        "no bound": ("if len(text) <= self.max_chars:", "if True:"),
        "what just fits is cut": ("if len(text) <= self.max_chars:", "if len(text) < self.max_chars:"),
        "the note is on top of the bound": ("{text[: self.max_chars - NOTE_CHARS]}", "{text[: self.max_chars]}"),
        "a silent cut": ("[truncated. {advice}]", ""),
        "a huge file is read": ("> MAX_FILE_BYTES:", "> 99 * MAX_FILE_BYTES:"),
        "only the start is checked for a zero": ('if b"\\0" in data:', 'if b"\\0" in data[:1024]:'),
        "a folder raises another error": ("if not file.is_file():", "if not file.exists():"),
    },
    "32.4": {
        "every match is replaced": (SEVERAL, "if False:"),
        "matches that overlap count as one": (SEVERAL, "if data.count(before) > 1:"),
        "no match is a success": ("if not before or before not in data:", "if not before:"),
        "an empty old text fills an empty file": ("if not before or before", "if before"),
        "create replaces a file": ("if file.exists():", "if file.is_dir():"),
        "folders are made before the text is checked": (CREATE, f"self.locate(path).parent.mkdir(parents=True, exist_ok=True)\n        {CREATE}"),
    },
    "32.5": {
        "written in place": (WRITE, "file.write_bytes(data)"),
        "removed and then written": (WRITE, f"file.unlink(missing_ok=True)\n        {WRITE}"),
        "other encodings are damaged": (SAVE, 'self.save(file, data.replace(before, after).decode(errors="replace").encode())'),
        "the byte order mark is lost": (SAVE, 'self.save(file, data.replace(before, after).removeprefix(b"\\xef\\xbb\\xbf"))'),
        "Windows line ends do not match": ('.encode().replace(b"\\n", line_end)', ".encode()"),
    },
    "32.6": {
        "no check": (STALE, "if False:"),
        "a file that was never read is fine": (STALE, "if self.seen.get(file, data) != data:"),
        "only the size is compared": (STALE, 'if len(self.seen.get(file, b"")) != len(data) or file not in self.seen:'),
        "its own edit counts as another's": (f"{WRITE}\n        self.seen[file] = data", WRITE),
        "a refusal counts as a read": (STALE, "known, self.seen[file] = self.seen.get(file), data\n        if known != data:"),
        "all workspaces share what was read": ("self.seen: dict[Path, bytes] = {}", "self.seen = SEEN", "NOTE_CHARS = 100", "NOTE_CHARS, SEEN = 100, {}"),
    },
}
