import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, settings

from termwise import use_route
from termwise.engine.runtime import backend, background

settings.register_profile(
    "termwise",
    max_examples=int(os.environ.get("TERMWISE_EXAMPLES", 60)),
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("termwise")


@pytest.fixture(autouse=True)
def fresh_route_history(monkeypatch):
    """Start each test, and each wider fixture after it, as a new process does: on the plain route."""

    def forget():
        backend._seconds_spent.clear()
        backend._compiled_jobs.clear()
        backend._all_loaded = False
        for warm_up in backend.registered_warm_ups():
            warm_up.is_done = False

    monkeypatch.setattr(
        background.WarmUp, "start", lambda *_, **__: None
    )  # Its tests use a process.
    forget()
    yield
    forget()


@pytest.fixture(params=["plain", "compiled"])
def route(request):
    """Run a test once on each route. Small inputs would otherwise never reach the kernels."""
    with use_route(request.param):
        yield request.param


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora. Tests that need it are skipped when there is none."""
    folder = os.environ.get("TERMWISE_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TERMWISE_CORPORA names no folder")
    return Path(folder)


@pytest.fixture(scope="session")
def corpus(corpora):
    """A function from a corpus's name and split to its texts and labels."""

    def read(name, split="train"):
        table = pq.read_table(corpora / name / f"{split}.parquet")
        labels = [table[name] for name in ("label", "labels") if name in table.column_names]
        return table["text"].to_pylist(), labels[0].to_pylist() if labels else None

    return read


@pytest.fixture(scope="session")
def sample():
    """The folder of the bundled sample."""
    return Path(__file__).parent.parent / "sample"
