"""Given. Step 32's Workspace, as the tools that a model calls."""

from itertools import islice
from typing import Any

from autonomy.files import files_under
from support.toolbox import Tool, tool

LISTED_FILES = 150
READS = {"read_only": True, "outbound": False}  # and not trusted: anyone may have written a file
WRITES = {"trusted": True, "private": False, "outbound": False}
UNDOABLE = ("edit_file", "create_file")


def file_tools(workspace: Any) -> list[Tool]:
    @tool(**READS)
    def list_files(folder: str = ".") -> str:
        """List the files in a folder of the project, at any depth."""
        files = list(islice(files_under(workspace.locate(folder)), LISTED_FILES + 1))
        names = [file.relative_to(workspace.root).as_posix() for file in files[:LISTED_FILES]]
        more = ["[There are more. List one folder, or search.]"] if len(files) > LISTED_FILES else []
        return "\n".join([*names, *more]) or "There is no file there."

    @tool(**READS)
    def read_file(path: str, first_line: int = 1) -> str:
        """Read a text file of the project."""
        return str(workspace.read(path, first_line))

    @tool(**READS)
    def search_files(text: str) -> str:
        """Find the lines of the project's files that contain this exact text."""
        return str(workspace.search(text))

    @tool(**WRITES)
    def edit_file(path: str, old: str, new: str) -> str:
        """Replace `old` with `new` in a file that you have read. `old` must be at exactly one place."""
        if old == new:
            raise ValueError("old and new are the same, so nothing would change.")
        workspace.edit(path, old, new)
        return "The file was changed."

    @tool(**WRITES)
    def create_file(path: str, text: str) -> str:
        """Write a new file."""
        workspace.create(path, text)
        return "The file was created."

    return [list_files, read_file, search_files, edit_file, create_file]
