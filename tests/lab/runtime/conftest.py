import pytest

from tests.lab.runtime.assistants import SOLVED, Desk, start_afresh


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    start_afresh(tmp_path, monkeypatch)


@pytest.fixture
def desk():
    return Desk(SOLVED)
