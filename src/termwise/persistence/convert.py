"""Converting estimators to and from scikit-learn's, with their fitted state."""

from collections.abc import Callable
from copy import deepcopy
from types import ModuleType
from typing import Any

import numpy as np
from sklearn import feature_extraction
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

import termwise
from termwise.analysis.word_rule import RULE_OF_PATTERN, SKLEARN_PATTERN, WordRule
from termwise.engine.csr.normalize import Scaling
from termwise.errors import InputError
from termwise.persistence.codec import ESTIMATORS, class_in
from termwise.vectorizers.base import TextVectorizer
from termwise.vectorizers.vocabulary.terms import WatchedDict
from termwise.weighting.tfidf import as_weights

_ONLY_OURS = "TermWeighter", "TextClassifier", "TextIndex"
_CONVERTIBLE = [name for name in ESTIMATORS if name not in _ONLY_OURS]
_COPIED = "fixed_vocabulary_", "feature_names_", "n_features_in_", "feature_names_in_"


def _check_kind(estimator: Any, package: ModuleType) -> str:
    """Return the estimator's class name, if it is exactly one of the package's own classes."""
    name = type(estimator).__name__
    if name not in _CONVERTIBLE or type(estimator) is not class_in(package, name):
        raise TypeError(
            f"Cannot convert a {type(estimator).__module__}.{name}: give one of "
            f"{package.__name__}'s own {', '.join(_CONVERTIBLE)}, not a subclass."
        )
    replaced = [own for own in vars(estimator) if callable(getattr(type(estimator), own, None))]
    if replaced:
        raise TypeError(f"Cannot convert this {name}: its method {replaced[0]} has been replaced.")
    return name


def _copy_state(source: Any, target: Any) -> None:
    if type(source).__name__ == "TfidfTransformer" and hasattr(source, "idf_"):
        target.idf_ = deepcopy(source.idf_)
    if (columns := getattr(source, "vocabulary_", None)) is not None:
        kind = WatchedDict if isinstance(target, TextVectorizer) else dict
        terms = sorted(columns, key=columns.get)
        target.vocabulary_ = kind((term, int(columns[term])) for term in terms)
    for attribute in _COPIED:
        if (value := getattr(source, attribute, None)) is not None:
            setattr(target, attribute, deepcopy(value))


def _found_idf(transformer: Any) -> Any:
    """Return a fitted `TfidfTransformer`'s idf, or None if it uses none. Raise if it was lost."""
    idf = getattr(transformer, "idf_", None)
    if idf is None and getattr(transformer, "use_idf", True):
        raise InputError(
            "Cannot convert this estimator: it is fitted and has use_idf=True, but no idf_ was found. "
            "If an older scikit-learn pickled it, read idf_ under that version and assign it under "
            "this one. Otherwise fit it again."
        )
    return idf


def _scaling_of(vectorizer: Any) -> Scaling:
    """Read the inner transformer: parameters changed since the fit do not count until the next."""
    transformer: Any = getattr(vectorizer, "_tfidf", None)
    idf = _found_idf(transformer)
    _check_kind(transformer, feature_extraction)
    weights = None if idf is None else as_weights(idf).copy()
    return Scaling(weights, transformer.sublinear_tf, transformer.norm)


def _each_step(pipeline: Pipeline, convert: Callable[[Any], Any], package: ModuleType) -> Pipeline:
    """Convert the steps that are the package's own, and keep the others."""

    def is_convertible(step: Any) -> bool:
        return isinstance(step, Pipeline) or type(step).__module__.startswith(package.__name__)

    steps = [(key, convert(step) if is_convertible(step) else step) for key, step in pipeline.steps]
    return Pipeline(steps)


def from_sklearn(estimator: BaseEstimator) -> Any:
    """Convert one of `sklearn.feature_extraction`'s estimators to termwise's, with its fitted state.

    Parameters
    ----------
    estimator : estimator or Pipeline
        One of scikit-learn's own classes, not a subclass. A pipeline's other steps are kept as they are.

    Returns
    -------
    converted : estimator or Pipeline
        It gives the same output, and so keeps scikit-learn's token pattern.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from_sklearn(CountVectorizer().fit(["to be"])).transform(["not to be"]).toarray()
    array([[1, 1]])
    """
    if isinstance(estimator, Pipeline):
        return _each_step(estimator, from_sklearn, feature_extraction)
    kind = class_in(termwise, _check_kind(estimator, feature_extraction))
    ours = kind(**estimator.get_params(deep=False))
    if getattr(ours, "token_pattern", None) in RULE_OF_PATTERN:  # To scikit-learn, just a pattern.
        ours.token_pattern = f"{estimator.token_pattern}(?#regex)"
    _copy_state(estimator, ours)
    is_fitted = hasattr(estimator, "_tfidf") or hasattr(estimator, "vocabulary_")
    if isinstance(ours, termwise.TfidfTransformer) and hasattr(estimator, "n_features_in_"):
        _found_idf(estimator)
    elif isinstance(ours, termwise.TfidfVectorizer) and is_fitted:
        ours.set_scaling(_scaling_of(estimator))
    return ours


def _text_parameters(vectorizer: TextVectorizer) -> dict[str, Any]:
    """Return the parameters that must change for scikit-learn to find the same terms."""
    if vectorizer.input == "tokens" or vectorizer.missing != "error" or vectorizer.stem_language:
        raise InputError(
            'scikit-learn has nothing like input="tokens", missing="empty" or stem_language, so it '
            "cannot give the same output."
        )
    changed: dict[str, Any] = {}
    if vectorizer.token_pattern in RULE_OF_PATTERN:
        tokenize = vectorizer.build_tokenizer() if vectorizer.analyzer == "word" else None
        changed = {"token_pattern": SKLEARN_PATTERN if tokenize is None else None}
        if isinstance(tokenize, WordRule):
            changed["tokenizer"] = tokenize
    if vectorizer.stop_words is not None and vectorizer.stop_words != "english":
        changed["stop_words"] = sorted(vectorizer.get_stop_words() or ())
    return changed


def to_sklearn(estimator: BaseEstimator) -> Any:
    """Convert one of termwise's estimators to scikit-learn's, with its fitted state.

    Parameters
    ----------
    estimator : estimator or Pipeline
        A class that scikit-learn has too, not a subclass. A pipeline may have steps from elsewhere.

    Returns
    -------
    converted : estimator or Pipeline
        It gives the same output. The default word rule goes along as its `tokenizer`, so it still
        needs termwise, unless the estimator had an explicit `token_pattern`.

    Raises
    ------
    InputError
        If an option, such as `stem_language`, has no counterpart in scikit-learn.

    Examples
    --------
    >>> converted = to_sklearn(termwise.CountVectorizer().fit(["to be"]))
    >>> type(converted).__module__
    'sklearn.feature_extraction.text'
    """
    if isinstance(estimator, Pipeline):
        return _each_step(estimator, to_sklearn, termwise)
    kind = class_in(feature_extraction, _check_kind(estimator, termwise))
    parameters = estimator.get_params(deep=False)
    if isinstance(estimator, TextVectorizer):
        parameters.update(_text_parameters(estimator))
    if np.any(np.not_equal(parameters.get("stride", 1), 1)):
        raise InputError("scikit-learn has no stride, so it cannot give the same output.")
    theirs = kind(**{name: parameters[name] for name in kind().get_params()})
    if isinstance(estimator, termwise.TfidfVectorizer) and hasattr(estimator, "vocabulary_"):
        scaling = estimator.fitted_scaling()
        theirs._tfidf = feature_extraction.text.TfidfTransformer(
            norm=scaling.norm, use_idf=scaling.weights is not None, sublinear_tf=scaling.sublinear
        )
        theirs._tfidf.n_features_in_ = len(estimator.vocabulary_)
        if scaling.weights is not None:
            theirs._tfidf.idf_ = scaling.weights.copy()
    _copy_state(estimator, theirs)
    return theirs
