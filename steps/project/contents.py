"""The files of a new project, by their paths in it."""

import ast
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import jinja2

from grader.api.commands import Course, Files, InputError, Step, not_source, parse, project_file
from steps.project.sources import edit_statements, is_main_guard, renamed_import

AGENT = "lab/agent.py"
TEMPLATE = Path(__file__).with_name("template")
TEMPLATE_NEEDS = ("runtime.command_line", "support.evals", "fake_client")
CODER_NEEDS = ("autonomy.coding",)
# These keep their place in the package. The lab's other modules go into its support/ folder.
TOP_LEVEL = ("agent", "tools", "production", "runtime", "autonomy", "support")
IN_TOOLS = {"TOOL_SPECS", "SIDE_EFFECT_TOOLS", "*"}  # all that agent.py may import from the project's tools

# In messages, what points to the lab points to the project.
REWORDED = {b"see docs/going-live.md": b"see README.md", b" Its lesson: agentlab lesson {step}": b""}


def package_name(folder: Path) -> str:
    """It ends in "agent", so that a folder named json or openai does not hide the real one."""
    letters = unicodedata.normalize("NFKD", folder.resolve().name).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z0-9]+", letters.lower())
    if not words or words[0][0].isdigit():
        words.insert(0, "my")
    return "_".join(words if words[-1].endswith("agent") else [*words, "agent"])


def project_files(
    course: Course, package: str, own_files: Files, unfinished: list[Step], is_coder: bool = False
) -> Files:
    """`own_files` are the learner's, by their paths in the lab."""
    copier = _Copier(course.root / "lab", package, own_files)
    for module in (
        *(course.modules[file] for file in own_files),
        *(CODER_NEEDS if is_coder else TEMPLATE_NEEDS),
    ):
        copier.copy(module)
    schema = "fixtures/schema/transcript.json"
    if is_coder:
        copier.copies[f"{package}/autonomy/prices.json"] = (
            course.root / "lab/autonomy/prices.json"
        ).read_bytes()
    return {
        **copier.copies,
        **_rendered(course, package, unfinished, is_coder),
        f"{package}/{schema}": (course.root / schema).read_bytes(),
        f"{package}/support/LICENSE": project_file(course, "LICENSE"),
    }


def _rendered(course: Course, package: str, unfinished: list[Step], is_coder: bool) -> Files:
    """For a coding agent, each file in coder/ takes the place of the usual one. An empty one removes it."""
    loader = jinja2.FileSystemLoader(TEMPLATE)
    environment = jinja2.Environment(
        loader=loader, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    values: dict[str, object] = {
        "package": package,
        "command": package.replace("_", "-"),
        "unfinished": unfinished,
    }
    values |= {"is_coder": is_coder, "coder_prompt": is_coder and _coder_prompt(course)}
    names, files = environment.list_templates(["jinja"]), {}
    for name in (name for name in names if not name.startswith(("coder/", "_"))):
        chosen = f"coder/{name}" if is_coder and f"coder/{name}" in names else name
        path = (
            name.removesuffix(".jinja").replace("gitignore", ".gitignore").replace("package/", f"{package}/")
        )
        if text := environment.get_template(chosen).render(values):
            files[path] = text.encode()
    return files


def _coder_prompt(course: Course) -> str | None:
    source = (course.root / "lab/coder.py").read_text("utf-8")
    return ast.get_source_segment(
        source, next(n for n in ast.parse(source).body if isinstance(n, ast.Assign))
    )


class _Copier:
    """Copies a module of the lab into the package, and then each module of the lab that it imports."""

    def __init__(self, lab: Path, package: str, own_files: Files) -> None:
        self.lab, self.package, self.own_files = lab, package, own_files
        self.copies: Files = {}

    def copy(self, module: str) -> None:
        path = self._find(module)
        if path is None or module == "tools":  # the template has tools of its own
            return
        file = path.relative_to(self.lab.parent).as_posix()
        target = self._rename(module).replace(".", "/") + (
            "/__init__.py" if path.stem == "__init__" else ".py"
        )
        if target in self.copies:
            return
        source = self.own_files[file] if file in self.own_files else _reworded(path.read_bytes())
        try:
            # What stands under `if __name__ == "__main__":` runs the agent at Northwind's desk.
            source = edit_statements(source, lambda node, text: "" if is_main_guard(node) else text)
        except SyntaxError as error:
            cause = not_source(file, source) or f"{file}, line {error.lineno}: {error.msg}. Fix that first."
            raise InputError(cause) from None
        self.copies[target] = edit_statements(source, lambda node, text: self._edit(file, node, text))
        for needed in (module.rpartition(".")[0], *_imports_in(source)):
            self.copy(needed)

    def _edit(self, file: str, node: ast.stmt, text: str) -> str:
        match node:
            case ast.Assign(targets=[ast.Name(id="SYSTEM")]) if file == "lab/given.py":
                return f"from {self.package}.prompt import SYSTEM as SYSTEM  # noqa: E402"
            case ast.ImportFrom(module="tools") if missing := {each.name for each in node.names} - IN_TOOLS:
                raise InputError(
                    f"{file}, line {node.lineno}, imports {min(missing)} from Northwind's tools, which the "
                    "project will not have. Remove that import first."
                )
        return renamed_import(node, text, self._rename)

    def _rename(self, module: str) -> str:
        first = module.partition(".")[0]
        if self._find(first) is None:
            return module
        return f"{self.package}.{module}" if first in TOP_LEVEL else f"{self.package}.support.{module}"

    def _find(self, module: str) -> Path | None:
        stem = self.lab.joinpath(*module.split("."))
        for path in (stem / "__init__.py", stem.with_suffix(".py")) if module else ():
            if path.is_file() or path.relative_to(self.lab.parent).as_posix() in self.own_files:
                return path
        return None


def _reworded(source: bytes) -> bytes:
    for old, new in REWORDED.items():
        source = source.replace(old, new)
    return source


def _imports_in(source: bytes) -> Iterator[str]:
    """Every name that may be a module. In `from support import evals`, that is both."""
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
