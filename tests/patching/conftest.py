import logging

import pytest

from termwise import unpatch_sklearn
from termwise.patching import documents, images, samples


@pytest.fixture(autouse=True)
def unpatched_afterwards():
    yield
    unpatch_sklearn()


@pytest.fixture
def however_small(monkeypatch):
    """Send even tiny inputs to the engine."""
    monkeypatch.setattr(documents, "SMALL_CALL", 0)
    monkeypatch.setattr(samples, "FEWEST_ITEMS", 1)
    monkeypatch.setattr(images, "FEWEST_PIXELS", 0)


@pytest.fixture
def log(caplog):
    """The captured log, with the patch's lines in it."""
    caplog.set_level(logging.INFO, "termwise.patching")
    return caplog
