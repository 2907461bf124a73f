"""Code that was written for scikit-learn's classes gets scikit-learn's result, or an error."""

import copy
import json
import pickle
import re
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction import text as sklearn_text

import termwise
from termwise import CountVectorizer, DictVectorizer, HashingVectorizer, TfidfVectorizer
from termwise import text as termwise_text
from tests.support import assert_same_features, assert_same_matrix

pytestmark = pytest.mark.usefixtures("route")

TEXTS = [
    "The red fox, the automatic fox",
    "A red  hen. I see-saw!",
    "red wine and a hen",
    "x_1 wine",
]
KINDS = ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"]


def both(make):
    """Build something from termwise's module, and from scikit-learn's."""
    return make(termwise_text), make(sklearn_text)


@pytest.mark.parametrize("kind", KINDS)
@given(text=st.text(st.characters(codec="ascii"), max_size=40))
def test_token_pattern_reads_as_a_regular_expression_with_the_same_tokens(kind, text):
    kind, expected = getattr(termwise_text, kind), sklearn_text.CountVectorizer().build_tokenizer()
    for own in (kind(), kind(token_pattern="auto"), kind().set_params(token_pattern="auto")):
        assert re.findall(own.token_pattern, text) == expected(text)
        assert re.findall(own.get_params()["token_pattern"], text) == expected(text)
    symbols = kind(token_pattern="auto+symbols")
    assert re.findall(symbols.token_pattern, text) == symbols.build_tokenizer()(text)


@pytest.mark.parametrize("options", [{}, {"token_pattern": "auto"}])
def test_our_parameters_mean_the_same_to_sklearns_class(options):
    ours, theirs = TfidfVectorizer(**options), sklearn_text.TfidfVectorizer()
    theirs.set_params(**{name: ours.get_params()[name] for name in theirs.get_params()})
    assert_same_features(ours, theirs, TEXTS)


@pytest.mark.parametrize(
    ("name", "terms"), [("auto", ["我", "喜欢", "猫"]), ("auto+symbols", ["我", "喜欢", "猫", "!"])]
)
@pytest.mark.parametrize("kind", KINDS)
def test_a_word_rule_survives_every_way_of_copying(kind, name, terms, tmp_path):
    kind = getattr(termwise_text, kind)
    vectorizer = kind(token_pattern=name)
    termwise.save(vectorizer, tmp_path / "model")
    for twin in (
        clone(vectorizer),
        copy.copy(vectorizer),
        pickle.loads(pickle.dumps(vectorizer)),
        termwise.load(tmp_path / "model"),
        eval(repr(vectorizer), vars(termwise_text)),
        kind(token_pattern=None).set_params(**vectorizer.get_params()),
        kind(token_pattern=json.loads(json.dumps(vectorizer.token_pattern))),
    ):
        assert twin.build_analyzer()("我喜欢猫!") == terms
    assert repr(kind(token_pattern="auto")) == f"{kind.__name__}()"


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"dtype": np.float32}])
@pytest.mark.parametrize("documents", [TEXTS, TEXTS[:1]])
def test_the_counting_class_gives_counts_on_a_tfidf_vectorizer(options, documents):
    def counts(module):
        vectorizer = module.TfidfVectorizer(**options).fit(TEXTS)
        parent = super(module.TfidfVectorizer, vectorizer)
        return parent.transform(documents), parent.fit_transform(documents)

    for ours, theirs in zip(*both(counts), strict=True):
        assert_same_matrix(ours, theirs)


class SkipGrams:
    def _word_ngrams(self, tokens, stop_words=None):
        skips = [f"{left}_{right}" for left, right in zip(tokens, tokens[2:], strict=False)]
        return super()._word_ngrams(tokens, stop_words) + skips


class BySentence:
    def build_analyzer(self):
        tokenize, stop_words = self.build_tokenizer(), self.get_stop_words()
        return lambda text: [
            term
            for part in text.split(",")
            for term in self._word_ngrams(tokenize(part), stop_words)
        ]


class Backwards:
    def _char_ngrams(self, text):
        return super()._char_ngrams(text[::-1])

    def _char_wb_ngrams(self, text):
        return super()._char_wb_ngrams(self._white_spaces.sub("-", text))[1:]


class PunctuationAsSpace:
    _white_spaces = re.compile(r"\W+")


@pytest.mark.parametrize(
    ("mixin", "options"),
    [
        (SkipGrams, {}),
        (SkipGrams, {"stop_words": "english"}),
        (BySentence, {"stop_words": ["red"]}),
        *((Backwards, {"analyzer": name}) for name in ("char", "char_wb")),
        *((PunctuationAsSpace, {"analyzer": name}) for name in ("char", "char_wb")),
    ],
)
@pytest.mark.parametrize("kind", KINDS)
def test_private_ngram_methods_take_effect(kind, mixin, options):
    ours, theirs = both(
        lambda module: type("Mine", (mixin, getattr(module, kind)), {})(
            ngram_range=(1, 3), **options
        )
    )
    assert_same_features(ours, theirs, TEXTS)
    assert_same_matrix(ours.transform(TEXTS[:1]), theirs.transform(TEXTS[:1]))


def test_a_method_assigned_to_an_instance_takes_effect():
    ours, theirs = both(lambda module: module.CountVectorizer().fit(TEXTS))
    ours.transform(TEXTS[:1])
    ours._word_ngrams = theirs._word_ngrams = lambda tokens: tokens[:2]
    assert_same_matrix(ours.transform(TEXTS[:1]), theirs.transform(TEXTS[:1]))


def test_given_tokens_and_stems_pass_through_an_override():
    kind = type("Mine", (SkipGrams, CountVectorizer), {})
    analyze = kind(input="tokens", stem_language="english").build_analyzer()
    assert analyze(["Red", "foxes", "ran"]) == ["red", "fox", "ran", "red_ran"]


class NoShortTerms:
    def _limit_features(self, X, vocabulary, high=None, low=None, limit=None):
        self.bounds = high, low, limit
        kept = sorted((term for term in vocabulary if len(term) > 3), reverse=True)
        X = X[:, [vocabulary[term] for term in kept]]
        vocabulary.clear()
        vocabulary.update({term: column for column, term in enumerate(kept)})
        return super()._limit_features(X, vocabulary, high, low, limit)


@pytest.mark.parametrize(
    "options", [{}, {"min_df": 0.3}, {"max_df": 1, "binary": True}, {"max_features": 1}]
)
@pytest.mark.parametrize("kind", KINDS[:2])
def test_an_override_of_limit_features_takes_effect(kind, options):
    ours, theirs = both(
        lambda module: type("Mine", (NoShortTerms, getattr(module, kind)), {})(**options)
    )
    assert_same_features(ours, theirs, TEXTS)
    assert ours.bounds == theirs.bounds
    assert clone(ours).fit(TEXTS).vocabulary_ == theirs.vocabulary_
    with pytest.raises(TypeError, match="_limit_features"):
        clone(ours).partial_fit(TEXTS)


def test_an_override_of_limit_features_must_keep_terms_and_columns_together():
    kind = type("Mine", (CountVectorizer,), {"_limit_features": lambda self, X, *_: X[:, :2]})
    with pytest.raises(ValueError, match="one term for each"):
        kind().fit(TEXTS)


def first_words(module):
    class FirstWords(module.CountVectorizer):
        def fit_transform(self, raw_documents, y=None):
            return super().fit_transform([text[:9] for text in raw_documents]).sqrt()

        def transform(self, raw_documents):
            return super().transform(raw_documents).sqrt()

    return FirstWords


def fits_then_transforms(module):
    class Mine(module.TfidfVectorizer):
        def fit_transform(self, raw_documents, y=None):
            return self.fit(raw_documents[:2]).transform(raw_documents)

    return Mine


def between_the_two(module):
    return type("Mine", (module.TfidfVectorizer, first_words(module)), {})


@pytest.mark.parametrize("make", [first_words, fits_then_transforms, between_the_two])
def test_public_methods_call_each_other_as_in_sklearn(make):
    ours, theirs = both(lambda module: make(module)().fit(TEXTS))
    assert ours.vocabulary_ == theirs.vocabulary_
    assert_same_matrix(ours.transform(TEXTS), theirs.transform(TEXTS))
    assert_same_features(ours, theirs, TEXTS)


def test_renamed_columns_do_not_change_inverse_transform():
    renaming = {"get_feature_names_out": lambda self: np.array(["renamed"])}
    own = type("Mine", (CountVectorizer,), renaming)()
    assert own.inverse_transform(own.fit_transform(["fox"]))[0].tolist() == ["fox"]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *((CountVectorizer, name) for name in ("_count_vocab", "_sort_features")),
        *((TfidfVectorizer, name) for name in ("_validate_vocabulary", "_check_vocabulary")),
        *((DictVectorizer, name) for name in ("_transform", "_add_iterable_element")),
        (TfidfVectorizer, "_tfidf"),
        (HashingVectorizer, "_get_hasher"),
    ],
)
def test_an_override_without_a_counterpart_is_refused(kind, name):
    own = type("Mine", (kind,), {name: lambda self, *_: None})()
    with pytest.raises(TypeError, match=f"Mine has its own {name}"):
        own.fit_transform([{"a": 1}] if kind is DictVectorizer else TEXTS)


@pytest.mark.parametrize("method", ["fit", "fit_transform", "partial_fit", "transform"])
@pytest.mark.parametrize(
    ("term", "options"),
    [
        ("red fox", {}),
        ("red fox", {"token_pattern": "[a-z]+"}),
        ("red fox", {"token_pattern": r"(\w+)"}),
        ("red fox", {"tokenizer": str.split}),
        ("red fox", {"stem_language": "english"}),
        ("don't", {"token_pattern": "[a-z]+"}),
        ("the", {"token_pattern": "[a-z]+", "stop_words": ["the"]}),
        ("café", {"token_pattern": r"\S+", "strip_accents": "ascii"}),
        ("red", {"tokenizer": str.split, "ngram_range": (2, 2)}),
        ("a  b", {"analyzer": "char", "ngram_range": (1, 4)}),
    ],
)
def test_a_dead_term_gets_one_warning_however_it_is_first_used(term, options, method):
    use = getattr(CountVectorizer(vocabulary=[term], **options), method)
    with pytest.warns(UserWarning, match="can never match") as caught:
        use(TEXTS)
        if method in ("partial_fit", "transform"):
            use(TEXTS)
    assert len(caught) == 1


def test_one_dead_term_is_found_among_many():
    terms = [f"w{number}" for number in range(20_000)]
    terms.insert(12_346, "red fox")
    with pytest.warns(UserWarning, match=r"such as \['red fox'\]"):
        CountVectorizer(vocabulary=terms).fit(TEXTS)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("red fox,hen", {"token_pattern": "[^,]+", "ngram_range": (1, 2)}),
        ("red fox,hen,old owl", {"token_pattern": "[^,]+", "ngram_range": (2, 2)}),
        ("<red fox> <a>", {"token_pattern": "<(.+?)>"}),
        ("#red #a", {"token_pattern": r"(?<=#)\w+"}),
        ("red fox,hen", {"tokenizer": lambda text: text.split(",")}),
        (["Red Fox", "hen"], {"tokenizer": list, "preprocessor": list}),
        (["red fox", "!"], {"input": "tokens"}),
        ("Red Fox", {"analyzer": str.split}),
        ("running foxes", {"stem_language": "english", "ngram_range": (1, 2)}),
        ("a red\t fox ", {"analyzer": "char_wb", "ngram_range": (4, 5)}),
    ],
)
def test_no_term_that_a_text_gave_is_called_dead(text, options):
    terms = CountVectorizer(**options).fit([text]).vocabulary_
    with warnings.catch_warnings(action="error"):
        CountVectorizer(vocabulary=terms, **options).transform([text])
