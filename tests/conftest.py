import pytest

from tests.data import write_planted


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    """No test may touch the user's own data."""
    monkeypatch.setenv("RECSYS_HOME", str(tmp_path / "home"))


@pytest.fixture
def files(tmp_path):
    return write_planted(tmp_path)
