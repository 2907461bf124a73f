"""The counterpart of `sklearn.feature_extraction.text`."""

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from termwise.analysis.preprocess import strip_accents_ascii, strip_accents_unicode, strip_tags
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.hashing import HashingVectorizer
from termwise.vectorizers.tfidf import TfidfVectorizer
from termwise.weighting.tfidf import TfidfTransformer

__all__ = [
    "ENGLISH_STOP_WORDS",
    "CountVectorizer",
    "HashingVectorizer",
    "TfidfTransformer",
    "TfidfVectorizer",
    "strip_accents_ascii",
    "strip_accents_unicode",
    "strip_tags",
]
