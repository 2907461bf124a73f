"""The file that `audit` writes for a person to edit, and the labels that come back from it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from termwise.assess.auditing import Audit
from termwise.column_names import normalize_name
from termwise.errors import InputError, join_names
from termwise.tables import Rows, Source, read_all, read_rows
from termwise.tables.cells import strings, to_text, values_of
from termwise.tables.header import WantedColumn
from termwise.tables.roles import normalize_label
from termwise.tables.source import Location
from termwise.tables.spellings import label_key
from termwise.workflows.columns import with_new_columns
from termwise.workflows.reading import log

_OWN_COLUMNS = "file", "row", "old_label", "suggested", "confidence", "conflict"
_NO_LABEL = "[]"
_LOST_IN_SAVING = re.compile(r"[\s\x00-\x1f']")
"""What a spreadsheet or an escape may add to a text, or take from it."""


class _LabelCells:
    """Writes the labels of some rows as the text of a cell, and reads such cells back."""

    def __init__(self, source: Source, labels: Sequence[Any]) -> None:
        self.multilabel = isinstance(labels[0], list)
        self.classes = set(chain.from_iterable(labels) if self.multilabel else labels)
        marks = (source.label_sep or ";", ";", "|", ",")
        self._mark = next((own for own in marks if own not in "".join(self.classes)), "\n")
        # Spreadsheets respell what looks like a number or a truth value, and drop leading zeros.
        self._by_key = {self._key(label): label for label in sorted(self.classes)}

    @staticmethod
    def _key(label: str) -> str:
        return label_key(label).lstrip("0") if label.isdigit() else label_key(label)

    def text(self, label: Any) -> str:
        if not self.multilabel:
            return str(label)
        return f"{self._mark} ".replace("  ", " ").join(label) or _NO_LABEL

    def read(self, cell: Any) -> frozenset[str] | None:
        """Return a cell's labels, or None if it is empty."""
        if isinstance(cell, list):
            return frozenset(self._known(to_text(item) or "") for item in cell)
        text = (to_text(cell) or "").strip()
        if not text:
            return None
        if not self.multilabel:
            return frozenset([self._known(text)])
        pieces = [] if text == _NO_LABEL else text.split(self._mark)
        return frozenset(map(self._known, filter(str.strip, pieces)))

    def _known(self, text: str) -> str:
        label = normalize_label(text)
        return label if label in self.classes else self._by_key.get(self._key(label), label)


def review_table(rows: Rows, source: Source, found: Audit) -> pa.Table:
    """Return the suspects and then the other rows in conflict, with every column of the input."""
    labels: list[Any] = rows.labels or []
    cells, suspects = _LabelCells(source, labels), {own.row: own for own in found.suspects}
    conflicts = {row: number for number, group in enumerate(found.conflicts, 1) for row in group}
    listed = list(suspects | conflicts)
    rest = [None] * (len(listed) - len(suspects))
    old = strings([cells.text(labels[row]) for row in listed])
    own_columns = [
        strings([rows.files[row] for row in listed]),
        rows.numbers[np.array(listed, int)],
        old,
        strings([*(cells.text(own.suggested) for own in found.suspects), *rest]),
        pa.array([*(round(own.confidence, 4) for own in found.suspects), *rest], pa.float64()),
        pa.array(list(map(conflicts.get, listed)), pa.int64()),
    ]
    table = rows.table.take(pa.array(listed, pa.int64()))
    if isinstance(source.label, str):  # In one form, whatever the input's was.
        name = WantedColumn(source.label, "--label").among(table.column_names)[0]
        table = table.set_column(table.column_names.index(name), name, old)
    joined = with_new_columns(table, pa.table(own_columns, _OWN_COLUMNS))
    return joined.select([*_OWN_COLUMNS, *joined.column_names[: table.num_columns]])


class _Entry(NamedTuple):
    """A row of an edited file. An empty cell is None."""

    place: tuple[str | None, ...]
    text: tuple[str, ...]
    old: frozenset[str] | None
    suggested: frozenset[str] | None
    label: frozenset[str] | None

    @property
    def is_edited(self) -> bool:
        return self.label is not None and self.label != self.old


def _name_in_file(name: str) -> str:
    return f"input_{name}" if normalize_name(name) in map(normalize_name, _OWN_COLUMNS) else name


def _comparable(texts: pa.Table) -> list[tuple[str, ...]]:
    columns = ([_LOST_IN_SAVING.sub("", cell) for cell in own.to_pylist()] for own in texts.columns)
    return list(zip(*columns, strict=True))


def _entries(path: Location, source: Source, cells: _LabelCells) -> list[_Entry]:
    label_names = [_name_in_file(name) for name in source.label_columns]
    file = Source(path, [_name_in_file(name) for name in source.text], label_names)
    has_flags = len(label_names) > 1
    try:
        batches = [own for own in read_rows(file, with_labels=has_flags) if len(own)]
    except InputError as error:
        # The rest of the message would advise options that are for the training files.
        cause = getattr(error, "cause", str(error)).partition(". ")[0].rstrip(".")
        raise InputError(
            f"--corrections takes a file from audit, saved as .xlsx or in UTF-8. {cause}."
        ) from error
    if not batches:
        return []
    rows = read_all(batches)

    def column(name: str) -> list[Any]:
        if not (found := WantedColumn(name, "--label").among(rows.table.column_names)):
            raise InputError(
                f'{path} has no column "{name}": give --corrections a file from termwise audit -o, '
                "with its columns kept."
            )
        return values_of(rows.table[found[0]])

    places = zip(map(to_text, column("file")), map(to_text, column("row")), strict=True)
    labels = (rows.labels or []) if has_flags else column(label_names[0])
    read = (map(cells.read, own) for own in (column("old_label"), column("suggested"), labels))
    return list(map(_Entry, places, _comparable(rows.texts), *read))


def _matched(entries: list[_Entry], rows: Rows, cells: _LabelCells) -> dict[int, _Entry]:
    """Find each entry's row by its text and old label, since rows may have moved since the audit.

    Among equal rows, one that is still in the entry's place comes first.
    """
    wanted = {entry.text for entry in entries}
    free: defaultdict[object, dict[tuple[str | None, ...], int]] = defaultdict(dict)
    for row, (text, label) in enumerate(
        zip(_comparable(rows.texts), rows.labels or [], strict=True)
    ):
        if text in wanted:
            place = rows.files[row], str(rows.numbers[row])
            free[text, cells.read(cells.text(label))].setdefault(place, row)
    matched, moved = {}, []
    for entry in entries:
        if entry.place in (candidates := free[entry.text, entry.old]):
            matched[candidates.pop(entry.place)] = entry
        else:
            moved.append(entry)
    for entry in moved:
        if candidates := free[entry.text, entry.old]:
            same_row = (place for place in candidates if place[1] == entry.place[1])
            matched[candidates.pop(next(same_row, next(iter(candidates))))] = entry
    return matched


def corrected_labels(path: Location, source: Source, rows: Rows) -> list[Any]:
    """Return the rows' labels as an edited file corrects them, and log what was taken from it.

    If any label in the file was edited, only those edits count. Otherwise its suggestions do.
    """
    labels: list[Any] = list(rows.labels or [])
    cells = _LabelCells(source, labels)
    entries = _entries(path, source, cells)
    if edited := [entry for entry in entries if entry.is_edited]:
        changes, how = edited, "the labels that were edited, and no other suggestion"
    else:
        suggestions = (entry._replace(label=entry.suggested) for entry in entries)
        changes = [entry for entry in suggestions if entry.is_edited]
        how = "its suggestions, since no label was edited"
    matched = _matched(changes, rows, cells)
    if changes and not matched:
        raise InputError(
            f"No correction in {path} has the text and the old label of a row of the data: "
            "train on the files that were audited."
        )
    for row, entry in matched.items():
        new = sorted(entry.label or ())
        if not cells.multilabel and len(new) != 1:
            raise InputError(f"{path} gives row {entry.place[1]} {len(new)} labels: give it one.")
        labels[row] = new if cells.multilabel else new[0]
    log.warning(f"From {path}, took {how}." if changes else f"{path} changes no label.")
    if n_lost := len(changes) - len(matched):
        log.warning(f"Skipped {n_lost:,} of them: the data no longer has that text and old label.")
    if unknown := {own for entry in matched.values() for own in entry.label or ()} - cells.classes:
        log.warning(f"The corrections bring new classes: {join_names(sorted(unknown))}.")
    return labels
