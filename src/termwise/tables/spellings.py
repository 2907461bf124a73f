"""Which labels are one class, and what the set of labels says about how they were written."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from termwise.column_names import LONGEST_NAME
from termwise.errors import OptionsNeeded, join_names
from termwise.tables.header import NUMBER

log = logging.getLogger("termwise")

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_WHOLE_FLOAT = re.compile(r"([+-]?(?:0|[1-9][0-9]*))(?:\.0+|(?:\.0+)?e\+00)")
_SEPARATOR = re.compile(r"[,;|#+&/:^~\t\n，；、]+| ")
_ALSO_IN_NAMES = " /&:"
"""These join the words of one name too, so a single label that they split proves nothing."""


def label_key(label: str) -> str:
    """Return what all spellings of a label share.

    >>> [label_key(label) for label in ("Billing", "1.0", "1.10", "007")]
    ['billing', '1', '1.10', '007']
    """
    key = " ".join(label.translate(_NARROW).lower().split())
    whole = _WHOLE_FLOAT.fullmatch(key)
    return whole[1] if whole else key.removesuffix(".") if key[-2:-1].isalnum() else key


def respelled(labels: list[Any], changes: Mapping[str, str]) -> list[Any]:
    """Replace labels, in rows of one label or of a list."""
    if not changes:
        return labels
    return [
        list(dict.fromkeys(changes.get(own, own) for own in row))
        if isinstance(row, list)
        else changes.get(row, row)
        for row in labels
    ]


class Spellings:
    """Counts labels as they were written, and gives all batches one spelling for each class.

    That is a known class's, or else the commonest in the first batch that has the class.
    """

    def __init__(self, known: Sequence[str] = (), exact: bool = False) -> None:
        self._counts: Counter[str] = Counter()
        self._known = set(known)
        self._key = str if exact else label_key
        self._chosen = {self._key(label): label for label in reversed(known)}

    def unified(self, labels: list[Any]) -> list[Any]:
        """Count a batch's labels, and return them in their classes' spellings. None is no label."""
        counts = Counter(_each_label(labels))
        self._counts.update(counts)
        for label, _ in counts.most_common():
            self._chosen.setdefault(self._key(label), label)
        return respelled(labels, self._changes(counts, self._chosen))

    def to_commonest(self) -> dict[str, str]:
        """Return the changes that give each class its commonest spelling in all batches so far."""
        commonest: dict[str, str] = {}
        for label, _ in self._counts.most_common():
            chosen = self._chosen[self._key(label)]
            commonest.setdefault(self._key(label), chosen if chosen in self._known else label)
        return self._changes(self._counts, commonest)

    def _changes(self, labels: Iterable[str], by_key: Mapping[str, str]) -> dict[str, str]:
        pairs = ((label, by_key[self._key(label)]) for label in labels if label not in self._known)
        return {label: chosen for label, chosen in pairs if label != chosen}

    def refuse_joined(self, files: str) -> None:
        """Stop at labels that are other labels with a separator between them."""
        holding: Counter[str] = Counter()
        joined: dict[str, list[str]] = {}
        for label in self._counts:
            if len(label) > LONGEST_NAME or self._chosen[self._key(label)] in self._known:
                continue
            for separator in dict.fromkeys(_SEPARATOR.findall(label)):
                holding[separator] += 1
                parts = {self._key(part.strip()) for part in label.split(separator)} - {""}
                if len(parts) > 1 and parts <= self._chosen.keys():
                    joined.setdefault(separator, []).append(label)
        for separator, labels in sorted(joined.items(), key=lambda item: -len(item[1])):
            if separator not in _ALSO_IN_NAMES or len(labels) >= max(2, holding[separator] / 4):
                raise OptionsNeeded(
                    f'{files}: "{join_names(labels[:1])}" looks like several labels in one cell. '
                    f'Split them with --label-sep "{separator}", or keep them with --exact-labels.',
                    ["--label-sep", separator],
                )

    def log_remarks(self, files: str) -> None:
        """Say in a line which spellings were joined, and in another if the labels are scores."""
        if changes := self.to_commonest():
            pairs = join_names([f"{old} as {new}" for old, new in changes.items()])
            log.warning(
                f"Some classes are spelled in several ways: read {pairs}. "
                "--exact-labels keeps them apart."
            )
        fractions = [key for key in self._chosen if not key.lstrip("+-").isdigit()]
        if len(fractions) > 2 and not self._known and all(map(_is_number, fractions)):
            log.warning(
                f"The label column of {files} looks like a score, with values such as "
                f"{join_names(fractions[:3])}. Each is a class of its own, in no order: "
                "cut the scores into a few classes first."
            )


def _is_number(label: str) -> bool:
    return bool(NUMBER.fullmatch(label.partition("e-")[0]))


def _each_label(labels: list[Any]) -> Iterator[str]:
    if list not in set(map(type, labels)):
        return filter(None, labels)
    return (label for row in labels for label in row or ())
