"""Reads times as LMSs and spreadsheets write them. One that could be read in two ways is not guessed."""

import contextlib
import re
from collections.abc import Iterable
from datetime import datetime

from grader.classroom.formats.names import without_accents

# How each month's name begins in English, French, German, Spanish, Portuguese, Italian, Dutch and Swedish.
MONTHS = (
    "jan|ene|gen",
    "feb|fev",
    "mar|maer|mrz|maart|mrt",
    "apr|avr|abr",
    "may|mai|mag|mei|maj",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aou|ago",
    "sep|set",
    "oct|okt|out|ott",
    "nov",
    "dec|dez|dic",
)
WEEKDAY_LIKE_MARCH = re.compile(r"^(?:mar|mardi|martes|martedi)\b(?=.*[a-z]{3})")
ISO = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(?:(Z|UTC)|([+-]\d\d):?(\d\d)?)")
# The end of a time. A file's name cannot hold a colon, so 9:26 may be 9_26 or 926.
CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?)(?:\s?[:_.h]\s?)?(?P<minute>\d\d)(?:[:_.](?P<second>\d\d))?"
    r"\s*(?:(?P<half>[ap])\.?\s?m\.?|uhr|h)?$"
)
DAY_FIRST, MONTH_FIRST = ORDERS = ("day first", "month first")


def read_times(texts: Iterable[str]) -> dict[str, datetime | None]:
    """The texts come from one source, so 13/03/2026 among them shows that 05/03/2026 is in March too."""
    readings = {text: _readings(text) for text in texts}
    orders = set(ORDERS).intersection(*filter(None, readings.values())) or set(ORDERS)
    times = {text: {found[order] for order in orders & set(found)} for text, found in readings.items()}
    return {text: found.pop() if len(found) == 1 else None for text, found in times.items()}


def _readings(text: str) -> dict[str, datetime]:
    """The time that the text means, for each order of day and month that gives a real date."""
    readings = {}
    for order in ORDERS:
        with contextlib.suppress(ValueError):
            readings[order] = _read(text.strip()[:100], order)
    return readings


def _read(text: str, order: str) -> datetime:
    if iso := ISO.fullmatch(text):
        return datetime.fromisoformat(f"{iso[1]}T{iso[2]}{iso[4] or '+00'}:{iso[5] or '00'}")
    text = without_accents(text).lower()
    if not (clock := CLOCK.search(text)):
        raise ValueError("no time of day")
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    date = text[: clock.start()]
    if re.search(r"\b[ap]\.?m\b|[午오]", date):
        raise ValueError("the half of the day comes before the hour")
    return datetime(*_date(date, order), hour, int(clock["minute"]), int(clock["second"] or 0))


def _date(text: str, order: str) -> tuple[int, int, int]:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    words = re.findall(r"[a-z]+", WEEKDAY_LIKE_MARCH.sub("", text))
    months = [number for number, start in enumerate(MONTHS, 1) if any(re.match(start, w) for w in words)]
    match numbers, months:
        case [first, second], [month] if max(first, second) > 1970:
            return max(first, second), month, min(first, second)
        case [year, month, day], [] if year > 1970:
            return year, month, day
        case [first, second, year], [] if year > 1970 or year < 100:
            year += 2000 if year < 100 else 0
            return (year, second, first) if order == DAY_FIRST else (year, first, second)
    raise ValueError("not a date")
