"""Each text's keywords: the words and set phrases that it has more than the other texts do."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termwise.analysis.preprocess import strip_tags, tidy
from termwise.analysis.scripts import COMMON_HAN
from termwise.analysis.stop_words import CODES
from termwise.classify.features.texts import Texts
from termwise.engine.csr.normalize import Scaling, scaled
from termwise.engine.runtime.dtypes import Array, Floats
from termwise.errors import InputError
from termwise.progress import tracked
from termwise.similarity.segmenting import common_segmenter
from termwise.similarity.weighing import fit_scheme
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.vocabulary.pruning import EmptyVocabularyError
from termwise.weighting.weights import SchemeConfig

_LONGEST_PHRASE = 3
_COHESION = 0.1
"""A phrase's uses over the geometric mean of its words' uses. Below this it is there by chance."""
_PHRASE_BONUS = 0.25
_LETTER_BONUS = 1e-3
"""It breaks the ties among a text's rarest words, for the longer."""
_SAMPLED_WORDS = 20_000
_STOP_SHARE = 0.15
"""The least share of the words that a language's stop list must cover, to be taken for theirs."""

_LINK = re.compile(r"https?://\S+|\bwww\.\S+|(?a:\b[\w.+-]{1,64}@[\w.-]+|@\w+)|&#?\w{1,8};")
_BREAK = re.compile(r"\b\w{1,6}n['’]t\b|['’](?:s|d|m|ll|re|ve)\b|[\t\r\n]")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_JOINERS = {"_": "_0", "-": "_1", ".": "_2"}
"""Inside a word, as in wi-fi and 3.5, these are spelled with characters that the word rule keeps."""
_INNER_JOINER = re.compile(r"_|-(?<=[a-zà-ɏ\d]-)(?=[a-zà-ɏ\d])|\.(?<=\d\.)(?=\d)")
_HAN = re.compile(f"[{COMMON_HAN}]")
_SPACE_BY_HAN = re.compile(f"(?<=[{COMMON_HAN}]) | (?=[{COMMON_HAN}])")
_WORD = r"^[\pL\pN][\pL\pN\pM\p{Cf}_·]+$"


def _prepared(text: str, is_japanese: bool) -> str:
    """Lower a text, and put a mark, which no phrase crosses, in the place of what is not prose."""
    text = strip_tags(tidy(text.lower()).replace("<", "|<"))
    text = _BREAK.sub("|", _LINK.sub("|", text))
    if is_japanese:  # Its endings and particles are hiragana, and its nouns are what lies between.
        text = _HIRAGANA.sub("|", text)
    return _INNER_JOINER.sub(lambda found: _JOINERS[found[0]], text)


def _readable(term: str) -> str:
    for joiner, spelled in reversed(_JOINERS.items()):
        term = term.replace(spelled, joiner)
    return term if term.isascii() else _SPACE_BY_HAN.sub("", term)


def _stop_list(stop_words: Any) -> frozenset[str]:
    return frozenset(CountVectorizer(stop_words=stop_words).get_stop_words() or ())


def _likely_stop_words(words: Array, uses: Array) -> frozenset[str]:
    """Return the English and Chinese lists, and that of the language which the words seem to be in."""
    import stopwordsiso

    commonest = np.argsort(-uses, kind="stable")[:_SAMPLED_WORDS]
    shares = dict(zip(words[commonest], uses[commonest] / uses.sum(), strict=True))

    def coverage(code: str) -> float:
        return sum(shares.get(word, 0) for word in stopwordsiso.stopwords(code))

    likeliest = max(sorted({*CODES.values()} - {"ja", "th"}), key=coverage)
    has_han = _HAN.search("".join(words))
    codes = ["en", *["zh"] * bool(has_han), *[likeliest] * int(coverage(likeliest) >= _STOP_SHARE)]
    return frozenset().union(*map(_stop_list, codes))


def _merits(terms: Array, uses: Array, stop_words: Any) -> Floats:
    """Return a factor for each term's weight, which is 0 if it would make no keyword."""
    parts = pc.split_pattern(pa.array(terms, pa.large_string()), " ")
    lengths = pc.list_value_length(parts).to_numpy()
    starts, is_single = lengths.cumsum() - lengths, lengths == 1
    words, word_uses = pa.array(terms[is_single], pa.large_string()), uses[is_single]
    is_content = np.asarray(pc.match_substring_regex(words, _WORD))
    has_letter = np.asarray(pc.match_substring_regex(words, r"\pL"))
    is_han = np.asarray(pc.match_substring_regex(words, _HAN.pattern))
    if isinstance(stop_words, str) and stop_words == "auto":
        stop_words = _likely_stop_words(terms[is_single][has_letter], word_uses[has_letter])
    stop_list = pa.array(list(_stop_list(stop_words)), pa.large_string())
    is_content = is_content & ~np.asarray(pc.is_in(words, stop_list))

    word = pc.index_in(parts.flatten(), words).to_numpy()
    is_keyword = np.logical_and.reduceat(is_content[word], starts) & has_letter[word[starts]]
    mean_uses = np.exp(np.add.reduceat(np.log(word_uses)[word], starts) / lengths)
    is_keyword &= is_single | ((uses > 1) & (uses >= _COHESION * mean_uses))
    # With no spaces to show where they end, three Chinese words read as a piece of a sentence.
    is_keyword &= (lengths < 3) | ~np.logical_or.reduceat(is_han[word], starts)
    letters = np.add.reduceat(np.asarray(pc.utf8_length(words))[word], starts)
    return is_keyword * (1 + _PHRASE_BONUS * (lengths - 1) + _LETTER_BONUS * letters)


def _pieces(term: str) -> list[str]:
    """Return what two keywords may not share: words without a plural s, and pairs of Han characters."""
    pieces: list[str] = []
    for word in re.split(" |_1", term):
        if _HAN.search(word):
            pieces += {first + second for first, second in pairwise(word)} or [word]
        else:
            pieces.append(word.removesuffix("s"))
    return pieces


def _without_overlaps(terms: Array, n: int) -> list[str]:
    """Take the first n terms of which no two overlap."""
    chosen: list[str] = []
    taken: set[str] = set()
    for term in terms:
        if len(chosen) == n:
            break
        if taken.isdisjoint(pieces := _pieces(term)):
            chosen.append(_readable(term))
            taken.update(pieces)
    return chosen


def extract_keywords(texts: Any, n: int = 5, stop_words: Any = "auto") -> list[list[str]]:
    """Find the words, and the phrases of up to three, that set each text apart from the others.

    No labels are needed. Keywords hold no stop word, cross no punctuation, and share no word with
    another of the same text. A phrase must occur at least twice among all the texts.

    Parameters
    ----------
    texts : iterable of str, or frame
        The texts. A frame's columns are joined, and a null is an empty text.
    n : int, default=5
        The most keywords to give for a text.
    stop_words : str, list of str or None, default="auto"
        A language or a list, as a vectorizer takes it. "auto" takes English, Chinese and the
        language whose list covers most of the texts.

    Returns
    -------
    keywords : list of list of str
        Each text's keywords in lower case, best first.

    Examples
    --------
    >>> extract_keywords(["My credit card was stolen.", "Is there a fee for a credit card?"])
    [['stolen', 'credit card'], ['fee', 'credit card']]
    """
    if n < 1:
        raise InputError(f"Cannot give {n} keywords: ask for 1 or more.")
    texts = Texts.of(texts).joined()
    segmenter = common_segmenter(texts)
    is_japanese = segmenter == "bigrams"
    vectorizer = CountVectorizer(
        token_pattern="auto+symbols",
        ngram_range=(1, _LONGEST_PHRASE),
        segmenter=None if is_japanese else segmenter,
        dtype=np.int32,
    )
    try:
        counts = vectorizer.fit_transform(_prepared(text, is_japanese) for text in texts)
    except EmptyVocabularyError:
        return [[] for _ in texts]
    terms = vectorizer.get_feature_names_out()
    merits = _merits(terms, vectorizer.term_counts_, stop_words)
    idf = fit_scheme(SchemeConfig("bm25"), counts, vectorizer.document_counts_).term_weights
    weights = scaled(counts, Scaling(idf * merits, sublinear=True))
    weights.eliminate_zeros()

    def keywords(start: int, end: int) -> list[str]:
        order = np.argsort(-weights.data[start:end], kind="stable")
        return _without_overlaps(terms[weights.indices[start:end][order]], n)

    rows = tracked(pairwise(weights.indptr.tolist()), "Choosing keywords", len(texts))
    return [keywords(start, end) for start, end in rows]
