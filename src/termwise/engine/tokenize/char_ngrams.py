"""Preparing code points for character n-grams."""

import numpy as np

from termwise.engine.jit.decorators import inlined, kernel
from termwise.engine.runtime.dtypes import Ids, Offsets
from termwise.engine.tokenize.chars import LINE_BREAK, SPACE

_BLANK = ord(" ")


@inlined
def _is_space(kind: int) -> bool:
    return (kind == SPACE) | (kind == LINE_BREAK)


@kernel
def _squeeze_spaces(points: Ids, offsets: Offsets, classes: Ids, out: Ids, bounds: Offsets) -> None:
    bounds[0] = size = 0
    for row in range(offsets.size - 1):
        after_space = False
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            is_space = _is_space(classes[at])
            repeats = after_space & is_space
            out[np.uint64(size - repeats)] = _BLANK if repeats else points[at]
            size, after_space = size + 1 - repeats, is_space
        bounds[row + 1] = size


def squeeze_spaces(points: Ids, offsets: Offsets, classes: Ids) -> tuple[Ids, Offsets]:
    """Turn each run of two or more whitespace characters into one space."""
    out, bounds = np.empty(points.size, np.int32), np.empty(offsets.size, np.int64)
    _squeeze_spaces(points, offsets, classes, out, bounds)
    return out[: bounds[-1]], bounds


@kernel
def write_padded_words(
    points: Ids, offsets: Offsets, classes: Ids, out: Ids, bounds: Offsets, firsts: Offsets
) -> None:
    bounds[0] = firsts[0] = size = words = 0
    for row in range(offsets.size - 1):
        start, end = offsets[row], offsets[row + 1]
        for at in range(start, end):
            if _is_space(classes[at]):
                continue
            if at == start or _is_space(classes[at - 1]):
                out[size] = _BLANK
                size += 1
            out[size] = points[at]
            size += 1
            if at + 1 == end or _is_space(classes[at + 1]):
                out[size] = _BLANK
                size += 1
                words += 1
                bounds[words] = size
        firsts[row + 1] = words


def pad_words(points: Ids, offsets: Offsets, classes: Ids) -> tuple[Ids, Offsets, Offsets]:
    """Put a space on both sides of each word. Return the points, words' offsets and rows' words."""
    most_words = (points.size + offsets.size) // 2
    out = np.empty(points.size + 2 * most_words, np.int32)
    bounds, firsts = np.empty(most_words + 1, np.int64), np.empty(offsets.size, np.int64)
    write_padded_words(points, offsets, classes, out, bounds, firsts)
    n_words = firsts[-1]
    return out[: bounds[n_words]], bounds[: n_words + 1], firsts


@kernel
def list_by_word(ngrams: Ids, bounds: Offsets, shortest: int, out: Ids, offsets: Offsets) -> None:
    offsets[0] = size = 0
    for word in range(bounds.size - 1):
        length = bounds[word + 1] - bounds[word]
        for n in range(min(shortest, length), min(len(ngrams), length) + 1):
            for start in range(bounds[word], bounds[word + 1] - n + 1):
                out[size] = ngrams[n - 1, start]
                size += 1
        offsets[word + 1] = size


def ngrams_by_word(ngrams: Ids, bounds: Offsets, shortest: int) -> tuple[Ids, Offsets]:
    """List each word's n-grams, given `ngrams[n - 1, start]`. A shorter word is listed whole."""
    out, offsets = np.empty(ngrams.size, np.int32), np.empty(bounds.size, np.int64)
    list_by_word(ngrams, bounds, shortest, out, offsets)
    return out[: offsets[-1]], offsets
