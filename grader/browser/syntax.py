"""Refuses syntax that the oldest supported Python cannot read.

The browser's Python is the newest. Code that only it can read would pass here, and earn nothing in a grade.
"""

import ast
import io
import tokenize
from collections.abc import Iterator
from types import CodeType

from grader.worker.sources import LearnerFiles

OLDEST = (3, 10)
IN_AN_F_STRING = (
    "Python 3.10, which may grade your file, cannot read this f-string. Inside { }, use the other kind of "
    "quotation mark, and no backslash or line break"
)


class PortableFiles(LearnerFiles):
    def code(self, file: str) -> CodeType:
        if file in self.sources and file not in self._code:
            ast.parse(self.sources[file], file, feature_version=OLDEST)  # it does not look inside f-strings
            for line in _lines_with_newer_f_strings(self.sources[file]):
                raise SyntaxError(IN_AN_F_STRING, (file, line, 1, ""))
        return super().code(file)


def _lines_with_newer_f_strings(source: bytes) -> Iterator[int]:
    open_quotes: list[str] = []
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        kind = tokenize.tok_name[token.type]
        if open_quotes and kind in ("STRING", "FSTRING_START"):
            if any(mark in token.string for mark in (*open_quotes, "\\")):
                yield token.start[0]
        elif open_quotes and (kind == "COMMENT" or (kind == "NL" and len(open_quotes[-1]) == 1)):
            yield token.start[0]
        if kind == "FSTRING_START":
            open_quotes.append(token.string.lstrip("fFrR"))
        elif kind == "FSTRING_END":
            open_quotes.pop()
