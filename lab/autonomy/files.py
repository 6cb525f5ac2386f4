"""Given. Step 32's helpers: which files are protected, how to list the rest, and how to write one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path, PurePath

MAX_FILE_BYTES = 1_000_000
NOT_SEARCHED = {"__pycache__", "node_modules", ".venv", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
STATE_FOLDER = ".assistant"  # an agent that could write here could approve its own commands
UNFINISHED = ".unfinished"  # ends the name of a file that write_whole is still writing


def is_protected(relative: PurePath) -> bool:
    """Is this path, taken from the workspace's root, a .env file, or a part of .git or of .assistant?

    It looks only at the names. It does not follow links.
    """
    return any(map(_is_protected_name, relative.parts))


def files_under(root: Path) -> Iterator[Path]:
    """The ordinary files in a folder, at any depth, in a fixed order. Each path starts with `root`.

    It leaves out links, protected files, caches and installed packages.
    """
    try:
        with os.scandir(root) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:  # one folder that cannot be listed must not hide the others
        return
    entries = [entry for entry in entries if not _is_protected_name(entry.name)]
    yield from (root / entry.name for entry in entries if entry.is_file(follow_symlinks=False))
    for entry in entries:
        if entry.is_dir(follow_symlinks=False) and entry.name not in NOT_SEARCHED:
            yield from files_under(root / entry.name)


def write_whole(file: Path, data: bytes) -> None:
    """Give the file this content, and keep its permissions. A crash leaves all the old or all the new.

    The bytes go to a new file, which then takes the old one's name in a single step.
    """
    unfinished = file.with_name(f".{uuid.uuid4().hex}{UNFINISHED}")
    try:
        with open(unfinished, "xb") as stream:
            if file.exists():
                shutil.copymode(file, unfinished)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(unfinished, file)
    finally:
        unfinished.unlink(missing_ok=True)


def _is_protected_name(name: str) -> bool:
    # macOS and Windows ignore case, and Windows also ignores a final dot or space, and a ":stream".
    name = name.lower().partition(":")[0].rstrip(". ")
    return name in (".git", ".env", ".envrc", STATE_FOLDER) or name.startswith(".env.")


def inside(root: Path, path: str) -> Path:
    """The coding agent's own guard, so that a mistake in step 32 cannot reach the rest of your computer."""
    file = (root / path).resolve()
    below = file.parts[len(root.parts) :]
    if root.joinpath(*below) != file or is_protected(PurePath(*below)):
        raise ValueError(f"{path} is outside the project, or is protected.")
    return file
