"""Libraries that need scikit-learn's own classes work under the patch."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from termwise import patch_sklearn
from tests.support import topics

TEXTS, LABELS = topics(200)


@pytest.fixture
def model(log):
    with patch_sklearn():
        fitted = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(TEXTS, LABELS)
        assert "CountVectorizer.fit_transform ran on termwise." in log.messages
        yield fitted


def test_eli5_highlights_the_words(model):
    eli5 = pytest.importorskip("eli5")
    explanation = eli5.explain_prediction(model[1], "w1 food1", vec=model[0], targets=["food"])
    (spans,) = explanation.targets[0].weighted_spans.docs_weighted_spans
    assert max(spans.spans, key=lambda span: span[2])[:2] == ("food1", [(3, 8)])


def test_an_onnx_export_predicts_the_same(model):
    skl2onnx, onnxruntime = pytest.importorskip("skl2onnx"), pytest.importorskip("onnxruntime")
    texts = np.array(TEXTS)[:, None]
    options = {TfidfVectorizer: {"locale": "C"}, LogisticRegression: {"zipmap": False}}
    exported = skl2onnx.to_onnx(model, texts, options=options).SerializeToString()
    labels, probabilities = onnxruntime.InferenceSession(exported).run(None, {"X": texts})
    assert labels.tolist() == model.predict(TEXTS).tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(TEXTS), atol=1e-5)


def test_skops_trusts_the_model_and_gives_it_back(model):
    skops = pytest.importorskip("skops.io")
    loaded = skops.loads(skops.dumps(model))
    np.testing.assert_array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))
