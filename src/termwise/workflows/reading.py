"""Reading rows for the commands, and telling the user what was left out."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from termwise.classify.classifier import TextClassifier
from termwise.classify.features.texts import Texts
from termwise.column_names import normalize_name
from termwise.errors import join_names
from termwise.persistence.file import load
from termwise.progress import tracked
from termwise.tables import InputError, Rows, Source, read_all, read_labelled, read_rows
from termwise.tables.rows import no_rows
from termwise.tables.source import Location, as_paths, display_name

log = logging.getLogger("termwise")


def labelled_batches(source: Source) -> Iterator[Rows]:
    """Yield the batches that have usable rows. Log how many rows were not; fail if none was."""
    used = without_label = without_text = 0
    for rows in tracked(read_labelled(source), "Reading rows", size=len):
        used += len(rows)
        without_label += rows.without_label
        without_text += rows.without_text
        if len(rows):
            yield rows
    if not used:
        raise no_rows(_name_of(source), without_label, without_text)
    if left_out := without_label + without_text:
        log.warning(
            f"Left out {left_out:,} of {used + left_out:,} rows: {without_label:,} without a "
            f"label, {without_text:,} without text."
        )


def all_labelled(source: Source) -> Rows:
    """Read all of the usable rows into memory."""
    return read_all(labelled_batches(source))


def _name_of(source: Source) -> str:
    return join_names([display_name(path) for path in as_paths(source.paths)])


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put the files' names on an `InputError` from code that knows nothing of files.

    Read outside this block: the readers' errors name their file already.
    """
    try:
        yield
    except InputError as error:
        raise InputError(f"{_name_of(source)}: {error}") from error


def source_for(model: TextClassifier, source: Source) -> Source:
    """Return the source with the text columns that a model was trained on.

    If the model had one column and the files lack it, the source keeps its own column instead.
    """
    names = model.model_.names
    if names is None or names == source.text:
        return source
    named = replace(source, text=names)
    if len(names) > 1 or not all(map(os.path.exists, as_paths(source.paths))):
        return named
    for candidate in (named, source):
        with suppress(InputError), closing(read_rows(candidate)) as batches:
            next(batches, None)
            return candidate
    return named


def texts_for(model: TextClassifier, rows: Rows) -> Texts:
    """Return the rows' texts in the model's order: by name if the names match, or else as they are."""
    names, texts = model.model_.names or (), rows.texts
    given = {normalize_name(name): name for name in texts.column_names}
    if sorted(map(normalize_name, names)) == sorted(given) and len(given) == texts.num_columns:
        texts = texts.select([given[normalize_name(name)] for name in names])
    return model.model_.read(Texts.of(texts))


def load_classifier(path: Location) -> TextClassifier:
    """Open a model file, and check that it holds a fitted classifier.

    Parameters
    ----------
    path : str or path
        A file from `train` or `termwise.save`.

    Returns
    -------
    model : TextClassifier
        The fitted classifier.

    Examples
    --------
    >>> from termwise.tables import Source
    >>> from termwise.workflows import train
    >>> _ = train(Source("sample/train.csv"), "shop.termwise")
    >>> "delivery" in load_classifier("shop.termwise").classes_
    True
    """
    model = load(path)
    if not isinstance(model, TextClassifier) or not model.__sklearn_is_fitted__():
        raise InputError(f"{path} holds no fitted TextClassifier: make one with termwise train.")
    return model
