"""The command that writes the lab as a static site."""

import contextlib
import tempfile
from pathlib import Path
from urllib.parse import quote

import click

from grader.cli.parameters import FOLDER, course_file
from grader.course import find_course
from grader.files import safe_names
from grader.terminal import say, say_command


@click.command()
@course_file
@click.option("--out", type=FOLDER, help="The folder to write the site to.")
@click.option("--serve", is_flag=True, help="Show the site on this machine, until you press Ctrl-C.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="For --serve.")
def site(course_file: Path | None, out: Path | None, serve: bool, port: int) -> None:
    """Write the lab as a static site, which runs in a browser with nothing to install.

    It holds what the handout holds: no answer key, seed or hidden checks.
    """
    from grader.authoring.handout import handout_members
    from grader.classroom.reading.course_file import read_course_file
    from grader.site.build import build_site
    from grader.site.serve import SiteServer

    if not (out or serve):
        raise click.UsageError("Give --out DIR to write the site, or --serve to see it, or both.")
    course = find_course()
    handout, notices = handout_members(course, read_course_file(course_file, course) if course_file else None)
    for notice in notices:
        say(notice)
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        title = build_site(handout, folder)
        if out:
            say_command("Wrote the site to", str(out))
        if serve:
            with SiteServer(folder, port, f"/{quote(safe_names([title.lower()])[0])}/") as server:
                say_command("Open it in a browser (Ctrl-C stops it):", server.url)
                with contextlib.suppress(KeyboardInterrupt):
                    server.serve_forever()
