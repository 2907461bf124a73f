"""Set-up for the examples in docstrings. The tests' own is in tests/conftest.py."""

import shutil

import pytest


@pytest.fixture(autouse=True)
def example_folder(request):
    """Run each example in a folder of its own, which holds the bundled sample as a clone does."""
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        shutil.copytree(request.config.rootpath / "sample", folder / "sample")
        request.getfixturevalue("monkeypatch").chdir(folder)
