"""From the cells of the label columns to each row's label, or list of labels."""

import ast
import re
import warnings
from typing import Any

import pyarrow as pa

from termwise.column_names import normalize_name
from termwise.errors import InputError, join_names
from termwise.tables.batches import FileBatch
from termwise.tables.cells import to_text, valid_unicode
from termwise.tables.header import WantedColumn
from termwise.tables.roles import cells_of, matching_columns, normalize_label
from termwise.tables.source import Source
from termwise.tables.spellings import Spellings, label_key

Label = str | list[str] | None
"""None is a row that nobody has labelled. An empty list says that none of the labels applies."""

_ITEM = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?[0-9]++(?:\.[0-9]*+)?+"""
_ITEMS = rf"(?:\s*+(?:{_ITEM})(?:\s*+,|(?=[\s\])}}])))*+\s*+"
# Lists as Python, JSON and NumPy print them, and tuples and sets of strings.
_PRINTED_LIST = re.compile(rf"""\[{_ITEMS}\]|[({{](?=['"]){_ITEMS}[)}}]""")
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": None}


class LabelReader:
    """Reads the labels of a source's batches in turn, so that all agree on what the classes are."""

    def __init__(self, source: Source) -> None:
        self.spellings = Spellings(source.classes, source.exact_labels)
        self._source, self._known = source, set(source.classes)
        self._columns = [WantedColumn(name, "--label") for name in source.label_columns]
        self._names: dict[WantedColumn, str] = {}
        self._is_indicator: dict[str, bool] = {}
        """For each file with lists, whether they hold a 0 or 1 for each class."""

    def read(self, file: str, batch: FileBatch, texts: pa.Table) -> list[Label]:
        """Return each row's label. If any row has a list, all labelled rows have."""
        columns = [cells_of(matching_columns(file, batch, own)) for own in self._columns]
        for column, cells in zip(self._columns, columns, strict=True):
            _forget_repeated_headers(cells, column, texts)
        if len(columns) > 1:
            return self.spellings.unified(self._flagged(file, batch, columns))
        return self.spellings.unified(self._named(file, columns[0]))

    def finish(self, files: str) -> None:
        """Check the labels as a whole, once all are read."""
        source = self._source
        is_settled = source.exact_labels or (source.label_sep and not source.classes)
        if not (is_settled or self._is_indicator or len(self._columns) > 1):
            self.spellings.refuse_joined(files)
        self.spellings.log_remarks(files)

    def _named(self, file: str, cells: list[Any]) -> list[Label]:
        """Read one column, whose cells name labels."""
        cells = [cell if isinstance(cell, str | list) else to_text(cell) for cell in cells]
        texts = {cell for cell in cells if not isinstance(cell, list)}
        lists = {text: items for text in texts if (items := self._printed_list(text)) is not None}
        if lists or list in set(map(type, cells)):
            cells = [cell if isinstance(cell, list) else lists.get(cell, cell) for cell in cells]
            return list(map(self._split, self._without_indicators(file, cells)))
        if self._source.label_sep is not None:
            return list(map(self._split, cells))
        # Equal labels share a string, which keeps a million rows cheap.
        labels = {text: normalize_label(text or "") or None for text in texts}
        return [labels[cell] for cell in cells]

    def _printed_list(self, cell: str | None) -> list[str] | None:
        """Return the items of a cell such as `['a', 'b']`, or None if it is no list."""
        text = (cell or "").strip()
        if self._source.exact_labels or text in self._known or not _PRINTED_LIST.fullmatch(text):
            return None
        try:
            return [_unquoted(item) for item in re.findall(_ITEM, text)]
        except (SyntaxError, ValueError):
            return None

    def _without_indicators(self, file: str, cells: list[Any]) -> list[Any]:
        """Turn lists such as [0, 1, 0] into the places of their ones, if a file starts with only such."""
        lists = [cell for cell in cells if isinstance(cell, list)]
        if self._is_indicator.get(file) is False:
            return cells
        digits = {label_key(to_text(item) or "") for cell in lists for item in cell}
        lengths = set(map(len, lists))
        fits = digits <= {"0", "1"} and len(lengths) == 1 and min(lengths) > 1
        if not self._is_indicator.setdefault(file, fits and not self._source.exact_labels):
            return cells
        if not fits:
            raise InputError(
                f"{file} starts with a 0 or 1 for each class, but has other lists later. "
                "Write all rows in one way, or pass --exact-labels."
            )
        return [
            [place for place, item in enumerate(cell) if float(item)]
            if isinstance(cell, list)
            else cell
            for cell in cells
        ]

    def _split(self, cell: Any) -> list[str] | None:
        """Return a cell's distinct labels, in order."""
        texts = [to_text(item) or "" for item in (cell if isinstance(cell, list) else [cell])]
        if (separator := self._source.label_sep) is not None:
            texts = [piece for text in texts for piece in text.split(separator)]
        labels = list(dict.fromkeys(filter(None, map(normalize_label, texts))))
        return labels if labels or cell == [] else None

    def _flagged(self, file: str, batch: FileBatch, columns: list[list[Any]]) -> list[Label]:
        """Read columns of 0 and 1. An empty cell is 0, unless all of the row's are empty."""
        names, table = [], []
        for column, cells in zip(self._columns, columns, strict=True):
            found = column.among(batch.table.column_names) or [column.name]
            names.append(self._names.setdefault(column, normalize_label(found[0])))
            texts = [cell if type(cell) is str else to_text(cell) or "" for cell in cells]
            keys = {text: label_key(text.strip()) for text in dict.fromkeys(texts)}
            if others := [text for text, key in keys.items() if key not in _FLAGS]:
                raise InputError(
                    f"{file}, row {batch.numbers[texts.index(others[0])]}: column "
                    f'"{names[-1]}" has "{join_names(others[:1])}", but each of several --label '
                    "columns must hold 0 or 1. Correct the cell, or name one column of labels."
                )
            table.append([_FLAGS[keys[text]] for text in texts])
        return [
            None
            if row.count(None) == len(row)
            else [name for name, flag in zip(names, row, strict=True) if flag]
            for row in zip(*table, strict=True)
        ]


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        return item
    if "\\" not in item:
        return item[1:-1]
    with warnings.catch_warnings(action="ignore"):  # Python warns of an escape that it keeps.
        text = ast.literal_eval(item.replace("\\/", "/") if item[0] == '"' else item)
    return valid_unicode(text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass"))


def _forget_repeated_headers(cells: list[Any], column: WantedColumn, texts: pa.Table) -> None:
    """Empty the label of each row that repeats the header, as files joined end to end have."""
    names = column.among(list({cell for cell in cells if type(cell) is str}))
    text_name = normalize_name(texts.column_names[0])
    for row, cell in enumerate(cells if names else ()):
        if cell in names and normalize_name(texts[0][row].as_py()) == text_name:
            cells[row] = None
