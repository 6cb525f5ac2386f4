"""Runs `agentlab grade` in this process, on the session's runner. Every student here is made up."""

import csv
import io
import json
import zipfile

import pytest

from grader.cli import agentlab
from grader.worker.confinement import PROTECTIONS
from tests.helpers import ROOT, grades_in, stage, unwrapped, write_files

TWO_STEPS = "[steps]\nparse = 10\ndispatch = 10\n"
PEOPLE = {"11": "Example, Ada", "12": "Sample, Bo", "13": "Placeholder, Cy"}
GRADEBOOK = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (71),Lab 2 (72)\nPoints Possible,,,,,20,20\n"
    + "".join(f'"{name}",{id},,{name.split()[1].lower()},A,,\n' for id, name in PEOPLE.items())
)
BOOK = ("--gradebook", "book.csv", "--column", "Lab 1")
SCHEMA = json.loads((ROOT / "docs/results.schema.json").read_bytes())
ONE_STEP, BOTH_STEPS = stage(1), stage(2)


class Classroom:
    def __init__(self, folder, capsys):
        self.folder, self.out, self._capsys = folder, folder / "grades", capsys
        self.faults = {}  # a source -> what its next checks give in place of results
        self.checked = []
        self.protections = list(PROTECTIONS)

    def write(self, files):
        write_files(self.folder, files)

    def grade(self, *arguments, path="in", status=0):
        """Returns what was printed."""
        course = ["--course", "course.toml"] * (self.folder / "course.toml").exists()
        with pytest.raises(SystemExit) as ended:
            agentlab.main(["grade", path, *course, *arguments], standalone_mode=False)
        said = unwrapped(self._capsys.readouterr().out)
        assert ended.value.code == status, said
        return said

    def column(self, name, folder=""):
        return {student: row[name] for student, row in grades_in(self.out / folder).items()}

    def scores(self, folder=""):
        return self.column("score", folder)

    def imported(self, folder=""):
        """The grades in a Canvas gradebook.csv, by id."""
        rows = csv.reader(io.StringIO((self.out / folder / "gradebook.csv").read_text("utf-8")))
        return {row[1]: row[-1] for row in list(rows)[2:]}

    def returned(self):
        with zipfile.ZipFile(self.out / "feedback.zip") as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}

    def page(self, name):
        return (self.out / f"{name}.html").read_text("utf-8")

    def snapshot(self):
        paths = (path for path in self.out.rglob("*") if path.is_file() and ".cache" not in path.parts)
        return {path.relative_to(self.out).as_posix(): path.read_bytes() for path in paths}

    def review(self, cells, sheet="grades/review.csv", source="grades/review.csv"):
        """Saves a copy of `source` as `sheet`, with {student: {heading's first word: value}} filled in."""
        header, *rows = csv.reader(io.StringIO((self.folder / source).read_text("utf-8-sig")))
        columns = {name.split()[0]: index for index, name in enumerate(header)}
        for row in rows:
            for name, value in cells.get(row[0], {}).items():
                row[columns[name]] = value
        csv.writer(text := io.StringIO()).writerows([header, *rows])
        self.write({sheet: text.getvalue()})
