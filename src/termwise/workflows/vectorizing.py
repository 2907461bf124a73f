"""Writing files' matrix and its feature names, for other tools."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.datasets import dump_svmlight_file
from sklearn.pipeline import Pipeline

from termwise.classify.features.texts import Texts
from termwise.docstrings import borrows_from
from termwise.engine.csr.matrix import Matrix
from termwise.persistence.file import load
from termwise.progress import tracked
from termwise.tables import InputError, Source, read_all, read_rows
from termwise.tables.source import Location
from termwise.tables.writers.atomic import atomic_output, check_output
from termwise.vectorizers.count import CountVectorizer
from termwise.weighting.labels import Labels
from termwise.weighting.weighter import TermWeighter
from termwise.weighting.weights import SchemeConfig
from termwise.workflows.reading import naming

_SVMLIGHT = (".svm", ".svmlight", ".libsvm", ".txt")


def names_path(output: Location) -> Path:
    """Where the feature names of a matrix go."""
    return Path(os.path.splitext(output)[0] + ".features.json")


def _steps(estimator: BaseEstimator) -> list[BaseEstimator]:
    return [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]


def load_vectorizer(path: Location) -> BaseEstimator:
    """Open a model file, and check that it holds a vectorizer with a vocabulary."""
    estimator = load(path)
    first = _steps(estimator)[0]
    if not isinstance(first, CountVectorizer) or first.input in ("file", "tokens"):
        raise InputError(f"{path} holds no vectorizer with terms: make one with vectorize --save.")
    try:
        estimator.transform([])
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not fitted, or gives no matrix: make another with vectorize --save."
        ) from error
    return estimator


def _needs_labels(estimator: BaseEstimator) -> bool:
    weighters = [step for step in _steps(estimator) if isinstance(step, TermWeighter)]
    for weighter in weighters:
        weighter._validate_params()
    return any(SchemeConfig(weighter.scheme).definition.uses_labels for weighter in weighters)


def _write_svmlight(matrix: Matrix, labels: Labels, path: Path) -> None:
    """Classes are numbered from 0, and a row without one gets -1. LIBLINEAR needs columns from 1."""
    if labels.multilabel and len(labels.classes):
        targets = sparse.csr_matrix(labels.membership)
    else:
        targets = (labels.membership @ np.arange(1.0, len(labels.classes) + 1) - 1).astype(int)
    dump_svmlight_file(matrix, targets, str(path), zero_based=False, multilabel=targets.ndim == 2)


@borrows_from(read_rows)
def vectorize(
    estimator: BaseEstimator, source: Source, output: Location, fit: bool = True
) -> Matrix:
    """Write a matrix with a row for every row of some files, for other tools.

    A file beside it, which ends in `.features.json`, lists the features, the classes and each row's
    label.

    Parameters
    ----------
    estimator : CountVectorizer, TfidfVectorizer or Pipeline
        A vectorizer, or a pipeline that starts with one.
    {source}
    output : str or path
        The file to write: SciPy's format if it ends in .npz, or svmlight if it ends in .svm.
    fit : bool, default=True
        Fit the estimator first. A scheme that uses labels is fitted on the labelled rows alone.

    Returns
    -------
    matrix : sparse matrix of shape (n_rows, n_features)
        What was written.

    Examples
    --------
    >>> vectorize(CountVectorizer(max_features=100), Source("sample/test.csv"), "test.npz").shape
    (80, 100)
    """
    suffix = Path(output).suffix.lower()
    if suffix not in (".npz", *_SVMLIGHT):
        raise InputError(f"{output} has no extension that can be written: end it in .npz or .svm.")
    for path in (output, names_path(output)):
        check_output(path, source.paths)
    rows = read_all(tracked(read_rows(source, with_labels=True), "Reading rows", size=len))
    texts = Texts.of(rows.texts).joined()
    given: list[Any] = rows.labels or []
    multilabel = isinstance(given[0], list)
    lists = given if multilabel else [[label] if label else [] for label in given]
    labels = Labels.of(lists)._replace(multilabel=multilabel)
    with naming(source):
        if not fit:
            matrix = estimator.transform(texts)
        elif not _needs_labels(estimator):
            matrix = estimator.fit_transform(texts)
        elif labelled := [row for row, own in enumerate(lists) if own]:
            estimator.fit([texts[row] for row in labelled], [given[row] for row in labelled])
            matrix = estimator.transform(texts)
        else:
            raise InputError("There are no labels, and this scheme needs them: see --label.")
    names = {
        "features": estimator.get_feature_names_out().tolist(),
        "classes": labels.classes.tolist(),
        "labels": given,
    }
    with atomic_output(output) as temporary, atomic_output(names_path(output)) as beside:
        if suffix == ".npz":
            with temporary.open("wb") as file:
                sparse.save_npz(file, matrix, compressed=False)
        else:
            _write_svmlight(matrix, labels, temporary)
        beside.write_text(json.dumps(names, ensure_ascii=False), "utf-8")
    return matrix
