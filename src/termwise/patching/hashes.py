"""`HashingVectorizer.transform` and `FeatureHasher.transform`."""

from functools import partial
from itertools import chain, filterfalse
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer

from termwise.engine.buffers.from_str import hold_only_str, pack_texts
from termwise.engine.buffers.strings import Strings
from termwise.engine.csr.assemble import OutputFormat, stack
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.runtime.dtypes import INT32_MAX, offsets_of, row_offsets
from termwise.engine.termdict.murmur import hash_columns, hash_signs, murmur
from termwise.patching.documents import (
    check_supported,
    has_own_terms,
    is_collection,
    job_for,
    peek,
    word_rule_for,
)
from termwise.patching.replacement import Hooks, Replacement, Unsupported
from termwise.patching.samples import check_floats, count_items, read_features
from termwise.patching.tfidf import normalize_in_place
from termwise.vectorizers.counting.counters import HashingCounter
from termwise.vectorizers.inputs.items import Features

_HOOKS = Hooks(HashingVectorizer, "_get_hasher")
_SURROGATES = "scikit-learn refuses to hash a lone surrogate"


def _n_columns(hasher: Any) -> int:
    if not (isinstance(hasher.n_features, Integral) and 1 <= int(hasher.n_features) <= INT32_MAX):
        raise Unsupported(f"n_features is {hasher.n_features}")
    return int(hasher.n_features)


def _check_terms_encode(vectorizer: Any, documents: Any) -> None:
    """Hand back documents unless every term is sure to be a str with a form in UTF-8."""
    if has_own_terms(vectorizer):
        raise Unsupported("the terms come from a callable")
    if vectorizer.analyzer == "word" and word_rule_for(vectorizer.token_pattern):
        return  # A surrogate is never part of a word.
    is_given_text = vectorizer.input == "content" and vectorizer.preprocessor is None
    if not (is_given_text and is_collection(documents)) or callable(vectorizer.strip_accents):
        raise Unsupported(f"{_SURROGATES}, and these texts cannot be searched for one beforehand")
    try:
        for text in filterfalse(str.isascii, documents):
            text.encode()
    except (TypeError, UnicodeEncodeError):
        raise Unsupported(f"some document is not a str, or {_SURROGATES}") from None


def hash_documents(original: Any, self: Any, X: Any) -> Matrix:
    _HOOKS.refuse_overrides(self)
    check_supported(self, X)
    n_columns = _n_columns(self)
    if self.dtype not in (np.float64, np.float32, np.int64, np.int32, float, int):
        raise Unsupported(f"dtype is {self.dtype}")
    _check_terms_encode(self, X)
    documents, is_small = peek(self, X)
    if is_small:
        rows = self._get_hasher().transform(map(self.build_analyzer(), documents))
    else:
        job = job_for(self, documents)
        blocks = list(
            job.run(partial(HashingCounter, job.config, n_columns, bool(self.alternate_sign)))
        )
        if not blocks:
            raise Unsupported("there are no documents")
        rows = stack(blocks, n_columns, OutputFormat(np.dtype(self.dtype)), job.compiled)
    if self.binary:
        rows.data[:] = 1
    return rows if self.norm is None else normalize_in_place(rows, self.norm)


def _read(samples: Any, input_type: Any) -> Features:
    if input_type in ("dict", "pair"):
        return read_features(
            samples, count_items(samples, dict if input_type == "dict" else list), "="
        )
    if input_type != "string":
        raise Unsupported(f"input_type is {input_type}")
    n_items, names = count_items(samples, list, tuple), list(chain.from_iterable(samples))
    if not hold_only_str([names]):
        raise Unsupported("some name is not a str")
    return Features(pack_texts(names), np.ones(n_items), row_offsets(samples))


def _has_surrogate(names: Strings) -> bool:
    """Look for the bytes ED A0 to ED BF, with which only a surrogate starts."""
    leads = np.flatnonzero(names.data[: names.ends.max(initial=0)] == 0xED)
    return bool((names.data[leads + 1] >= 0xA0).any())


def hash_samples(original: Any, self: Any, raw_X: Any) -> Matrix:
    check_floats(self.dtype)
    n_columns = _n_columns(self)
    names, numbers, offsets = _read(raw_X, self.input_type)
    assert isinstance(names, Strings)
    if _has_surrogate(names):
        raise Unsupported(_SURROGATES)
    is_stored = numbers != 0
    hashes, numbers = murmur(*names)[is_stored], numbers[is_stored]
    if self.alternate_sign:
        numbers *= hash_signs(hashes)
    parts = numbers, hash_columns(hashes, n_columns), offsets_of(is_stored)[offsets]
    matrix = sparse.csr_matrix(parts, (len(raw_X), n_columns), self.dtype)
    matrix.sum_duplicates()  # SciPy's order of adding, and so its rounding.
    return configured_csr(matrix)


REPLACEMENTS = (
    Replacement(HashingVectorizer, "transform", hash_documents),
    Replacement(FeatureHasher, "transform", hash_samples),
)
