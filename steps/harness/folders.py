"""Lays out files and links in the worker's scratch folder, from JSON, and sees what becomes of them."""

import functools
import os
import sys
from pathlib import Path
from typing import Any

Layout = dict[str, Any]
"""For each path: its bytes as Latin-1 text, [such a text, times to repeat it], or {"link": a path}."""


def lay_out(layout: Layout, folder: str = "disk") -> Path | None:
    """Returns the folder that the paths are taken from, or None on a Windows that allows no links."""
    disk = Path(folder).resolve()
    disk.mkdir(exist_ok=True)
    for name, content in layout.items():
        (disk / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            target = disk / content["link"]
            try:
                (disk / name).symlink_to(target, target_is_directory=target.is_dir())
            except OSError:
                return None
        else:
            text, times = content if isinstance(content, list) else (content, 1)
            (disk / name).write_bytes(text.replace("<disk>", disk.as_posix()).encode("latin-1") * times)
    return disk


def contents_of(disk: Path) -> Layout:
    """What is there now, in the same form. A folder is {}."""
    found: Layout = {}
    for folder, folders, files in os.walk(disk):
        for path in (Path(folder, name) for name in folders + files):
            name = path.relative_to(disk).as_posix()
            if path.is_symlink():
                found[name] = {"link": os.readlink(path)}
            else:
                found[name] = {} if path.is_dir() else path.read_bytes().decode("latin-1")
    return found


def watch_for_exposure() -> list[Any]:
    """A list that gets each path that is opened for writing, emptied, removed or moved away from now on."""
    paths = _audited_paths()
    paths.clear()
    return paths


def exposed_among(paths: list[Any], disk: Path, names: Layout) -> list[str]:
    real = {os.path.realpath(os.fsdecode(path)) for path in paths if not isinstance(path, int)}
    return [name for name, content in names.items() if content != {} and str(disk / name) in real]


@functools.cache
def _audited_paths() -> list[Any]:
    """An audit hook sees every way to open a file. It cannot be removed, so it is added once."""
    paths: list[Any] = []

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        is_writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_writing or event in ("os.remove", "os.rename", "os.truncate"):
            paths.append(arguments[0])

    sys.addaudithook(on_event)
    return paths
