import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import termwise
from termwise.engine.runtime.backend import use_route
from termwise.persistence import container
from tests.support import topics

TEXTS, LABELS = topics(60)
TEXTS[0] += " 我喜欢猫 nul\0here \ud800x running"
FORMATS = Path(__file__).parents[1] / "models" / "formats"


def output(estimator, data=TEXTS):
    result = (getattr(estimator, "predict_proba", None) or estimator.transform)(data)
    return result.toarray() if sparse.issparse(result) else result


def described(value):
    """Types and parameters all the way down. A repr would depend on the order of a set."""
    if hasattr(value, "get_params"):
        return type(value), described(sorted(value.get_params(deep=False).items()))
    return type(value), list(map(described, value)) if isinstance(value, list | tuple) else value


ESTIMATORS = [
    termwise.CountVectorizer(analyzer="char", ngram_range=(1, 2), dtype=int),
    termwise.CountVectorizer(vocabulary={"w1", "sport1"}, stop_words=("w2",)),
    termwise.TfidfVectorizer(stop_words="zh", stem_language="en", user_words=["喜欢猫"], min_df=2),
    termwise.TfidfVectorizer(vocabulary={"w2": 1, "w1": 0}, use_idf=False, dtype=np.float32),
    make_pipeline(termwise.HashingVectorizer(n_features=64), termwise.TfidfTransformer()),
    make_pipeline(termwise.CountVectorizer(), "passthrough", termwise.TermWeighter("ci")),
    make_pipeline(termwise.HashingVectorizer(n_features=2**13), termwise.TermWeighter("bm25")),
    termwise.TextClassifier(),
    termwise.TextClassifier(scheme="ci", learner="nb", n_features=2**13),
]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_saved_estimator_gives_the_same_output_and_the_same_bytes(estimator, route, tmp_path):
    termwise.save(estimator.fit(TEXTS, LABELS), tmp_path / "first")
    loaded = termwise.load(tmp_path / "first")
    np.testing.assert_array_equal(output(loaded), output(estimator))
    assert described(loaded) == described(estimator)
    for again in (loaded, estimator.fit(TEXTS, LABELS)):
        termwise.save(again, tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == (tmp_path / "first").read_bytes()


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (termwise.DictVectorizer(sort=False), [{"b": 1, 7: "x"}, {("a", 1): 2}]),
        (termwise.FeatureHasher(8), [{"b": 1}]),
        (
            termwise.image.PatchExtractor(patch_size=(2, 2), stride=2),
            np.arange(16).reshape(1, 4, 4),
        ),
    ],
)
def test_the_other_estimators_are_saved_too(estimator, data, tmp_path):
    termwise.save(estimator.fit(data), tmp_path / "model")
    np.testing.assert_array_equal(
        output(termwise.load(tmp_path / "model"), data), output(estimator, data)
    )


@pytest.mark.parametrize(
    "estimator",
    [
        termwise.TfidfVectorizer(min_df=3),
        termwise.TfidfVectorizer(vocabulary=["w1", "w2"]),
        termwise.TextClassifier(n_features=2**13),
    ],
)
def test_partial_fit_goes_on_after_loading(estimator, tmp_path):
    termwise.save(estimator.partial_fit(TEXTS[:30], LABELS[:30]), tmp_path / "model")
    both = (
        own.partial_fit(TEXTS[30:], LABELS[30:])
        for own in (estimator, termwise.load(tmp_path / "model"))
    )
    np.testing.assert_array_equal(*map(output, both))


def test_a_column_of_terms_is_data(tmp_path):
    termwise.save(termwise.CountVectorizer(vocabulary=pd.Series(["b", "a"])), tmp_path / "model")
    assert termwise.load(tmp_path / "model").vocabulary == ["b", "a"]


def test_the_stop_list_is_stored_as_it_was_resolved(tmp_path, monkeypatch):
    termwise.save(termwise.HashingVectorizer(stop_words="de"), tmp_path / "model")
    monkeypatch.setattr("termwise.vectorizers.plan.built_in_stop_words", lambda *_: frozenset())
    assert termwise.load(tmp_path / "model").transform(["und aber"]).nnz == 0


def test_another_version_of_the_word_rule_gets_a_warning(tmp_path, monkeypatch):
    termwise.save(termwise.HashingVectorizer(), tmp_path / "model")
    monkeypatch.setattr("termwise.analysis.word_rule.VERSION", 99)
    with pytest.warns(UserWarning, match="version 2 of the word rule"):
        termwise.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (termwise.CountVectorizer(tokenizer=str.split), "CountVectorizer's tokenizer: str.split"),
        (termwise.TextClassifier(learner=LinearSVC()), "TextClassifier's learner: LinearSVC"),
        (make_pipeline(termwise.CountVectorizer(), LinearSVC()), 'the step "linearsvc"'),
        (type("Mine", (termwise.CountVectorizer,), {})(), "Mine"),
    ],
)
def test_code_is_refused_by_name(estimator, name, tmp_path):
    with pytest.raises(ValueError, match=name):
        termwise.save(estimator, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_names_past_the_limit_of_safetensors_header_are_saved(tmp_path):
    names = [str(number) * 2**20 for number in range(10, 60)]  # Together over 100 MB.
    termwise.save(termwise.DictVectorizer().fit([dict.fromkeys(names, 1)]), tmp_path / "model")
    assert termwise.load(tmp_path / "model").feature_names_ == names


@pytest.mark.parametrize(
    "estimator",
    [
        termwise.CountVectorizer(ngram_range=(3, 1)),
        termwise.HashingVectorizer(n_features=0),
        termwise.CountVectorizer(dtype=np.str_),
        termwise.TextClassifier().fit(TEXTS, LABELS).set_params(learner="tree"),
    ],
)
def test_what_would_not_load_is_not_saved(estimator, tmp_path):
    with pytest.raises(ValueError, match="would not load"):
        termwise.save(estimator, tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error")
def test_a_model_of_word_rule_1_warns_only_if_its_own_terms_changed(tmp_path):
    def of_rule_1(document, arrays):
        document["versions"]["word rule"] = "1"

    termwise.save(
        termwise.CountVectorizer(vocabulary=["office", "快递", "crème"]).fit([""]), tmp_path / "a"
    )
    termwise.load(rewrite(tmp_path / "a", of_rule_1))
    vectorizer = termwise.CountVectorizer()
    vectorizer.vocabulary_ = {"late": 0, "ofﬁce": 1}
    termwise.save(vectorizer, tmp_path / "b")
    with pytest.warns(UserWarning, match=r"1 of its terms, such as \['ofﬁce'\]"):
        termwise.load(rewrite(tmp_path / "b", of_rule_1))


def test_a_stream_of_format_1_goes_on_learning():
    loaded = termwise.load(FORMATS / "1-stream.termwise")
    assert (
        loaded.partial_fit(*topics(300)).partial_fit(*topics(300, seed=2)).score(TEXTS, LABELS)
        > 0.9
    )


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    termwise.save(termwise.FeatureHasher(8), tmp_path / "model")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        termwise.save(termwise.FeatureHasher(9), tmp_path / "model")
    assert [termwise.load(path).n_features for path in tmp_path.iterdir()] == [8]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model"
    termwise.save(termwise.TextClassifier().fit(TEXTS[:12], LABELS[:12]), path)
    return path


@given(st.floats(0, 0.999), st.sampled_from([None, 1, 64]))
def test_a_flipped_bit_or_a_cut_is_refused_in_one_line(saved, place, bit):
    whole = bytearray(saved.read_bytes())
    at = int(place * len(whole))
    whole[at:] = b"" if bit is None else bytes([whole[at] ^ bit]) + whole[at + 1 :]
    saved.with_name("damaged").write_bytes(whole)
    with pytest.raises(ValueError, match=r"^[^\n]*damaged (is damaged|has model format)[^\n]*$"):
        termwise.load(saved.with_name("damaged"))


def rewrite(saved, change, version=container.FORMAT_VERSION):
    """Change a model and give it a right checksum, as a faulty writer would."""
    arrays = safetensors.numpy.load_file(saved)
    document = json.loads(arrays.pop("document").tobytes())
    change(document, arrays)
    arrays["document"] = np.frombuffer(json.dumps(document).encode(), np.uint8)
    header = f"{version} {container._checksum('document', arrays)} document"
    safetensors.numpy.save_file(arrays, saved.with_name("changed"), {"termwise": header})
    return saved.with_name("changed")


def test_a_newer_format_is_refused(saved):
    with pytest.raises(ValueError, match=r"model format 99.*upgrade termwise"):
        termwise.load(rewrite(saved, lambda *_: None, version=99))


@pytest.fixture(scope="module")
def pruned(tmp_path_factory):
    """A saved model with sparse coefficients, and the names of their indices and row offsets."""
    path, texts = tmp_path_factory.mktemp("pruned") / "model", [f"w{n} x" for n in range(17)]
    termwise.save(termwise.TextClassifier().fit(texts, range(17)), path)
    with container.opened(path) as contents:
        parts = next(tree[key] for tree, key in places(contents.tree) if key == "csr")
    return path, parts[1]["array"], parts[2]["array"]


@pytest.mark.parametrize("load", [termwise.load, container.read_model])
@pytest.mark.parametrize("last", [0, -1])
def test_sparse_rows_that_end_before_they_start_are_refused(pruned, load, last):
    path, _, offsets = pruned
    with pytest.raises(container.ModelFileError):
        load(rewrite(path, lambda _, arrays: arrays[offsets].put(-1, last)))


@pytest.mark.kernels
def test_repeated_sparse_coefficients_add_up_on_both_routes(pruned):
    def fill_one_row_with_class_3(_, arrays):
        arrays[indices][:], arrays[offsets][1:] = 3, 17

    (path, indices, offsets), scores = pruned, []
    model = termwise.load(rewrite(path, fill_one_row_with_class_3))
    for route in ("plain", "compiled"):
        with use_route(route):
            scores.append(model.decision_function(["w0 x"]))
    np.testing.assert_allclose(*scores, atol=1e-6)


def places(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


@pytest.mark.kernels
@pytest.mark.filterwarnings("ignore")
@settings(max_examples=400)
@given(st.randoms(use_true_random=True))
def test_a_file_that_lies_is_refused_or_harmless(saved, random):
    def change(document, arrays):
        if random.random() < 0.6:
            tree, key = random.choice(list(places(document["estimator"])))
            tree[key] = random.choice(
                [None, -1, 0, 2**40, 0.5, "os.system", [], {"array": "0"}, True]
            )
            return
        key = random.choice([key for key in sorted(arrays) if arrays[key].size])
        if random.random() < 0.3:
            arrays[key] = random.choice(
                [arrays[key][:-1], arrays[key].astype(np.int16), arrays[key][None]]
            )
        else:
            arrays[key].flat[random.randrange(arrays[key].size)] = np.int64(
                random.choice([-1, 0, 200, 2**30])
            ).astype(arrays[key].dtype)

    try:
        with use_route("compiled"):
            assert len(termwise.load(rewrite(saved, change)).predict(TEXTS[:5])) == 5
    except ValueError as error:
        assert str(error)


@pytest.mark.parametrize("version", range(1, container.FORMAT_VERSION + 1))
def test_models_of_every_format_still_give_their_output(version):
    expected = json.loads((FORMATS / f"{version}.json").read_text("utf-8"))
    for name, values in expected["outputs"].items():
        loaded = termwise.load(FORMATS / f"{version}-{name}.termwise")
        np.testing.assert_allclose(output(loaded, expected["texts"]), values, atol=1e-5)
