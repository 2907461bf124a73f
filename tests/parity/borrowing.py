"""Taking scikit-learn's feature-extraction tests from its installed package."""

import importlib.util
import inspect
import math
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn.feature_extraction

FOLDER = Path(sklearn.feature_extraction.__file__).parent / "tests"


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture(scope="module")
def raccoon_face_fxt():
    return np.random.default_rng(0).integers(0, 256, (768, 1024), dtype=np.uint8)


def _imported(path, prefix, redirects):
    spec = importlib.util.spec_from_file_location(f"{prefix}_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    originals = {name: sys.modules[name] for name in redirects}
    sys.modules.update(redirects)
    try:
        spec.loader.exec_module(module)
    finally:
        sys.modules.update(originals)
    return module


def _parameter_marks(test):
    return [mark for mark in getattr(test, "pytestmark", []) if mark.name == "parametrize"]


def borrow(prefix, redirects, without=()):
    """Return the tests and their fixtures by name, with some of their imports redirected.

    Tests whose source holds any of `without` are left out.
    """
    found = {"global_random_seed": global_random_seed, "raccoon_face_fxt": raccoon_face_fxt}
    for path in sorted(FOLDER.glob("test_*.py")):
        for name, value in vars(_imported(path, prefix, redirects)).items():
            if name.startswith("test_"):
                for mark in _parameter_marks(value):  # An iterator of cases can't be counted.
                    object.__setattr__(mark, "args", (mark.args[0], list(mark.args[1])))
                source = inspect.getsource(value).partition(f"def {name}")[2]
                if not any(words in source for words in without):
                    found[f"{path.stem}_{name.removeprefix('test_')}"] = value
            elif "Fixture" in type(value).__name__ or hasattr(value, "_pytestfixturefunction"):
                found[name] = value
    return found


def count_cases(borrowed):
    tests = [test for name, test in borrowed.items() if name.startswith("test_")]
    return sum(math.prod(len(mark.args[1]) for mark in _parameter_marks(test)) for test in tests)
