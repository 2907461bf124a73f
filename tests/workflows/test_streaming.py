import csv

import numpy as np
import pyarrow as pa
import pytest

from termwise import TextClassifier, workflows
from termwise.tables import Source
from termwise.workflows.shuffling import KEY, shuffled, spill
from tests.support import topics


@pytest.mark.parametrize("n_keys", [2**63, 3])
def test_shuffling_keeps_every_row_in_bounded_batches(n_keys, tmp_path):
    rng = np.random.default_rng(0)
    keys = rng.integers(n_keys, size=3000, dtype=np.uint64)
    table = pa.table({KEY: keys, "row": range(3000), "text": ["x" * 500] * 3000})
    parts = (table[first : first + 50] for first in range(0, 3000, 50))
    batches = list(shuffled(spill(parts, tmp_path), 30_000))
    rows = np.concatenate([batch["row"].to_numpy() for batch in batches])
    assert sorted(rows) == list(range(3000))
    assert max(batch.nbytes for batch in batches) < 3 * 30_000
    assert n_keys == 3 or abs(np.corrcoef(rows, range(3000))[0, 1]) < 0.1
    assert not list(tmp_path.rglob("*.arrow"))


@pytest.mark.parametrize("options", [{}, {"label_sep": ";"}, {"group": "group"}])
def test_a_stream_learns_from_a_file_sorted_by_class(options, tmp_path, monkeypatch):
    monkeypatch.setattr("termwise.workflows.training.STREAM_BATCH_BYTES", 20_000)
    rows = sorted(zip(*topics(1500), range(1500), strict=True), key=lambda row: row[1])
    with open(tmp_path / "sorted.csv", "w", newline="") as file:
        csv.writer(file).writerows([("text", "label", "group"), *rows])
    source, model = Source(tmp_path / "sorted.csv", **options), TextClassifier(n_features=2**15)
    workflows.train(source, tmp_path / "model", model, stream=True)
    assert workflows.load_classifier(tmp_path / "model").score(*topics(300, seed=1)) > 0.95
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "sorted.csv"]
