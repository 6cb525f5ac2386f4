"""Kinds of argument that several commands take."""

from pathlib import Path
from typing import Any

import click


class UserPath(click.Path):
    """Expands ~, which a shell leaves alone in `make grade SUBMISSIONS=~/class.zip`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(path_type=Path, **options)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(Path(value).expanduser() if str(value)[:2] == "~/" else value, param, ctx)


EXISTING_FILE = UserPath(exists=True, dir_okay=False)
NEW_FILE = UserPath(dir_okay=False)
FOLDER = UserPath(file_okay=False)

step_number = click.argument("number", metavar="[N]", required=False)
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
course_file = click.option("--course", "course_file", type=EXISTING_FILE, help="The course file, in TOML.")
seed = click.option("--seed", help="The secret seed. It overrides the course file's.")
