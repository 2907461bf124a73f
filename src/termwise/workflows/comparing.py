"""Comparing the texts of files: search, matching, duplicates and keywords. Rows are held in memory."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.base import clone

from termwise.classify.features.texts import Texts
from termwise.column_names import normalize_name
from termwise.docstrings import borrows_from
from termwise.errors import InputError, OptionsNeeded
from termwise.progress import tracked
from termwise.similarity import best_matches, duplicate_groups, extract_keywords
from termwise.similarity.index import TextIndex
from termwise.tables import Rows, Source, open_writer, read_all, read_rows
from termwise.tables.source import STANDARD_STREAM, Location, as_paths
from termwise.workflows.columns import with_new_columns
from termwise.workflows.predicting import predict
from termwise.workflows.reading import naming

_DECIMALS = 4


def _read(source: Source, may_be_empty: bool = False) -> Rows:
    batches = list(tracked(read_rows(source), "Reading rows", size=len))
    return batches[0] if may_be_empty and len(batches) == 1 else read_all(batches)


@dataclass(frozen=True)
class Hit:
    """A row that answers a query.

    Attributes
    ----------
    file : str
        The file that holds it.
    row : int
        The line or row at which it is found there, counted from 1.
    score : float
        Its score for the query.
    terms : list of str
        The terms that made the score, most important first.
    text : str
        Its text.

    Examples
    --------
    >>> search(Source("sample/train.csv"), "refund", k=1)[0].terms
    ['refund']
    """

    file: str
    row: int
    score: float
    terms: list[str]
    text: str


@borrows_from(read_rows)
def search(source: Source, query: str, k: int = 10, index: TextIndex | None = None) -> list[Hit]:
    """Find the rows of some files that best answer a query.

    Parameters
    ----------
    {source}
    query : str
        The words to look for.
    k : int, default=10
        The most rows to give.
    index : TextIndex or None, default=None
        The settings to search with. A copy of it is fitted. None means BM25 over words.

    Returns
    -------
    hits : list of Hit
        The best first. Each shares a term with the query.

    Examples
    --------
    >>> len(search(Source("sample/train.csv"), "parcel never arrived", k=3))
    3
    """
    rows = _read(source)
    texts = Texts.of(rows.texts).joined()
    with naming(source):
        fitted = (TextIndex() if index is None else clone(index)).fit(texts)
    (found,), (scores,) = fitted.search([query], min(k, len(texts)))
    hits = []
    for row, score in zip(found[found >= 0].tolist(), scores.tolist(), strict=False):
        terms = [term for term, _ in fitted.explain(query, row)]
        hits.append(Hit(rows.files[row], int(rows.numbers[row]), score, terms, texts[row]))
    return hits


def _read_right(source: Source) -> Rows:
    """Read the right rows. An error names the options that are for them alone."""

    def renamed(text: str) -> str:
        return re.sub(r"--(text|encoding|format|sheet)\b", r"--right-\1", text)

    try:
        return _read(source)
    except OptionsNeeded as error:
        raise OptionsNeeded(renamed(error.cause), list(map(renamed, error.options))) from error
    except InputError as error:
        raise InputError(renamed(str(error))) from error


def _with_free_names(table: pa.Table, taken: list[str]) -> pa.Table:
    """Put `right_` before each column name that is taken."""
    clashing = set(map(normalize_name, taken))
    used, names = clashing | set(map(normalize_name, table.column_names)), []
    for name in table.column_names:
        if normalize_name(name) in clashing:
            while normalize_name(name) in used:
                name = f"right_{name}"
            used.add(normalize_name(name))
        names.append(name)
    return table.rename_columns(names)


def _joined(left: Rows, right: Rows, threshold: float) -> tuple[pa.Table, int]:
    """Return the left rows beside their matches, and how many have one."""
    candidates = Texts.of(right.texts).joined()
    rows, scores = best_matches(left.texts, candidates, threshold)
    places = pa.array(rows, mask=rows < 0)
    found = {
        "match_row": pa.array(right.numbers).take(places),
        "match_text": pa.array(candidates, pa.large_string()).take(places),
        "score": pa.array(scores.round(_DECIMALS), mask=rows < 0),
    }
    if len(set(right.files)) > 1:
        found = {"match_file": pa.array(right.files, pa.large_string()).take(places), **found}
    table = with_new_columns(left.table, pa.table(found))
    theirs = _with_free_names(right.table, table.column_names).take(places)
    return with_new_columns(table, theirs), int(np.count_nonzero(rows >= 0))


@borrows_from(predict, best_matches)
def match(
    left: Source, right: Source, output: Location | None = None, threshold: float = 0.0
) -> dict[str, int]:
    """Write each left row, in order, with the right row whose text is most like its own.

    The new columns are `match_row`, `match_text`, `score` and the right row's own, which get `right_`
    before a name that is taken. All are empty where there is no match. `match_row` is the line or row
    in the file, counted from 1, and `match_file` is added if there are several right files.

    Parameters
    ----------
    left : Source
        The names or titles to look up.
    right : Source
        Those to choose from.
    {output, threshold}

    Returns
    -------
    counts : dict
        How many "rows" were written, and how many of them were "matched".

    Examples
    --------
    >>> match(Source("sample/test.csv"), Source("sample/train.csv"), "matched.csv")
    {'rows': 80, 'matched': 80}
    """
    paths = [*as_paths(left.paths), *as_paths(right.paths)]
    if paths.count(STANDARD_STREAM) > 1:
        raise InputError(
            "Standard input can be only one of LEFT and RIGHT: name a file for the other."
        )
    with open_writer(output, paths) as writer:
        table, n_matched = _joined(_read(left, may_be_empty=True), _read_right(right), threshold)
        writer.write(table)
    return {"rows": len(table), "matched": n_matched}


@borrows_from(predict, duplicate_groups)
def dedupe(
    source: Source, output: Location | None = None, threshold: float = 0.8
) -> dict[str, int]:
    """Write every row, in order, with a `duplicate_group` that its near-copies share.

    Groups are numbered from 1. The column is empty for a row that has no duplicate.

    Parameters
    ----------
    {source, output, threshold}

    Returns
    -------
    counts : dict
        How many "rows" and "groups" there are, and how many "duplicates" follow their groups' firsts.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("notes.csv").write_text("text\\nWrong size\\nThanks\\nwrong size!\\n")
    >>> dedupe(Source("notes.csv"), "grouped.csv")
    {'rows': 3, 'groups': 1, 'duplicates': 1}
    """
    with open_writer(output, source.paths) as writer:
        rows = _read(source, may_be_empty=True)
        groups = duplicate_groups(rows.texts, threshold) + 1
        new = pa.table({"duplicate_group": pa.array(groups, mask=groups == 0)})
        writer.write(with_new_columns(rows.table, new))
    n_groups = int(groups.max(initial=0))
    n_duplicates = int(np.count_nonzero(groups)) - n_groups
    return {"rows": len(rows), "groups": n_groups, "duplicates": n_duplicates}


@borrows_from(predict, extract_keywords)
def keywords(
    source: Source, output: Location | None = None, n: int = 5, stop_words: Any = "auto"
) -> dict[str, int]:
    """Write every row, in order, with a list of its `keywords`.

    Parameters
    ----------
    {source, output, n, stop_words}

    Returns
    -------
    counts : dict
        How many "rows" were written.

    Examples
    --------
    >>> keywords(Source("sample/test.csv"), "tagged.csv")
    {'rows': 80}
    """
    with open_writer(output, source.paths) as writer:
        rows = _read(source, may_be_empty=True)
        found = pa.array(extract_keywords(rows.texts, n, stop_words), pa.list_(pa.string()))
        writer.write(with_new_columns(rows.table, pa.table({"keywords": found})))
    return {"rows": len(rows)}
