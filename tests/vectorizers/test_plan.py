"""Analysis parameters become a plan that says what it does, with or without scikit-learn."""

import inspect
import re
import subprocess
import sys

import pytest
from sklearn.feature_extraction import text as sklearn_text

from termwise import CountVectorizer, HashingVectorizer, TfidfVectorizer
from termwise.vectorizers.plan import AnalyzerBuilder, plan_key
from tests.support import assert_same_features

WITHOUT_HEAVY_IMPORTS = """
import importlib, pkgutil, sys
import numpy as np

NUMBAS_OWN = {"cpython", "disk_cache", "dispatcher", "intrinsics", "linking"}
for name in "engine", "analysis", "vectorizers.inputs", "vectorizers.counting", "vectorizers.vocabulary":
    package = importlib.import_module(f"termwise.{name}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if module.name.removeprefix("termwise.engine.jit.") not in NUMBAS_OWN:
            importlib.import_module(module.name)

from termwise import use_route
from termwise.engine.csr.assemble import OutputFormat
from termwise.vectorizers.counting.passes import count_matrix
from termwise.vectorizers.plan import AnalyzerBuilder
from termwise.vectorizers.vocabulary.terms import Vocabulary

builder = AnalyzerBuilder(stop_words="english", ngram_range=(1, 2), min_df=2)
builder.set_state({"stop_words": ["quick"]})
vocabulary = Vocabulary.restored(Vocabulary(["the", "the fox", "été", "猫"]).saved())
with use_route("plain"):
    for texts in ["The quick fox"], ["The quick fox", "ÉTÉ 我喜欢猫"], ["the" + " " * 10**5] * 30:
        counts = count_matrix(builder, texts, vocabulary, OutputFormat(np.dtype(int)))
        print(*counts.sum(axis=0).A1)
print(sorted({"sklearn", "joblib", "narwhals", "numba"} & set(sys.modules)))
"""


def test_texts_are_counted_without_sklearn_joblib_narwhals_or_numba():
    command = [sys.executable, "-X", "utf8", "-c", WITHOUT_HEAVY_IMPORTS]
    printed = subprocess.check_output(command, text=True)
    assert printed.splitlines() == ["1 1 0 0", "1 1 1 1", "30 0 0 0", "[]"]


@pytest.mark.parametrize("kind", [CountVectorizer, TfidfVectorizer, HashingVectorizer])
def test_the_builder_has_the_vectorizers_defaults_and_keys_on_every_parameter(kind):
    after_analysis = {"max_df", "min_df", "max_features", "vocabulary", "binary", "dtype", "norm"}
    after_analysis |= {"use_idf", "smooth_idf", "sublinear_tf", "n_features", "alternate_sign"}
    for name, parameter in inspect.signature(kind).parameters.items():
        if name not in after_analysis:
            assert getattr(AnalyzerBuilder(), name) == parameter.default
            assert plan_key(kind(**{name: "other"})) != plan_key(kind())


@pytest.mark.usefixtures("route")
def test_a_users_findall_may_give_tuples():
    options = {"tokenizer": re.compile(r"(\w)(\w+)").findall, "token_pattern": None}
    theirs = sklearn_text.CountVectorizer(**options).fit(["red fox", "red"])
    ours = CountVectorizer(**options)
    assert ours.fit_transform(["red fox", "red"]).toarray().tolist() == [[1, 1], [0, 1]]
    assert ours.vocabulary_ == theirs.vocabulary_


@pytest.mark.usefixtures("route")
def test_overridden_ngrams_may_be_any_objects():
    lengths = {"_word_ngrams": lambda self, tokens: list(map(len, tokens))}
    kinds = CountVectorizer, sklearn_text.CountVectorizer
    assert_same_features(
        *(type("Mine", (kind,), lengths)() for kind in kinds), ["red foxes", "hen"]
    )
