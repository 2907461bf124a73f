"""Documents as batches of bounded size, read once and on the calling thread."""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from termwise import limits
from termwise.engine.buffers.from_str import hold_only_str, lengths_of, pack_texts
from termwise.engine.buffers.strings import PADDING, Strings
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.scratch import Buffer
from termwise.errors import InputError
from termwise.missing import is_missing
from termwise.vectorizers.inputs.containers import is_arrow

BATCH_SIZE = 2**20
"""Characters in a batch. Threads wait for the GIL between kernels, so batches are not small."""

_SMALLEST_BATCH = 2**19
_MOST_DOCUMENTS = 2**14
_TOKEN_SIZE = 6
_FEW = 200


class Batch(NamedTuple):
    """Prepared documents: a list of texts or of token lists, or a slice of an Arrow column."""

    documents: Any
    size: int
    """About how many characters they have."""

    def as_list(self) -> list[Any]:
        return self.documents if isinstance(self.documents, list) else self.documents.to_pylist()

    def has_own_lower(self) -> bool:
        """Say whether some text is of a subclass of str whose `lower` kernels would not call."""
        texts = self.documents
        if not isinstance(texts, list) or (len(texts) > _FEW and hold_only_str([texts])):
            return False
        kinds: set[type[str]] = set(map(type, texts))
        return any(kind.lower is not str.lower for kind in kinds)

    def as_strings(self, out: Buffer) -> Strings:
        """Copy the texts to a buffer that kernels may change, which may be `out`."""
        if isinstance(self.documents, list):
            return pack_texts(self.documents, out)
        offsets = _arrow_offsets(self.documents)
        data = out(self.size + PADDING)
        if self.size:
            data[: self.size] = np.frombuffer(
                self.documents.buffers()[2], np.uint8, self.size, offsets[0]
            )
        offsets = offsets - offsets[0]
        return Strings(data, offsets[:-1], offsets[1:])


def _missing_error(row: int) -> InputError:
    return InputError(
        f"The document in row {row} is missing: np.nan is an invalid document, expected byte or "
        'unicode string. Drop such rows, or pass missing="empty".'
    )


def _check_length(longest: int) -> None:
    if longest > limits.DOCUMENT_CHARACTERS:
        raise InputError(
            f"A document has a length of {longest:,}, and the limit is "
            f"{limits.DOCUMENT_CHARACTERS:,}: split it into parts."
        )


def _length_of_texts(documents: list[Any]) -> int | None:
    """Add up lengths, and in the same pass find whether all are str."""
    try:
        if len(documents) > _FEW and use_kernels("word"):
            return int(lengths_of(documents).sum())
        return sum(map(str.__len__, documents))
    except TypeError:
        return None


def _share(total: int, largest: int) -> int:
    """Size batches so that threads can share a corpus of this length evenly."""
    return min(largest, max(_SMALLEST_BATCH, total // 16))


def _arrow_offsets(texts: Any) -> Any:
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def _arrow_batches(column: Any, empty_if_missing: bool, batch_size: int) -> Iterator[Batch]:
    import pyarrow as pa

    row, batch_size = 0, _share(column.get_total_buffer_size(), batch_size)
    for chunk in filter(len, column.chunks):
        try:
            chunk = chunk.cast(pa.large_string())
            chunk.validate(full=True)
        except pa.ArrowInvalid as error:
            raise InputError(f"The Arrow text from row {row} on is damaged: {error}") from None
        if chunk.null_count:
            if not empty_if_missing:
                raise _missing_error(row + chunk.is_null().index(True).as_py())
            chunk = chunk.fill_null("")
        offsets, first = _arrow_offsets(chunk), 0
        _check_length(np.diff(offsets).max())
        while first < len(chunk):
            last = offsets.searchsorted(offsets[first] + batch_size)
            last = min(last, first + _MOST_DOCUMENTS, len(chunk))
            yield Batch(chunk[first:last], int(offsets[last] - offsets[first]))
            first = last
        row += len(chunk)


class DocumentReader(NamedTuple):
    """How each raw document is made ready for a recipe."""

    prepare: Callable[[Any], Any]
    keeps_text: bool
    """True if `prepare` returns a str as it is, so that it need not be called on one."""
    gives_lists: bool
    empty_if_missing: bool

    def batches(self, column: Any, batch_size: int = BATCH_SIZE) -> Iterator[Batch]:
        """Read a column from `as_column` once, on this thread."""
        if is_arrow(column):
            if self.keeps_text:
                return _arrow_batches(column, self.empty_if_missing, batch_size)
            column = (text for chunk in column.chunks for text in chunk.to_pylist())
        elif isinstance(column, np.ndarray) and column.dtype.kind == "U" and column.ndim == 1:
            column = map(column.item, range(len(column)))
        return self._python_batches(column, batch_size)

    def _python_batches(self, documents: Iterable[Any], largest: int) -> Iterator[Batch]:
        """Fill each batch in a few helpings, sized by the documents of the helping before."""
        stream = iter(documents) if self.keeps_text else self._prepared(documents, 0)
        batch: list[Any] = []
        row, size, wanted, batch_size = 0, 0, 4, largest
        n_documents = len(documents) if isinstance(documents, Sized) else None
        while helping := list(islice(stream, wanted)):
            more = _length_of_texts(helping) if self.keeps_text else None
            if more is None:
                helping = list(self._prepared(helping, row)) if self.keeps_text else helping
                more = sum(map(len, helping)) * (_TOKEN_SIZE if self.gives_lists else 1)
            if more > limits.DOCUMENT_CHARACTERS:
                _check_length(max(map(len, helping)))
            batch += helping
            row, size = row + len(helping), size + more
            if n_documents and row == len(batch):
                batch_size = _share(size * n_documents // row, largest)
            if size >= 0.8 * batch_size or len(batch) >= _MOST_DOCUMENTS:
                yield Batch(batch, size)
                batch, size = [], 0
            fitting = 1 + len(helping) * (batch_size - size) // (more + 1)
            wanted = min(fitting, 16 * wanted, _MOST_DOCUMENTS)
        if batch:
            yield Batch(batch, size)

    def _prepared(self, documents: Iterable[Any], first_row: int) -> Iterator[Any]:
        for row, document in enumerate(documents, first_row):
            if self.empty_if_missing and is_missing(document):
                yield [] if self.gives_lists else ""
                continue
            try:
                prepared = self.prepare(document)
                if self.gives_lists:
                    prepared = list(prepared)
                elif not isinstance(prepared, str):
                    raise TypeError(
                        f"A document must be str or bytes, not {type(prepared).__name__}."
                    )
            except Exception as error:
                if is_missing(document):
                    raise _missing_error(row) from None
                error.add_note(f"This happened in the document in row {row}.")
                raise
            yield prepared
