"""`HashingVectorizer`: documents to a matrix of fixed width, with no vocabulary."""

from collections.abc import Callable, Iterable
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions

from termwise.analysis.word_rule import AUTO_PATTERN
from termwise.docstrings import borrows_from
from termwise.engine.csr.assemble import OutputFormat, stack
from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.normalize import Scaling
from termwise.engine.runtime.backend import warms_up
from termwise.engine.runtime.dtypes import INT32_MAX
from termwise.engine.runtime.threads import thread_limit
from termwise.state import keep_parameters
from termwise.vectorizers.base import TextVectorizer
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.counting.counters import HashingCounter
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.counting.passes import terms_by_column
from termwise.vectorizers.counting.samples import SAMPLE_TEXTS, TEXT_JOBS
from termwise.vectorizers.inputs.containers import refuse_single_text
from termwise.weighting.tfidf import TfidfTransformer, float_type

N_FEATURES = [Interval(Integral, 1, INT32_MAX, closed="both")]


@borrows_from(CountVectorizer, TfidfTransformer)
class HashingVectorizer(TransformerMixin, TextVectorizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Count terms in the columns that their hashes pick. It needs no fit and has no vocabulary.

    The hash is scikit-learn's, signed 32-bit MurmurHash3, so a term has the same column in both.

    Parameters
    ----------
    {input, encoding, decode_error, strip_accents, lowercase, preprocessor, tokenizer}
    {stop_words, token_pattern, ngram_range, analyzer}
    n_features : int, default=1048576
        The number of columns, which is 2**20 by default. With fewer, more features share one.
    binary : bool, default=False
        Whether every column that a term falls in counts 1, before `norm` is applied.
    {norm}
    alternate_sign : bool, default=True
        Whether each feature takes the sign of its hash, so that collisions tend to cancel. Turn it
        off for a weighting or a learner that takes counts.
    dtype : dtype, default=numpy.float64
        The type of the matrix's values. With a `norm`, any type but float32 gives float64.
    {segmenter, user_words, stem_language, missing, n_jobs, verbose}

    Examples
    --------
    >>> vectorizer = HashingVectorizer(n_features=8, norm=None)
    >>> vectorizer.transform(["tea for two, two for tea"]).sum().item()
    2.0
    """

    _parameter_constraints = {
        **TextVectorizer._parameter_constraints,
        "n_features": N_FEATURES,
        "norm": [StrOptions({"l1", "l2"}), None],
        "alternate_sign": ["boolean"],
    }
    _pool: tuple[tuple[Any, ...], list[HashingCounter]] = (), []
    """The last call's settings, and the counters that wait for another small call with the same.
    They remember the terms that they have hashed, so they are never pickled."""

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

    @borrows_from(CountVectorizer.fit)
    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters. There is nothing to learn.

        Parameters
        ----------
        X : iterable
            Documents, which are not read.
        {y}

        Returns
        -------
        {self}
        """
        refuse_single_text(X)
        self._check_parameters()
        return self

    partial_fit = fit  # Never a subclass's `fit`, as in scikit-learn.

    @borrows_from(CountVectorizer.transform)
    def transform(self, X: Any) -> Matrix:
        """Hash and count each document's terms.

        Parameters
        ----------
        X : iterable
            The documents, in any container that `CountVectorizer.fit` takes. They are read once.

        Returns
        -------
        {counts}
        """
        if not 1 <= self.n_features <= INT32_MAX or self.norm not in ("l1", "l2", None):
            self._validate_params()
        job, n_columns = Job(self.execution_plan(), X), int(self.n_features)
        settings = job.config, n_columns, bool(self.alternate_sign)
        last_settings, pool = self._pool
        if last_settings != settings:
            pool = []
            self._pool = settings, pool
        output = OutputFormat(np.dtype(self.dtype), self.binary)
        if self.norm is not None:
            output = OutputFormat(float_type(output.dtype), self.binary, Scaling(norm=self.norm))
        with thread_limit(self.n_jobs):
            blocks = list(job.run(partial(HashingCounter, *settings), pool))
            return stack(blocks, n_columns, output, job.compiled)

    def terms_by_column(self, sample: Any) -> dict[int, list[Any]]:
        """Find out what the columns mean, by hashing the terms of some documents.

        Parameters
        ----------
        sample : iterable
            Documents such as `transform` takes.

        Returns
        -------
        terms : dict of int to list
            For each column that the sample reaches, its terms, commonest first.

        Examples
        --------
        >>> HashingVectorizer(n_features=1).terms_by_column(["so far so good"])
        {0: ['so', 'far', 'good']}
        """
        with thread_limit(self.n_jobs):
            return terms_by_column(Job(self.execution_plan(), sample), self.n_features)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_pool"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@warms_up(*TEXT_JOBS)
def warm_up() -> None:
    for dtype in (np.float32, np.float64):
        HashingVectorizer(dtype=dtype).transform(SAMPLE_TEXTS)
