"""The tables of the course file, and what each key may hold. docs/course-file.md describes them."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from grader.checking.scoring import Scoring

Name = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) is int else v), Field(pattern=r"\S")]
Percent = Annotated[float, Field(ge=0, le=100)]
Points = Annotated[float, Field(ge=0, le=1e6)]
Time = Annotated[datetime, Field(gt=datetime(1971, 1, 1), lt=datetime(3000, 1, 1))]


class TomlTable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Caps(TomlTable):
    step: Percent = Scoring().step_cap
    total: Percent = Scoring().total_cap


class RuleTable(TomlTable):
    weight: Points = 1
    essential: bool | None = None


class Deadline(TomlTable):
    due: Time | None = None  # each milestone may have its own
    time_zone: str | None = None
    grace_minutes: Points = 0
    percent_per_day: Percent = 0
    max_percent: Percent = 100
    slip_days: Annotated[int, Field(ge=0, le=1000)] = 0


class MilestoneTable(TomlTable):
    name: Name
    steps: Annotated[list[Name], Field(min_length=1)]
    due: Time | None = None
    column: Name | None = None
    manual: dict[Name, Points] | None = None


class Handout(TomlTable):
    answers: list[Name] = []  # steps that are not graded, whose finished code students get
    add: list[Name] = []  # files, or patterns, from the top of the lab


class Extension(TomlTable):
    student: Name
    due: Time
    milestone: Name | None = None


class Adjustment(TomlTable):
    student: Name
    points: Annotated[float, Field(ge=-1e6, le=1e6)]
    reason: Name
    milestone: Name | None = None


def _join_rule_numbers(rules: Any) -> Any:
    """TOML reads a key such as 6.4, with no quotes, as 4 inside a table 6."""
    if not isinstance(rules, dict):
        return rules
    joined = {}
    for key, value in rules.items():
        is_step = key.isdigit() and isinstance(value, dict) and all(map(str.isdigit, value))
        joined.update({f"{key}.{rule}": table for rule, table in value.items()} if is_step else {key: value})
    return joined


Rules = Annotated[dict[str, RuleTable], BeforeValidator(_join_rule_numbers)]
