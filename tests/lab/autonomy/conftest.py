import pytest

from tests.lab.runtime.assistants import start_afresh


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    start_afresh(tmp_path, monkeypatch)
