"""Documents as batches of bounded size, read once and on the calling thread."""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from termwise import limits
from termwise.batching import batches_by_slices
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
_CHARACTERS_PER_TOKEN = 6
_WORTH_A_KERNEL = 200
"""With more documents than this, a kernel checks or measures them sooner than Python does."""


class DocumentBatch(NamedTuple):
    """Prepared documents: a list of texts or of token lists, or a slice of an Arrow column."""

    documents: Any
    size: int
    """About how many characters they have."""

    def as_list(self) -> list[Any]:
        return self.documents if isinstance(self.documents, list) else self.documents.to_pylist()

    def has_own_lower(self) -> bool:
        """Say whether some text is of a subclass of str whose `lower` kernels would not call."""
        texts = self.documents
        if not isinstance(texts, list) or (len(texts) > _WORTH_A_KERNEL and hold_only_str([texts])):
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
            utf8 = self.documents.buffers()[2]
            data[: self.size] = np.frombuffer(utf8, np.uint8, self.size, offsets[0])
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
    """Return the documents' total length, or None if one is not a str."""
    try:
        if len(documents) > _WORTH_A_KERNEL and use_kernels("word"):
            return int(lengths_of(documents).sum())
        return sum(map(str.__len__, documents))
    except TypeError:
        return None


def _shared_evenly(total: int, largest: int) -> int:
    """Return a batch size with which threads can share a corpus of this length evenly."""
    return min(largest, max(_SMALLEST_BATCH, total // 16))


def _arrow_offsets(texts: Any) -> Any:
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def _arrow_batches(column: Any, empty_if_missing: bool, batch_size: int) -> Iterator[DocumentBatch]:
    import pyarrow as pa

    row, batch_size = 0, _shared_evenly(column.get_total_buffer_size(), batch_size)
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
            yield DocumentBatch(chunk[first:last], int(offsets[last] - offsets[first]))
            first = last
        row += len(chunk)


class DocumentReader(NamedTuple):
    """Reads raw documents, and makes each ready for an `AnalyzerConfig`: a str, or a list of tokens."""

    prepare: Callable[[Any], Any]
    keeps_text: bool = True
    """True if `prepare` returns a str as it is, so that it need not be called on one."""
    gives_lists: bool = False
    empty_if_missing: bool = False

    def batches(self, column: Any, batch_size: int = BATCH_SIZE) -> Iterator[DocumentBatch]:
        """Read a column from `as_column` once, on this thread."""
        if is_arrow(column):
            if self.keeps_text:
                return _arrow_batches(column, self.empty_if_missing, batch_size)
            column = (text for chunk in column.chunks for text in chunk.to_pylist())
        elif isinstance(column, np.ndarray) and column.dtype.kind == "U" and column.ndim == 1:
            column = map(column.item, range(len(column)))
        return self._python_batches(column, batch_size)

    def _python_batches(self, documents: Iterable[Any], largest: int) -> Iterator[DocumentBatch]:
        n_documents, row = len(documents) if isinstance(documents, Sized) else 0, 0

        def measure(part: list[Any]) -> int:
            """Add up the lengths of some documents, and prepare them unless all are str already."""
            nonlocal row
            size = _length_of_texts(part) if self.keeps_text else None
            if size is None:
                if self.keeps_text:
                    part[:] = self._prepared(part, row)
                size = sum(map(len, part)) * (_CHARACTERS_PER_TOKEN if self.gives_lists else 1)
            if size > limits.DOCUMENT_CHARACTERS:
                _check_length(max(map(len, part)))
            row += len(part)
            return size

        def limit_for(mean: float) -> int:
            return _shared_evenly(int(mean * n_documents), largest) if n_documents else largest

        stream = documents if self.keeps_text else self._prepared(documents, 0)
        batches = batches_by_slices(stream, measure, limit_for, _MOST_DOCUMENTS)
        return starmap(DocumentBatch, batches)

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
                    kind = type(prepared).__name__
                    raise TypeError(f"A document must be str or bytes, not {kind}.")
            except Exception as error:
                if is_missing(document):
                    raise _missing_error(row) from None
                error.add_note(f"This happened in the document in row {row}.")
                raise
            yield prepared
