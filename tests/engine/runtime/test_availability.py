"""Work goes on without a working Numba. Each case needs a new process."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import warnings
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
import termwise
from termwise.classify.learners import margins
from tests.support import topics

margins._TINY = 0  # As if there were enough rows to want the learners' kernels.
texts, labels = topics(160)
expected = TfidfVectorizer().fit_transform(texts)
with warnings.catch_warnings(record=True) as caught, termwise.use_route("compiled"):
    warnings.simplefilter("always")
    assert abs(termwise.TfidfVectorizer().fit_transform(texts) - expected).max() < 1e-12
    with termwise.patch_sklearn():
        assert not (TfidfVectorizer().fit_transform(texts) != expected).nnz
    assert termwise.HashingVectorizer().transform(texts).shape[0] == len(texts)
    assert termwise.DictVectorizer().fit_transform([{"a": 2}] * 999).sum() == 1998
    model = termwise.TextClassifier().fit(texts[:120], labels[:120])
    assert np.mean(model.predict(texts[120:]) == labels[120:]) > 0.8
    model.predict_proba(texts[:1]), model.explain(texts[:1])
for warning in caught:
    print(warning.message)
"""


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("import sys; sys.modules['numba'] = None", "ModuleNotFoundError"),
        (
            "from numba.core.pythonapi import PythonAPI; del PythonAPI.string_as_string_size_and_kind",
            "string_as_string_size_and_kind",
        ),
        (
            "from numba.core.codegen import JITCodeLibrary\n"
            "from termwise.engine.jit import linking\n"
            "linking._KernelLibrary._optimize_final_module = JITCodeLibrary._optimize_final_module",
            "not linked properly",
        ),
    ],
    ids=["cannot be imported", "has lost a private name", "no longer calls an override"],
)
def test_one_warning_names_the_cause(damage, cause, tmp_path, request):
    variables = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}  # A new Numba finds no cache.
    command = [sys.executable, "-c", damage + PROGRAM]
    done = subprocess.run(
        command, env=variables, cwd=request.config.rootpath, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    (warning,) = done.stdout.splitlines()
    assert cause in warning
    assert "Work goes on in plain Python" in warning
