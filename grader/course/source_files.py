"""Reads a file that should be Python source, and recognises one that was saved as something else."""

import re
from functools import lru_cache

from grader.course.definitions import PARSED_BYTES, parse

SAVE_AS_TEXT = "Save it from a code editor, as plain text in UTF-8."
COPY_THE_CODE = "Copy the code into a code editor, and save it as plain text in UTF-8."
# How each kind of file begins, what it is called, and what to do about it.
KINDS = [
    (rb"\xff\xfe\0\0|\0\0\xfe\xff", "UTF-32 text", SAVE_AS_TEXT),
    (rb"\xff\xfe|\xfe\xff|\0?(?:[^\0]\0){4}", "UTF-16 text", SAVE_AS_TEXT),
    (rb"\{\\rtf", "rich text (RTF)", COPY_THE_CODE),
    (rb'\s*\{\s*"(?:cells|metadata|nbformat\w*)"\s*:', "a Jupyter notebook", COPY_THE_CODE),
    (rb"%PDF-", "a PDF", COPY_THE_CODE),
    (rb"PK\x03\x04.*word/document|\xd0\xcf\x11\xe0", "a Word document", COPY_THE_CODE),
    (rb"PK\x03\x04.*opendocument", "an OpenDocument file", COPY_THE_CODE),
    (rb"PK\x03\x04", "a zip", "Unzip it, and use the file inside."),
    (rb"(?i)\s*<(?:!doctype html|html|head|meta|\?xml)", "a web page (HTML)", COPY_THE_CODE),
    (rb"\x89PNG|\xff\xd8\xff", "a picture", SAVE_AS_TEXT),
    (rb"version https://git-lfs", "a Git LFS pointer", "Commit the file itself, without Git LFS."),
    (rb"[^\0]{0,200}\0", "binary data", SAVE_AS_TEXT),
]


def not_source(name: str, content: bytes) -> str | None:
    """How the file was saved, and what to do. None for Python source, even with a syntax error."""
    for opening, kind, advice in KINDS:
        if re.match(opening, content.removeprefix(b"\xef\xbb\xbf"), re.DOTALL):
            return f"{name} was saved as {kind}, not as Python source. {advice}"
    try:
        content.decode()
    except UnicodeDecodeError as error:
        if not _python_reads(content):
            line = content.count(b"\n", 0, error.start) + 1
            return f"{name} was saved in an encoding other than UTF-8 (see line {line}). {SAVE_AS_TEXT}"
    return None


def _python_reads(content: bytes) -> bool:
    """Python accepts another encoding in a comment, or in a file that declares it."""
    try:
        return len(content) <= PARSED_BYTES and bool(parse(content))
    except SyntaxError:
        return False


@lru_cache(maxsize=4)  # every failure of a submission reads them
def source_lines(source: bytes) -> list[str]:
    """Numbered as Python numbers them: `str.splitlines` also splits at a form feed."""
    return [line.decode("utf-8-sig", "replace") for line in source.splitlines()]
