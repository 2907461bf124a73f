"""`HashingVectorizer`: documents to a matrix of fixed width, with no vocabulary."""

from collections.abc import Callable, Iterable
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions

from termwise.engine.csr.assemble import Output, stack
from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.normalize import Scaling
from termwise.engine.runtime.dtypes import INT32_MAX
from termwise.engine.runtime.threads import thread_limit
from termwise.engine.termdict.murmur import hash_columns
from termwise.state import keep_parameters
from termwise.vectorizers.base import AUTO_PATTERN, TextVectorizer
from termwise.vectorizers.counting.counters import Hasher, term_hashes
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.counting.passes import learn_terms
from termwise.vectorizers.inputs.containers import refuse_single_text
from termwise.weighting.tfidf import float_type

N_FEATURES = [Interval(Integral, 1, INT32_MAX, closed="both")]


class HashingVectorizer(  # type: ignore[call-arg]
    TransformerMixin, TextVectorizer, auto_wrap_output_keys=None
):
    """Count terms in columns that their hashes pick. It needs no fit and holds no state.

    It takes the analysis parameters of `CountVectorizer`, and these.

    Parameters
    ----------
    n_features : int
        The number of columns.
    norm : "l2", "l1" or None
        What each row is divided by.
    alternate_sign : bool
        Give each term its hash's sign, so that collisions tend to cancel. Turn it off for a
        weighting or a learner that takes counts.

    Examples
    --------
    >>> vectorizer = HashingVectorizer(n_features=8, norm=None)
    >>> vectorizer.transform(["tea for two, two for tea"]).sum()
    np.float64(2.0)
    """

    _parameter_constraints = {
        **TextVectorizer._parameter_constraints,
        "n_features": N_FEATURES,
        "norm": [StrOptions({"l1", "l2"}), None],
        "alternate_sign": ["boolean"],
    }
    _idle: tuple[tuple[Any, ...], list[Hasher]] = (), []
    """The last call's settings, and the workers that wait for another small call with the same.
    They remember the terms that they have hashed, so they go with the estimator, and into no copy."""

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[Any], str] | None = None,
        tokenizer: Callable[[str], Iterable[Any]] | None = None,
        stop_words: str | Iterable[str] | None = None,
        token_pattern: str | None = AUTO_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: str | Callable[[Any], Iterable[Any]] = "word",
        n_features: int = 2**20,
        binary: bool = False,
        norm: str | None = "l2",
        alternate_sign: bool = True,
        dtype: Any = np.float64,
        segmenter: str | None = "auto",
        user_words: Iterable[str] | None = None,
        stem_language: str | None = None,
        missing: str = "error",
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        keep_parameters(self, locals())

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters. The documents are not read."""
        refuse_single_text(X)
        self._check_parameters()
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """The same as `fit`."""
        return HashingVectorizer.fit(self, X)  # Not a subclass's, as in scikit-learn.

    def transform(self, X: Any) -> Matrix:
        """Return a CSR matrix with a sorted row for each document."""
        if not 1 <= self.n_features <= INT32_MAX or self.norm not in ("l1", "l2", None):
            self._validate_params()
        job, n_columns = Job(self._plan(), X), int(self.n_features)
        settings = job.plan.recipe, n_columns, bool(self.alternate_sign)
        last_settings, idle = self._idle
        if last_settings != settings:
            self._idle = settings, (idle := [])
        output = Output(np.dtype(self.dtype), self.binary)
        if self.norm is not None:
            output = Output(float_type(output.dtype), self.binary, Scaling(norm=self.norm))
        with thread_limit(self.n_jobs):
            blocks = list(job.run(partial(Hasher, *settings), idle))
            return stack(blocks, n_columns, output, job.compiled)

    def terms_by_column(self, sample: Any) -> dict[int, list[Any]]:
        """Return the terms of some sample documents that fall in each column, commonest first.

        >>> HashingVectorizer(n_features=1).terms_by_column(["so far so good"])
        {0: ['so', 'far', 'good']}
        """
        with thread_limit(self.n_jobs):
            tally = learn_terms(Job(self._plan(), sample), keep_rows=False).tally
        assert tally.index is not None
        ids = tally.index.in_order(tally.totals[:, 1] > 0)
        columns = hash_columns(term_hashes(tally.index, ids), self.n_features)
        order = np.lexsort((-tally.totals[ids, 0], columns))
        found: dict[int, list[Any]] = {}
        for column, term in zip(
            columns[order].tolist(), tally.index.terms(ids[order]), strict=True
        ):
            found.setdefault(column, []).append(term)
        return found

    def __getstate__(self) -> dict[str, Any]:
        return {name: own for name, own in super().__getstate__().items() if name != "_idle"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
