"""Writes the site. Every address in it is relative, so it works under any path.

    index.html  service-worker.js
    assets/app-DIGEST/      the front end and the editor
    assets/python-DIGEST/   Pyodide and the libraries
    assets/course-DIGEST/   the handout, and its contents for the page

A folder's name changes with its contents, so a browser never mixes two versions of the site.
"""

import base64
import hashlib
import json
import re
import shutil
import tempfile
from pathlib import Path

import jinja2

from grader.course import Course, Files
from grader.errors import InputError
from grader.files import digests, write_whole, zip_bytes
from grader.site.contents import Json, describe_course
from grader.site.parts import WEB, fetched_parts

PAGE, SERVICE_WORKER = "index.html", "service-worker.js"
OWN_PAGE = b'<meta name="generator" content="Agent Lab">'
OWN_FOLDER = re.compile(r"(app|python|course)-[0-9a-f]{12}")


def build_site(handout: Files, out: Path) -> str:
    """Returns the course's title."""
    _require_room(out)
    parts = fetched_parts()
    contents = _contents_of(handout)
    app = _files_in(WEB / "src") | _files_in(parts / "vendor", "vendor/")
    template, service_worker = app.pop(PAGE).decode(), app.pop(f"workers/{SERVICE_WORKER}")
    groups = {
        "app": {name: content for name, content in app.items() if not name.endswith(".ts")},
        "python": _files_in(parts / "python"),
        "course": {"handout.zip": zip_bytes(handout), "course.json": json.dumps(contents).encode()},
    }
    folders = {group: f"assets/{group}-{_digest(files)}/" for group, files in groups.items()}
    assets = {folders[group] + name: data for group, files in groups.items() for name, data in files.items()}
    page = _page(template, contents["title"], folders, assets)

    # The page comes first in a new folder, so that a build that is interrupted can be run again.
    if not (out / PAGE).exists():
        write_whole(out / PAGE, page)
    for name, content in assets.items():
        write_whole(out / name, content)
    write_whole(out / ".nojekyll", "")  # GitHub Pages then serves the files as they are
    write_whole(out / SERVICE_WORKER, service_worker.replace(b'["ASSETS"]', json.dumps([*assets]).encode()))
    write_whole(out / PAGE, page)
    for folder in (out / "assets").iterdir():
        if OWN_FOLDER.fullmatch(folder.name) and f"assets/{folder.name}/" not in folders.values():
            shutil.rmtree(folder)
    return str(contents["title"])


def _require_room(out: Path) -> None:
    has_site = (out / PAGE).is_file() and OWN_PAGE in (out / PAGE).read_bytes()
    if not has_site and (taken := [name for name in (PAGE, SERVICE_WORKER) if (out / name).exists()]):
        raise InputError(
            f"{out / taken[0]} is not Agent Lab's, and nothing was changed. Choose another --out."
        )


def _contents_of(handout: Files) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in handout.items():
            write_whole(Path(folder, name), content)
        return describe_course(Course(Path(folder).resolve()))


def _page(template: str, title: str, folders: dict[str, str], assets: Files) -> str:
    vendor = f"{folders['app']}vendor/"
    modules = [name for name in assets if name.startswith(folders["app"]) and name.endswith(".js")]
    imports = {m.removeprefix(vendor).removesuffix(".js"): f"./{m}" for m in modules if m.startswith(vendor)}
    import_map = json.dumps({"imports": imports})
    sizes = {name: len(content) for name, content in assets.items() if not name.startswith(folders["app"])}
    page = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(template)
    return page.render(
        title=title,
        app=folders["app"],
        site={**folders, "sizes": sizes},
        modules=[name for name in modules if "/workers/" not in name],
        import_map=import_map,
        import_map_hash=base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode(),
    )


def _files_in(folder: Path, prefix: str = "") -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _digest(files: Files) -> str:
    return hashlib.sha256(json.dumps(digests(files)).encode()).hexdigest()[:12]
