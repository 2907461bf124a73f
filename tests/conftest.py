import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, settings

from termwise.engine.runtime.backend import forced_route

settings.register_profile(
    "termwise",
    max_examples=int(os.environ.get("TERMWISE_EXAMPLES", 60)),
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("termwise")


@pytest.fixture(params=["plain", "compiled"])
def route(request):
    """Run a test once on each route. Small inputs would otherwise never reach the kernels."""
    with forced_route(request.param):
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
