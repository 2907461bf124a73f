import io
import sys

import pytest

from termwise.tables import batches


@pytest.fixture
def file(tmp_path):
    """A function that writes text or bytes under a name, and returns the path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def stdin(monkeypatch):
    def feed(content):
        data = content.encode() if isinstance(content, str) else content
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return "-"

    return feed


@pytest.fixture
def one_row_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_SIZE", 1)
