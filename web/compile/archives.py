"""Packs Python's own library and the wheels as bytecode. Compiling them would double each visit's start.

It runs under Pyodide, once for each set of pins.
"""

import importlib.util
import marshal
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path

PARTS = Path("/parts")
WHEELS = PARTS / "wheels"
HEADER = importlib.util.MAGIC_NUMBER + bytes(12)  # no date and no hash, since there is no source to compare
NOT_NEEDED = ("bin/", "/RECORD", ".pyi")
# These read their own source to import lazily. Without it they import modules that Pyodide does not have.
AS_SOURCE = ("anyio/__init__.py", "anyio/abc/__init__.py")


def write_archive(name: str, members: Iterable[tuple[str, bytes]]) -> None:
    with zipfile.ZipFile(PARTS / name, "w") as archive:
        for path, content in members:
            if path.endswith(".py") and path not in AS_SOURCE:
                path, content = f"{path}c", HEADER + marshal.dumps(compile(content, path, "exec"))
            archive.writestr(zipfile.ZipInfo(path), content)  # it is compressed later, as a whole


def pack_standard_library() -> None:
    with zipfile.ZipFile(PARTS / "node_modules/pyodide/python_stdlib.zip") as source:
        write_archive("stdlib.zip", ((name, source.read(name)) for name in source.namelist()))


def pack_wheels() -> None:
    """Python imports straight from libraries.zip. A package with machine code has to be unpacked."""
    names = sorted(path.relative_to(WHEELS).as_posix() for path in WHEELS.rglob("*") if path.is_file())
    names = [name for name in names if not (name.startswith(NOT_NEEDED) or name.endswith(NOT_NEEDED))]
    native = tuple(f"{name.partition('/')[0]}/" for name in names if name.endswith(".so"))
    for archive, is_native in (("native.zip", True), ("libraries.zip", False)):
        chosen = (name for name in names if name.startswith(native) == is_native)
        write_archive(archive, ((name, (WHEELS / name).read_bytes()) for name in chosen))


warnings.simplefilter("ignore", SyntaxWarning)
pack_standard_library()
pack_wheels()
