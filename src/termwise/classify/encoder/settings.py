"""An encoder's prefix, length and pooling, from the files in which sentence-transformers keeps them."""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.runtime.dtypes import Floats
from termwise.errors import InputError

SETTINGS_FILES = (
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "tokenizer_config.json",
    "config.json",
)
_USUAL_LENGTH = 512
_NO_LIMIT = 10**9
"""A tokenizer without a limit records a length above this."""
_MODULES = ("Transformer", "Pooling", "Normalize")


def _weighted_mean(tokens: Floats, first: int) -> Floats:
    positions = np.arange(first, tokens.shape[1]) + 1
    return np.average(tokens[:, first:], axis=1, weights=positions)


_POOLINGS: dict[str, Callable[[Floats, int], Floats]] = {
    "cls": lambda tokens, first: tokens[:, first],
    "max": lambda tokens, first: tokens[:, first:].max(axis=1),
    "mean": lambda tokens, first: tokens[:, first:].mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens, first: (
        tokens[:, first:].sum(axis=1) / (tokens.shape[1] - first) ** 0.5
    ),
    "weightedmean": _weighted_mean,
    "lasttoken": lambda tokens, first: tokens[:, -1],
}
"""Each takes vectors by text and token, and the first token that counts."""


def _pooling_modes(config: dict[str, Any]) -> tuple[str, ...]:
    """Newer files name the modes. Older ones have a flag each, such as `pooling_mode_cls_token`."""
    flagged = [
        mode
        for mode in _POOLINGS
        if any(config.get(f"pooling_mode_{mode}{end}") for end in ("", "_token", "_tokens"))
    ]
    modes = config.get("pooling_mode") or flagged or "mean"
    return (modes,) if isinstance(modes, str) else tuple(modes)


class EncoderSettings(NamedTuple):
    prefix: str
    lowercase: bool
    most_tokens: int
    poolings: tuple[str, ...]
    pools_prefix: bool
    modules: tuple[str, ...]

    @classmethod
    def read(cls, folder: Path, present: Collection[str]) -> "EncoderSettings":
        """What the files leave unsaid is as in sentence-transformers: no prefix, and the mean."""
        contents: list[Any] = [
            json.loads((folder / name).read_bytes()) if name in present else {}
            for name in SETTINGS_FILES
        ]
        modules, pooling, transformer, general, tokenizer, network = contents
        limits = tokenizer.get("model_max_length"), network.get("max_position_embeddings")
        limit = min((own for own in limits if own and 0 < own < _NO_LIMIT), default=_USUAL_LENGTH)
        return cls(
            prefix=(general.get("prompts") or {}).get(general.get("default_prompt_name")) or "",
            lowercase=bool(transformer.get("do_lower_case")),
            most_tokens=int(transformer.get("max_seq_length") or limit),
            poolings=_pooling_modes(pooling),
            pools_prefix=bool(pooling.get("include_prompt", True)),
            modules=tuple(module["type"].rpartition(".")[2] for module in modules),
        )

    def check_pooling(self) -> None:
        """Refuse a model whose sentence vectors take more than `pool` does."""
        for step in (*self.modules, *self.poolings):
            if step not in _MODULES and step not in _POOLINGS:
                raise InputError(
                    f"its step {step} is not in the ONNX file. Export it with the output "
                    "sentence_embedding, or pass a callable"
                )

    def pool(self, tokens: Floats, first: int) -> Floats:
        """Turn vectors by text and token, with no padding, into one for each text."""
        return np.hstack([_POOLINGS[mode](tokens, first) for mode in self.poolings])
