import pytest

from kschedctl.sources.files import read_snapshot


@pytest.fixture(params=["copied", "mapped"])
def read(request, tmp_path, monkeypatch):
    """Reads a text or bytes as the snapshot `input`."""
    monkeypatch.chdir(tmp_path)
    if request.param == "mapped":
        monkeypatch.setattr("kschedctl.sources.files.MAPPED_FROM", 1)

    def from_file(content):
        (tmp_path / "input").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_snapshot(["input"])

    return from_file
