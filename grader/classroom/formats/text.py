"""Text in whatever encoding it was saved, and numbers as people write them."""

import re
import unicodedata
from pathlib import Path

import chardet

from grader.errors import InputError

MEGABYTE = 1024 * 1024
# 1,000 and 1.000 can be read in two ways, so they do not match.
GROUPED = re.compile(r"(\d{1,3}(?:[.,]\d{3})+|\d*)[.,](\d\d?|\d{4,})|(\d+)[.,]?")
SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[eE][+-]?\d\d?")


def read_bytes(path: Path, limit: int) -> bytes:
    if path.stat().st_size > limit:
        raise InputError(f"{path} is over the limit of {limit // MEGABYTE} MB.")
    return path.read_bytes()


def decode(content: bytes, path: Path) -> str:
    encoding = chardet.detect(content, max_bytes=len(content) + 1, prefer_superset=True)["encoding"]
    try:
        return content.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a text file.") from None


def read_number(text: str) -> float | None:
    """None for what is not plainly one number, from 0 up."""
    text = re.sub(r"[\s']", "", unicodedata.normalize("NFKC", text)).removeprefix("+")
    if SCIENTIFIC.fullmatch(text):
        return float(text.replace(",", "."))
    if match := GROUPED.fullmatch(text):
        return float(match[3] or f"{re.sub('[.,]', '', match[1])}.{match[2]}")
    return None


def number(value: float | None) -> str:
    """Up to two decimals, and blank for no score."""
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")
