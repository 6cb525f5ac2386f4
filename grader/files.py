"""Reading the text files that users bring, and writing so that an interruption never leaves half a file."""

import hashlib
import io
import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from grader.errors import InputError

TEXT_BYTES = 20 * 1024 * 1024


def read_text(path: Path, limit: int = TEXT_BYTES) -> str:
    if path.stat().st_size > limit:
        raise InputError(f"{path} is over the limit of {limit // 1024**2} MB.")
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from None


def digests(files: dict[str, bytes]) -> dict[str, str]:
    return {file: hashlib.sha256(content).hexdigest() for file, content in sorted(files.items())}


def safe_names(texts: list[str]) -> list[str]:
    """File names that are short, safe and distinct on any system."""
    taken = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}
    names = []
    for text in texts:
        short = re.sub(r"[^\w-]+", "_", text)[:60].encode()[:120].decode(errors="ignore")
        stem = name = short.lstrip("-") or "unnamed"
        copies = 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem}-{copies}"
        taken.add(name.casefold())
        names.append(name)
    return names


def to_bytes(content: str | bytes) -> bytes:
    return content.encode("utf-8", "replace") if isinstance(content, str) else content


def write_whole(path: Path, content: str | bytes) -> None:
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.part")  # the name itself may be too long to add to
    try:
        draft.write_bytes(to_bytes(content))
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:  # it names the draft, or no file at all
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_zip(path: Path, members: Mapping[str, bytes]) -> None:
    write_whole(path, zip_bytes(members))


def zip_bytes(members: Mapping[str, bytes]) -> bytes:
    """The same members give the same bytes. A member that begins with #! is executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(members.items()):
            info = zipfile.ZipInfo(name)
            info.create_system = 3  # Unix, so that unzip reads the mode
            info.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
