"""Lets plain pytest run a suite on the working copy: `pytest steps/03_loop`."""

from pathlib import Path

import pytest

from grader.api import plugin


def pytest_configure(config: pytest.Config) -> None:
    plugin.install(config, Path(__file__).resolve().parent.parent)
