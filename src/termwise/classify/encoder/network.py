"""Running an encoder's ONNX file.

A text's vector does not depend on its neighbours: a batch holds texts of one length, so nothing is
padded, and a graph that quantises each batch by its range gets one text at a time.
"""

import mmap
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from termwise.classify.encoder.extra import library
from termwise.classify.encoder.files import GRAPHS, TOKENIZER, EncoderFiles
from termwise.classify.encoder.settings import EncoderSettings
from termwise.engine.runtime.dtypes import Array, Floats
from termwise.engine.runtime.threads import thread_map
from termwise.errors import InputError

_TOKENS_A_BATCH = 512
_TEXTS_AT_ONCE = 2**13
"""How many texts are tokenized and sorted together."""
_CHARACTERS_A_TOKEN = 100
"""No more of a text is tokenized than this many characters for each token that the model reads."""
_POOLED = "sentence_embedding"


def _quantises_dynamically(graph: Path) -> bool:
    """An ONNX file spells out the names of its operators."""
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b"DynamicQuantize") >= 0


class Network:
    """A tokenizer and an ONNX session. Threads may share it."""

    def __init__(self, files: EncoderFiles) -> None:
        runtime, tokenizers, folder = library("onnxruntime"), library("tokenizers"), files.located()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # Batches go to our own threads, which obey n_jobs.
        options.log_severity_level = 4  # It would print the errors that it raises.
        try:
            self._settings = settings = EncoderSettings.read(folder, files.files)
            tokenizer = tokenizers.Tokenizer.from_file(folder / TOKENIZER)
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(max_length=settings.most_tokens)
            self._tokenizer = tokenizer.compile()
            graph = folder / next(name for name in GRAPHS if name in files.files)
            self._session = runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            self._tokens_a_batch = 1 if _quantises_dynamically(graph) else _TOKENS_A_BATCH
            self._inputs = {own.name for own in self._session.get_inputs()}
            outputs = [own.name for own in self._session.get_outputs()]
            self._output = _POOLED if _POOLED in outputs else outputs[0]
            if self._output != _POOLED:
                settings.check_pooling()
            self._first_pooled = 0 if settings.pools_prefix else self._prefix_length()
            self._width = self._run(np.array([self._token_ids("a")])).shape[1]
        except Exception as error:  # ONNX Runtime's errors have no narrower base.
            cause = " ".join(str(error).split())[:200].rstrip(".")
            raise InputError(f"The encoder {files.name} cannot be used: {cause}.") from error

    def _prefix_length(self) -> int:
        """Count the prefix's tokens, with the special ones before it but not the one after."""
        if not self._settings.prefix:
            return 0
        ids = self._token_ids("")
        return len(ids) - (ids[-1] in self._tokenizer.added_tokens)

    def _token_ids(self, text: str) -> list[int]:
        settings = self._settings
        text = settings.prefix + text[: settings.most_tokens * _CHARACTERS_A_TOKEN]
        text = text.encode(errors="ignore").decode()  # The tokenizer refuses lone surrogates.
        return self._tokenizer.encode(text.lower() if settings.lowercase else text).ids

    def _run(self, ids: Array) -> Floats:
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, ids.dtype)[1],
        }
        wanted = {name: value for name, value in inputs.items() if name in self._inputs}
        output = self._session.run([self._output], wanted)[0].astype(np.float32, copy=False)
        return output if output.ndim == 2 else self._settings.pool(output, self._first_pooled)

    def _sorted_batches(self, texts: list[str]) -> Iterator[tuple[Array, Array]]:
        """Yield the numbers of some texts of one length, and their tokens."""
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            run = texts[start : start + _TEXTS_AT_ONCE]
            ids = [np.array(self._token_ids(text), np.int64) for text in run]
            lengths = np.array(list(map(len, ids)))
            for length in np.unique(lengths).tolist():
                rows = np.flatnonzero(lengths == length)
                size = max(self._tokens_a_batch // max(length, 1), 1)
                for batch in (rows[at : at + size] for at in range(0, len(rows), size)):
                    yield start + batch, np.array([ids[row] for row in batch])

    def batches(self, texts: list[str]) -> Iterator[tuple[Array, Floats]]:
        """Yield the numbers of some texts, and their vectors. One without tokens gets zeros."""

        def encode(batch: tuple[Array, Array]) -> tuple[Array, Floats]:
            rows, ids = batch
            if ids.shape[1] <= self._first_pooled:
                return rows, np.zeros((len(rows), self._width), np.float32)
            return rows, self._run(ids)

        return thread_map(encode, self._sorted_batches(texts))
