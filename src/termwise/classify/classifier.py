"""`TextClassifier`: raw text and labels in, a calibrated and explained classifier out."""

import os
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from termwise.classify.encoder.vectors import EncoderParameter
from termwise.classify.explanation import Explanation, explain, top_terms
from termwise.classify.features.settings import WEIGHTS_A_VIEW, AutoSettings
from termwise.classify.model import Model
from termwise.classify.training.encoding import EncodedRows
from termwise.classify.training.examples import CorpusSummary, Examples
from termwise.classify.training.fit import Trained, train
from termwise.classify.training.folds import seed_from
from termwise.classify.training.learning import BAYES, MARGINS
from termwise.classify.training.online import learn_more, restored_column, saved_column
from termwise.classify.training.shards import InMemory, Shards
from termwise.docstrings import borrows_from
from termwise.engine.runtime.dtypes import Array, Flags, Floats
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.metrics import f1
from termwise.state import State, keep_parameters
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.hashing import N_FEATURES
from termwise.weighting.labels import Labels, class_array, class_number, joined_classes
from termwise.weighting.schemes import SCHEMES

_STREAM_FEATURES = 2**20
_AUTO = StrOptions({"auto"})
_POSITIVE = Interval(Real, 0, None, closed="neither")
_NOT_NEGATIVE = Interval(Real, 0, None, closed="left")


def _stream_features(n_classes: int) -> int:
    """Return the largest power of two, up to 2**20, that keeps a view within its weights."""
    return min(_STREAM_FEATURES, 1 << (WEIGHTS_A_VIEW // n_classes).bit_length() - 1)


@borrows_from(CountVectorizer)
class TextClassifier(ClassifierMixin, BaseEstimator):
    """Classify raw text, with calibrated probabilities and explanations.

    Parameters on "auto" adapt to the script, length and size of the training text.

    Parameters
    ----------
    scheme : str or callable, default="auto"
        How terms are weighted: any scheme of `TermWeighter`. "auto" is "entropy", or "nb-ratio" for
        many long texts in two classes.
    scheme_options : dict or None, default=None
        Keyword arguments for the scheme.
    sublinear_tf : "auto" or bool, default="auto"
        Whether a count becomes 1 + ln(count). "auto" does so except under the paper's schemes.
    learner : {"svm", "logistic", "nb", "complement-nb"} or estimator, default="svm"
        What is fitted to the weighted terms. A model with a scikit-learn classifier cannot be saved.
    ngram_range : "auto" or tuple of (int, int), default="auto"
        The shortest and the longest n-grams of words.
    char_ngram_range : "auto", tuple of (int, int) or None, default="auto"
        The same for characters within words. None leaves characters out, and so does "auto" if
        `ngram_range` or `stop_words` is set.
    token_pattern : str or None, default=None
        What a word is, as in `CountVectorizer`. None keeps punctuation and one-letter words too,
        unless `ngram_range` or `stop_words` is set.
    {stop_words, lowercase, strip_accents, segmenter, user_words, stem_language}
    min_df : "auto" or int, default="auto"
        Drop terms that are in fewer documents. "auto" is 2 above 3 million characters, or else 1.
    max_features : "auto", int or None, default="auto"
        Keep this many of the commonest words, and as many character n-grams, for each text column.
        "auto" is 2**27 divided by the number of classes.
    n_features : int or None, default=None
        Hash words into this many columns, and characters into as many, and keep what `partial_fit`
        needs. None keeps a vocabulary in `fit`, and in `partial_fit` means 2**20, or fewer
        above 128 classes.
    lead_weight : float, default=0.0
        What a word in a text's first 100 characters counts, on top of its 1.
    C : "auto" or float, default="auto"
        The cost of an error, for "svm" and "logistic". Lower values regularise more.
    balance : float, default=0.75
        How much rare classes are favoured: from 0, where all rows cost alike, to 1, where all classes do.
    alpha : "auto" or float, default="auto"
        Naive Bayes's smoothing. "auto" takes the best on held-out rows.
    nb_blend : "auto" or float, default="auto"
        How much naive Bayes is added to the scores of "svm" or "logistic", if held-out rows show no
        harm. "auto" is 0.5 for an SVM on short texts, and otherwise 0.
    encoder : str, path, callable or None, default=None
        A sentence encoder to use beside the terms: a name on the Hugging Face Hub, which `fit`
        downloads, a folder, or a function from a list of texts to their vectors. Held-out rows decide
        how much it counts. Names and folders need the extra `encoder`, and an ONNX file.
    random_state : int, RandomState or None, default=0
        Seeds the folds. With an int, the same data and parameters always give the same model.
    n_jobs : int or None, default=-1
        The number of threads: -1 is all cores and None is one. Results never depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels: sorted, or in the order of the columns of an indicator matrix.
    feature_names_in_ : ndarray of str
        The names of the text columns, if `X` had any.
    held_out_ : dict
        `rows`, `accuracy`, `macro_f1` and `micro_f1` on the rows that were held out for tuning.
    model_ : Model
        All that prediction needs. Its parts may change in any release.

    Examples
    --------
    >>> texts = ["goal in extra time", "a late goal", "rates rise again", "bank cuts rates"]
    >>> model = TextClassifier().fit(texts, ["sport", "sport", "money", "money"])
    >>> model.predict(["what a goal"]).tolist(), model.explain("what a goal").reasons(1)
    (['sport'], ['goal'])
    """

    _parameter_constraints = {
        "scheme": [StrOptions({"auto", *SCHEMES}), callable],
        "scheme_options": [dict, None],
        "sublinear_tf": [_AUTO, "boolean"],
        "learner": [StrOptions({*MARGINS, *BAYES}), HasMethods(["fit", "predict"])],
        "ngram_range": [_AUTO, tuple],
        "char_ngram_range": [_AUTO, tuple, None],
        "min_df": [_AUTO, Interval(Integral, 1, None, closed="left")],
        "n_features": [*N_FEATURES, None],
        "lead_weight": [_NOT_NEGATIVE],
        "C": [_AUTO, _POSITIVE],
        "balance": [Interval(Real, 0, 1, closed="both")],
        "alpha": [_AUTO, _POSITIVE],
        "nb_blend": [_AUTO, _NOT_NEGATIVE],
        "encoder": [str, os.PathLike, callable, None],
        "random_state": [Interval(Integral, 0, None, closed="left"), np.random.RandomState, None],
        "n_jobs": [Integral, None],
    }
    _trained: Trained | None = None
    """All of the fitted state, so that a fit replaces it in one step or not at all."""
    encoder: EncoderParameter | None

    def __init__(
        self,
        *,
        scheme: str | Callable[..., Any] = "auto",
        scheme_options: Mapping[str, Any] | None = None,
        sublinear_tf: bool | str = "auto",
        learner: Any = "svm",
        ngram_range: tuple[int, int] | str = "auto",
        char_ngram_range: tuple[int, int] | str | None = "auto",
        token_pattern: str | None = None,
        stop_words: str | Iterable[str] | None = None,
        lowercase: bool = True,
        strip_accents: str | None = None,
        segmenter: str | None = "auto",
        user_words: Iterable[str] | None = None,
        stem_language: str | None = None,
        min_df: int | str = "auto",
        max_features: int | str | None = "auto",
        n_features: int | None = None,
        lead_weight: float = 0.0,
        C: float | str = "auto",
        balance: float = 0.75,
        alpha: float | str = "auto",
        nb_blend: float | str = "auto",
        encoder: EncoderParameter | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        keep_parameters(self, locals())

    def fit(self, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from texts and labels.

        Parameters
        ----------
        X : iterable of str, frame, dict of columns or list of dicts
            One column of texts, or a table of several. A null is an empty text.
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            A label for each row, a list of labels for each row, or an indicator matrix of 0 and 1.
        sample_weight : array-like of shape (n_rows,) or None, default=None
            What an error on each row costs. A row of weight 0 is left out.
        groups : array-like of shape (n_rows,) or None, default=None
            Rows with equal values, such as one customer's, are held out together.

        Returns
        -------
        self : TextClassifier
            The fitted classifier.
        """
        self._validate_params()
        with thread_limit(self.n_jobs):
            return self.fit_shards(InMemory(Examples.of(X, y, sample_weight, groups)))

    @borrows_from(fit)
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, *, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Learn from one more batch, on hashed features.

        "svm" and "logistic" lean towards recent batches, so shuffle rows that are sorted by class.

        Parameters
        ----------
        {X, y}
        classes : array-like or None, default=None
            Labels that are still to come. Later batches may bring new ones in any case.
        {sample_weight, groups}

        Returns
        -------
        self : TextClassifier
            The fitted classifier.
        """
        self._validate_params()
        if self.learner not in MARGINS + BAYES:
            raise InputError(f"partial_fit needs one of the learners {MARGINS + BAYES}.")
        trained = self._trained
        if self.encoder is not None or (trained is not None and trained.model.encoder is not None):
            raise InputError(
                "An encoder cannot learn from a stream (partial_fit, --stream): fit all rows at "
                "once, or leave the encoder out."
            )
        if trained is not None and not trained.columns:
            raise InputError("partial_fit cannot go on from a vocabulary: fit with n_features set.")
        with thread_limit(self.n_jobs):
            examples = Examples.of(
                trained.model.read(X) if trained else X, y, sample_weight, groups
            )
            labels = (
                examples.labels.matched_to(trained.model.classes) if trained else examples.labels
            )
            if classes is not None:
                labels = labels.among(joined_classes(labels.classes, class_array(classes)))
            examples = examples._replace(labels=labels)
            if not examples.texts.n_rows:
                return self
            if trained is None:
                return self._train(InMemory(examples), CorpusSummary.of(examples), is_stream=True)
            self._trained = learn_more(trained, examples)
        return self

    def fit_shards(self, examples: Shards[Examples], check_classes: bool = True) -> Self:
        """Learn from rows that are already read, in memory or on a cluster.

        Parameters
        ----------
        examples : Shards
            The rows, as `termwise.dask` and cross-validation hold them.
        check_classes : bool, default=True
            Whether to refuse labels that nothing can be learned from. A fold may have such.

        Returns
        -------
        self : TextClassifier
            The fitted classifier.
        """
        self._validate_params()
        if self.encoder is not None and not isinstance(examples, InMemory):
            raise InputError(
                "An encoder cannot be trained on Dask (--scheduler): fit in one process, or leave "
                "the encoder out."
            )
        summary = examples.total(CorpusSummary.of)
        return self._train(examples, summary.checked() if check_classes else summary)

    def fit_batches(self, batches: Iterable[Mapping[str, Any]]) -> Self:
        """Learn from a stream, forgetting any earlier fit. If it fails half way, nothing changes.

        Parameters
        ----------
        batches : iterable of dict
            The keyword arguments for each call of `partial_fit`.

        Returns
        -------
        self : TextClassifier
            The fitted classifier.
        """
        learner = clone(self)
        for batch in batches:
            learner.partial_fit(**batch)
        self._trained = learner._trained
        return self

    def _train(self, examples: Shards, summary: CorpusSummary, is_stream: bool = False) -> Self:
        """A column without text is left out, unless later batches may bring it some."""
        n_features = self.n_features or (
            _stream_features(len(summary.task.classes)) if is_stream else None
        )
        text_stats, task = summary.text_stats, summary.task
        auto_settings = [
            AutoSettings(
                self, text_stats, column, len(task.classes), task.multilabel, n_features, is_stream
            )
            for column in np.flatnonzero(text_stats.characters + is_stream).tolist()
        ]
        with thread_limit(self.n_jobs):
            encoded = None
            if self.encoder is not None and auto_settings:
                encoded = examples.total(EncodedRows.of, self.encoder, self.balance)
            seed = seed_from(self.random_state)
            self._trained = train(examples, summary, auto_settings, seed, encoded)
        return self

    @borrows_from(fit)
    def predict(self, X: Any) -> Any:
        """Predict each row's label or labels.

        Parameters
        ----------
        {X}

        Returns
        -------
        labels : ndarray or list of lists
            In the form that `fit` was given: labels, lists of labels, or an indicator matrix.
        """
        with thread_limit(self.n_jobs):
            return self.model_.predict_labels(X)

    @borrows_from(fit)
    def predict_proba(self, X: Any) -> Floats:
        """Predict calibrated probabilities.

        Parameters
        ----------
        {X}

        Returns
        -------
        probabilities : ndarray of shape (n_rows, n_classes)
            In the order of `classes_`. A row adds up to 1, unless rows can have several labels.
        """
        with thread_limit(self.n_jobs):
            return self.model_.probabilities(X)

    @borrows_from(fit)
    def decision_function(self, X: Any) -> Floats:
        """Compute the scores that predictions and probabilities come from.

        Parameters
        ----------
        {X}

        Returns
        -------
        scores : ndarray of shape (n_rows, n_classes) or (n_rows,)
            A score for each class; for two classes, the second's less the first's.
        """
        with thread_limit(self.n_jobs):
            scores = self.model_.scores(X)
        is_binary = scores.shape[1] == 2 and not self.model_.multilabel
        return scores[:, 1] - scores[:, 0] if is_binary else scores

    @borrows_from(fit)
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure how often the predictions are right.

        Parameters
        ----------
        {X}
        {y}
        sample_weight : array-like of shape (n_rows,) or None, default=None
            How much each row counts.

        Returns
        -------
        score : float
            The accuracy or, if rows can have several labels, the micro-F1.
        """
        predicted = Labels.of(self.predict(X)).matched_to(self.classes_)
        actual = Labels.of(y, predicted.membership.shape[0]).matched_to(self.classes_)
        classes = joined_classes(predicted.classes, actual.classes)
        ours, theirs = (labels.among(classes).membership for labels in (predicted, actual))
        weights = np.ones(ours.shape[0]) if sample_weight is None else np.asarray(sample_weight)
        hits, chosen, true = (
            weights @ table.sum(axis=1) for table in (ours * theirs, ours, theirs)
        )
        return float(f1(hits, chosen, true)) if chosen + true else 1.0

    def threshold_for(self, precision: float = 0.95) -> float:
        """Find the confidence from which new predictions will reach a precision.

        Parameters
        ----------
        precision : float, default=0.95
            The share of the predictions that must be right.

        Returns
        -------
        threshold : float
            The lowest confidence from which the held-out rows show that precision, at the lower end of
            its 95% interval. It is at least 0.5, and infinity if no confidence was that reliable.
        """
        return self.model_.held_out.threshold_for(precision)

    @borrows_from(fit)
    def needs_review(self, X: Any, precision: float = 0.95) -> Flags:
        """Flag the rows that a person should see.

        A row is flagged if its confidence is under `threshold_for(precision)`, if no class scores
        higher than a wrong one might, or if the model knows too few of its words.

        Parameters
        ----------
        {X}
        precision : float, default=0.95
            The share of the other rows that must be right.

        Returns
        -------
        flags : ndarray of bool, of shape (n_rows,)
            True for the rows to review.
        """
        model = self.model_
        with thread_limit(self.n_jobs):
            predictions = map(model.predict, model.batches(model.read(X)))
            return np.concatenate([model.needs_review(own, precision) for own in predictions])

    def explain(self, text: Any, label: Any = None, against: Any = None) -> Explanation:
        """Share out one text's score among its terms.

        Parameters
        ----------
        text : str, dict, list or data frame
            The text or, for several text columns, one for each. A data frame must have one row.
        label : str, number or None, default=None
            The class to explain. None is the best one.
        against : str, number or None, default=None
            The class whose score is subtracted. None is the best of the others or, if rows can have
            several labels, no class.

        Returns
        -------
        explanation : Explanation
            Its `contributions`, which are pairs of a term and a value, and its `intercept` add up to
            its `score`. `reasons(n)` gives the strongest terms.
        """
        with thread_limit(self.n_jobs):
            return explain(self.model_, text, label, against)

    def top_terms(self, label: Any, n: int = 20, texts: Any = None) -> list[tuple[str, float]]:
        """List the words and phrases that speak most for a class.

        Parameters
        ----------
        label : str or number
            The class.
        n : int, default=20
            How many terms to list.
        texts : iterable of str or None, default=None
            Sample texts. Hashed features have no names, so the terms of these texts are ranked.

        Returns
        -------
        terms : list of tuple of (str, float)
            Each term with how much one occurrence raises the class's score, strongest first.
        """
        model = self.model_
        sample = None if texts is None else model.read(texts)
        with thread_limit(self.n_jobs):
            return top_terms(model, class_number(model.classes, label), max(n, 0), sample)

    @property
    def classes_(self) -> Array:
        return self.model_.classes

    @property
    def feature_names_in_(self) -> Array:
        if (names := self.model_.names) is None:
            raise AttributeError("There is no feature_names_in_: the texts had no column names.")
        return np.array(names, object)

    @property
    def held_out_(self) -> dict[str, Any]:
        _, correct, macro, micro, _ = self.model_.held_out
        if not len(correct):
            return {"rows": 0, "accuracy": None, "macro_f1": None, "micro_f1": None}
        accuracy = float(correct.mean())
        return {"rows": len(correct), "accuracy": accuracy, "macro_f1": macro, "micro_f1": micro}

    @property
    def model_(self) -> Model:
        if self._trained is None:
            check_is_fitted(self)
        assert self._trained is not None
        return self._trained.model

    def __sklearn_is_fitted__(self) -> bool:
        return self._trained is not None

    def __sklearn_clone__(self) -> Self:
        """Share the encoder, which may be a large model, where scikit-learn would copy it."""
        others = copy(self)
        others.encoder = None
        cloned = super(TextClassifier, others).__sklearn_clone__()
        cloned.encoder = self.encoder
        return cloned

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.classifier_tags.multi_label = True
        tags.input_tags.two_d_array = False
        return tags

    def versioned_parts(self) -> list[str]:
        """Name what decides the terms, and might change in a later release."""
        views = self._trained.model.views if self._trained else ()
        return [part for view in views for part in view.analysis.versioned_parts()]

    def get_state(self) -> State:
        """Return the fitted model as data, for a model file."""
        if self._trained is None:
            return {"model": None, "columns": []}
        model, columns = self._trained
        return {"model": model.saved(), "columns": list(map(saved_column, columns))}

    def set_state(self, state: State) -> None:
        """Take back what `get_state` returned."""
        if state["model"] is not None:
            model = Model.restored(state["model"])
            columns = tuple(restored_column(column, model) for column in state["columns"])
            self._trained = Trained(model, columns)
