"""An encoder's files give the vectors that its settings describe."""

import sys

import numpy as np
import pytest

from termwise import TextClassifier
from termwise.classify.encoder.vectors import CachedEncoder
from termwise.errors import InputError
from tests.support import AWKWARD, prose

POOLING = "1_Pooling/config.json"
PROMPT = {
    "config_sentence_transformers.json": {"prompts": {"q": "say "}, "default_prompt_name": "q"}
}
DENSE = {"modules.json": [{"type": "sentence_transformers.models.Dense"}]}
ALL = "[CLS] goal [UNK] soup [SEP]"


def mean(tokens):
    return tokens.mean(axis=0)


@pytest.mark.parametrize(
    ("settings", "tokens", "pool"),
    [
        ({}, ALL, mean),
        ({POOLING: {"pooling_mode_cls_token": True}}, "[CLS]", mean),
        (
            {POOLING: {"pooling_mode_mean_tokens": False, "pooling_mode_lasttoken": True}},
            "[SEP]",
            mean,
        ),
        ({POOLING: {"pooling_mode_max_tokens": True}}, ALL, lambda own: own.max(axis=0)),
        ({POOLING: {"pooling_mode": "weightedmean"}}, ALL, lambda own: [1, 2, 3, 4, 5] @ own),
        (
            {POOLING: {"pooling_mode": ["cls", "mean_sqrt_len_tokens"]}},
            ALL,
            lambda own: np.append(own[0], own.sum(axis=0) / 5**0.5),
        ),
        ({"sentence_bert_config.json": {"max_seq_length": 3}}, "[CLS] goal [SEP]", mean),
        ({"tokenizer_config.json": {"model_max_length": 3}}, "[CLS] goal [SEP]", mean),
        ({"tokenizer_config.json": {"model_max_length": 10**30}}, ALL, mean),
        (
            {"sentence_bert_config.json": {"do_lower_case": True}},
            "[CLS] goal bank soup [SEP]",
            mean,
        ),
        (PROMPT, "[CLS] say goal [UNK] soup [SEP]", mean),
        ({**PROMPT, POOLING: {"include_prompt": False}}, "goal [UNK] soup [SEP]", mean),
    ],
)
def test_pooling_prefix_and_length_follow_the_files(
    settings, tokens, pool, make_encoder, token_vectors
):
    expected = pool(np.array([token_vectors[token] for token in tokens.split()]))
    found = CachedEncoder(make_encoder(settings))(["a longer text, beside it", "goal Bank soup"])[1]
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-6)


def test_a_step_after_pooling_must_be_in_the_graph(make_encoder, token_vectors):
    with pytest.raises(InputError, match="its step Dense is not in the ONNX file"):
        CachedEncoder(make_encoder(DENSE))(["goal"])
    found = CachedEncoder(make_encoder(DENSE, output="sentence_embedding"))(["goal"])[0]
    expected = np.min([token_vectors[token] for token in ("[CLS]", "goal", "[SEP]")], axis=0)
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-6)


@pytest.mark.parametrize("quantised", [False, True])
def test_a_vector_does_not_depend_on_its_neighbours(quantised, make_encoder, token_vectors):
    rng, words = np.random.default_rng(0), np.array([*token_vectors] * 9 + AWKWARD, object)
    texts = [" ".join(rng.choice(words, rng.integers(4))) for _ in range(200)] + ["goal " * 10**5]
    encoder = CachedEncoder(make_encoder(quantised=quantised)).encoder
    np.testing.assert_array_equal(encoder(texts), [encoder([text])[0] for text in texts])


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "config.json"])
@pytest.mark.parametrize("content", ["", "version https://git-lfs.github.com/spec/v1"])
def test_a_broken_file_is_bad_input(name, content, make_encoder):
    folder = make_encoder()
    (folder / name).write_text(content)
    with pytest.raises(InputError, match="cannot be used"):
        CachedEncoder(folder)(["goal"])


@pytest.mark.parametrize("name", ["onnxruntime", "tokenizers"])
def test_a_missing_library_names_the_extra(name, make_encoder, monkeypatch):
    folder = make_encoder()
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ModuleNotFoundError, match=rf"needs {name}.*\.\[encoder\]"):
        CachedEncoder(folder)(["goal"])


def test_the_classes_names_count_as_rows_unless_they_mislead(make_encoder):
    texts = [f"{word} {other}" for word in ("goal", "bank", "soup") for other in prose(4, length=1)]
    for names, extra_rows in ((["sport", "money", "food"], 3), (["money", "food", "sport"], 0)):
        model = TextClassifier(encoder=make_encoder()).fit(texts, np.repeat(names, 4))
        assert len(model.model_.encoder.kernel.centres) == len(texts) + extra_rows
