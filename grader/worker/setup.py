"""What the grader tells a new process. It is passed as JSON, on the command line."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Setup:
    drivers: list[str]  # the modules to load before any learner's code
    root: str  # the course's folder
    lab_folders: list[str]
    data: list[str]  # patterns for the files in `lab_folders` that a learner's code may read
    imports: list[str] | None  # what it may import, beside the standard library; None allows anything
    lazy_package: str
    hidden: list[str]  # folders that it must not read, even if they lie among Python's own
    disabled: list[str]  # from AGENTLAB_DISABLE
    package_path: list[str]
    engine_path: str
    forks: bool
    folder: str = ""  # a private temporary folder, which holds the scratch folder
