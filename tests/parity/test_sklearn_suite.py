"""scikit-learn's own feature-extraction tests, run from its installed package against termwise."""

import importlib.util
import inspect
import math
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import sklearn.feature_extraction

import termwise

PRIVATE_NAMES = (
    "_hashing_transform(",
    "_extract_patches(",
    "._tfidf",
    "_check_stop_words_consistency",
    "_sort_features",
)
pytestmark = pytest.mark.usefixtures("route")


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture(scope="module")
def raccoon_face_fxt():
    return np.random.default_rng(0).integers(0, 256, (768, 1024), dtype=np.uint8)


def stand_in(module, **private):
    """A module with termwise's names, and placeholders for the private ones that tests import."""
    copy = types.ModuleType("stand_in")
    vars(copy).update({name: getattr(module, name) for name in module.__all__}, **private)
    return copy


def borrow(path):
    """Import a test file with its imports redirected; yield its fixtures and public tests."""
    redirects = {
        "sklearn.feature_extraction": stand_in(termwise),
        "sklearn.feature_extraction.text": termwise.text,
        "sklearn.feature_extraction.image": stand_in(termwise.image, _extract_patches=None),
    }
    spec = importlib.util.spec_from_file_location(f"borrowed_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    originals = {name: sys.modules[name] for name in redirects}
    sys.modules.update(redirects)
    try:
        spec.loader.exec_module(module)
    finally:
        sys.modules.update(originals)
    for name, value in vars(module).items():
        if name.startswith("test_"):
            for mark in getattr(value, "pytestmark", []):
                if (
                    mark.name == "parametrize"
                ):  # Some cases come as an iterator, which can't be counted.
                    object.__setattr__(mark, "args", (mark.args[0], list(mark.args[1])))
            source = inspect.getsource(value).partition(f"def {name}")[2]
            if not any(private in source for private in PRIVATE_NAMES):
                yield f"{path.stem}_{name.removeprefix('test_')}", value
        elif "Fixture" in type(value).__name__:
            yield name, value


FOLDER = Path(sklearn.feature_extraction.__file__).parent / "tests"
BORROWED = dict(item for path in sorted(FOLDER.glob("test_*.py")) for item in borrow(path))
globals().update(BORROWED)


def test_all_public_cases_are_borrowed_and_see_termwise():
    def width(mark):
        return len(mark.args[1]) if mark.name == "parametrize" else 1

    tests = [test for name, test in BORROWED.items() if name.startswith("test_")]
    assert sum(math.prod(map(width, getattr(test, "pytestmark", []))) for test in tests) >= 197
    assert sys.modules["borrowed_test_text"].CountVectorizer is termwise.CountVectorizer
    assert sys.modules["borrowed_test_image"].img_to_graph is termwise.img_to_graph
