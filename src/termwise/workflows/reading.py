"""Reading rows for the commands, and telling the user what was left out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from termwise.classify.features.texts import Texts
from termwise.classify.model import Model
from termwise.column_names import normalize_name
from termwise.progress import tracked
from termwise.tables import InputError, Rows, Source, read_all, read_labelled
from termwise.tables.rows import names_of, no_rows

log = logging.getLogger("termwise")


def labelled_batches(source: Source) -> Iterator[Rows]:
    """Yield the batches that have usable rows. Log how many rows were not; fail if none was."""
    used = without_label = without_text = 0
    multilabel = False
    for rows in tracked(read_labelled(source), "Reading rows", size=len):
        used += len(rows)
        without_label += rows.without_label
        without_text += rows.without_text
        if rows.labels:
            multilabel |= isinstance(rows.labels[0], list)
            yield rows
    if not used:
        raise no_rows(names_of(source), without_label, without_text)
    if left_out := without_label + without_text:
        hint = " Write [] where none of the labels applies." if multilabel and without_label else ""
        log.warning(
            f"Left out {left_out:,} of {used + left_out:,} rows: {without_label:,} without a "
            f"label, {without_text:,} without text.{hint}"
        )


def all_labelled(source: Source) -> Rows:
    """Read all of the usable rows into memory."""
    return read_all(labelled_batches(source))


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put the files' names on an `InputError` from code that knows nothing of files.

    Read outside this block: the readers' errors name their file already.
    """
    try:
        yield
    except InputError as error:
        raise InputError(f"{names_of(source)}: {error}") from error


def texts_for(model: Model, rows: Rows) -> Texts:
    """Return the rows' texts in the model's order: by name if the names match, or else as they are."""
    names, texts = model.names or (), rows.texts
    given = {normalize_name(name): name for name in texts.column_names}
    if sorted(map(normalize_name, names)) == sorted(given) and len(given) == texts.num_columns:
        texts = texts.select([given[normalize_name(name)] for name in names])
    return model.read(
        Texts(tuple(own.to_pylist() for own in texts.columns), tuple(texts.column_names))
    )
