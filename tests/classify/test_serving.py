"""Every way of scoring a text gives the same result, from a small file, and none waits."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

import termwise
from termwise import TextClassifier, use_route
from termwise.classify.training import learning
from tests.support import AWKWARD, corpora, topics

MANY = [f"class{chr(97 + number)}" for number in range(24)]
OPTIONS = [
    {},
    {
        "ngram_range": (2, 3),
        "char_ngram_range": (1, 4),
        "stop_words": ["w1"],
        "sublinear_tf": False,
    },
    {"stem_language": "english", "strip_accents": "unicode", "lowercase": False},
    {"n_features": 2**10},
    {"scheme": "ci", "lead_weight": 1},
]


@pytest.fixture(scope="module", params=[(MANY, OPTIONS[0]), *((MANY[:3], own) for own in OPTIONS)])
def model(request):
    classes, options = request.param
    texts, labels = topics(240, classes)
    rng = np.random.default_rng(0)
    texts = [f"{text} {''.join(rng.choice(np.array(AWKWARD, object), 12))}" for text in texts]
    return TextClassifier(**options).fit(texts, labels)


@pytest.mark.kernels
@given(corpora())
def test_one_text_a_batch_and_the_plain_route_agree(model, texts):
    texts = [f"{text} classa1 w2 w3" * (number % 3) + text for number, text in enumerate(texts)]
    with use_route("plain"):
        expected, flags = model.predict_proba(texts), model.needs_review(texts, 0.6)
        parts = dict(model.explain(texts[0], "classa", "classb").contributions)
    with use_route("compiled"):
        np.testing.assert_allclose(model.predict_proba(texts), expected, atol=1e-7)
        alone = np.vstack([model.predict_proba([text]) for text in texts])
        np.testing.assert_allclose(alone, model.predict_proba(texts), atol=1e-12)
        assert (model.needs_review(texts, 0.6) == flags).all()
        found, scores = model.explain(texts[0], "classa", "classb"), model.decision_function(texts)
    assert dict(found.contributions) == pytest.approx(parts, abs=1e-9)
    total = found.intercept + sum(value for _, value in found.contributions)
    assert total == pytest.approx(scores[0, 0] - scores[0, 1], abs=1e-6)


@pytest.mark.kernels
@pytest.mark.parametrize(
    "text", ["a " * 2**14, "\ufdfa" * 1500, "\ufdfa" * 2**13, "猫" * 2**15], ids=len
)
def test_one_term_may_fill_a_text(model, text):
    with use_route("compiled"):
        alone = model.predict_proba([text])
        np.testing.assert_allclose(alone, model.predict_proba([text, ""])[:1], atol=1e-12)


def test_long_texts_and_many_rows_score_as_short_runs_do(model):
    texts = [*topics(4000, MANY[:3], seed=1)[0], "classa1 a " * 20_000]
    with use_route("compiled"):
        found = model.predict_proba(texts)
    with use_route("plain"):
        np.testing.assert_allclose(found[::-500], model.predict_proba(texts[::-500]), atol=1e-7)


def test_many_classes_are_pruned_at_no_cost_and_load_as_they_were(tmp_path, monkeypatch):
    train, test = topics(1500, MANY, own_share=0.2), topics(1500, MANY, 1, own_share=0.2)
    pruned = TextClassifier().fit(*train)
    coef = pruned.model_.scorer.coef
    assert sparse.issparse(coef) and coef.nnz < 0.35 * np.prod(coef.shape)
    termwise.save(pruned, tmp_path / "model")
    assert (
        termwise.load(tmp_path / "model").predict_proba(test[0]) == pruned.predict_proba(test[0])
    ).all()
    for module in ("margins", "bayes"):
        monkeypatch.setattr(f"termwise.classify.learners.{module}.MOST_DENSE_CLASSES", 100)
    assert pruned.score(*test) == pytest.approx(TextClassifier().fit(*train).score(*test), abs=0.01)


@pytest.mark.parametrize("most_cells", [2**23, 100])
def test_a_stream_grows_from_few_classes_to_many(most_cells, monkeypatch, tmp_path):
    monkeypatch.setattr(learning, "_MOST_CELLS", most_cells)
    fitted = TextClassifier(n_features=2**15).partial_fit(*topics(100, MANY[:3]))
    for seed in range(1, 4):
        termwise.save(fitted.partial_fit(*topics(1200, MANY, seed)), tmp_path / "model")
        fitted = termwise.load(tmp_path / "model")
    assert sparse.issparse(fitted.model_.scorer.coef)
    assert fitted.score(*topics(500, MANY, seed=9)) > 0.9


def run(program, *arguments):
    environment = os.environ | {"TERMWISE_ROUTE": "auto"}
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.check_output(command, env=environment, text=True).split()


def test_a_fit_on_four_sentences_needs_no_compiler():
    program = """
import sys, termwise
texts, labels = ["late parcel", "快递没到", "double charge", "wrong invoice"], list("aabb")
for method in ("fit", "partial_fit"):
    model = getattr(termwise.TextClassifier(), method)(texts, labels)
    print(model.predict(["my parcel"])[0], model.explain("charge").label)
print("numba" in sys.modules)
"""
    assert run(program) == ["a", "b", "a", "b", "False"]


SERVICE = """
import logging, os, sys, threading, time, termwise
from termwise.engine.jit import dispatcher

threads, switches = set(), []
compile_kernel = dispatcher._Dispatcher.compile
def noted(self, signature):
    threads.add(threading.current_thread().name)
    return compile_kernel(self, signature)
dispatcher._Dispatcher.compile = noted
logging.getLogger("termwise").info = lambda *arguments: switches.append(arguments)

served = termwise.load(sys.argv[1])
call = getattr(served, "predict_proba", None) or served.transform
while len(switches) < int(sys.argv[2]):
    call(["w1 sport2"])
    time.sleep(0.005)
for texts in (["Ünï ΟΔΟΣ 猫が"], ["这個 e\\u0301"], [""], [], ["w1", "é"] * 150, ["w2 " * 4000]):
    call(texts)
    if hasattr(served, "explain") and texts:
        served.explain(texts[0]), served.needs_review(texts)
print(*threads)
"""


@pytest.mark.parametrize(
    ("estimator", "n_warm_ups"), [(TextClassifier(), 1), (termwise.TfidfVectorizer(), 4)]
)
def test_small_calls_never_compile_on_the_callers_thread(estimator, n_warm_ups, tmp_path):
    termwise.save(estimator.fit(*topics(100)), tmp_path / "model")
    assert run(SERVICE, tmp_path / "model", n_warm_ups) == ["termwise"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_process_may_fork_and_end_while_kernels_load(tmp_path):
    termwise.save(TextClassifier().fit(*topics(100)), tmp_path / "model")
    program = """
import os, sys, time, termwise
model = termwise.load(sys.argv[1])
def serve_until(module):
    while module not in sys.modules:
        model.predict(["sport1"])
        time.sleep(0.002)
serve_until("numba")
if not os.fork():
    with termwise.use_route("compiled"):
        print(model.predict(["food1 food2"])[0], flush=True)
    os._exit(0)
os.wait()
print(model.predict(["money1 money2"])[0])
"""
    assert run(program, tmp_path / "model") == ["food", "money"]


def test_both_routes_save_the_same_bytes(tmp_path):
    for route in ("plain", "compiled"):
        with use_route(route):
            termwise.save(TextClassifier().fit(*topics(600, MANY)), tmp_path / route)
    assert (tmp_path / "plain").read_bytes() == (tmp_path / "compiled").read_bytes()
