"""The word rule as a kernel, over the classes of normalised text.

`analysis.word_rule` states the same rule in plain Python, and the tests hold the two together.
"""

from typing import NamedTuple

import numpy as np

from termwise.engine.arrays import Bytes, Ids, Offsets
from termwise.engine.jit import allocating_kernel, inlined, kernel
from termwise.engine.points import (
    HAN,
    HANGUL,
    JOINER,
    KANA,
    MARK,
    SPACE,
    SYMBOL,
    UNSPACED,
    WORD,
    point_at,
)
from termwise.engine.strings import StringRows, Strings

JUDGE, DICTIONARY, PAIRS, WHOLE, SEGMENTED = range(5)
"""What happens to runs of Han. WHOLE leaves all scripts uncut; SEGMENTED leaves only Han so."""


class Style(NamedTuple):
    """The settings of the rule."""

    han: int
    shortest: int
    symbols: bool
    scripts: bool
    """False is scikit-learn's rule: marks end words, and all scripts are alike."""


@inlined
def judge(han: int, kana: int, runs: int, gaps: int) -> int:
    """Choose how to cut a document's Han. `gaps` counts the runs that only spaces part."""
    if kana and kana >= 0.15 * (han + kana):
        return PAIRS
    if gaps and 3 * gaps >= runs - 1 and han <= 3 * runs:
        return SEGMENTED
    return DICTIONARY


@inlined
def _judge_classes(classes: Ids) -> int:
    han = kana = runs = gaps = 0
    before = last_solid = 0
    for kind in classes:
        kana += kind == KANA
        han += kind == HAN
        runs += kind == HAN and before != HAN
        gaps += kind == HAN and before == SPACE and last_solid == HAN
        before = kind
        last_solid = last_solid if kind == SPACE else kind
    return judge(han, kana, runs, gaps)


@inlined
def _script(kind: int, han: int, scripts: bool) -> int:
    """Return the class that stands for all that can share a run with `kind`; 0 if it starts none."""
    if kind in (WORD, HANGUL):
        return WORD
    if kind not in (HAN, KANA, UNSPACED):
        return 0
    if not scripts:
        return WORD
    return KANA if kind == HAN and han in (PAIRS, WHOLE) else kind


@inlined
def _run_end(classes: Ids, start: int, han: int, scripts: bool) -> int:
    script, end = _script(classes[start], han, scripts), start + 1
    for at in range(end, classes.size):
        if _script(classes[at], han, scripts) == script or (scripts and classes[at] == MARK):
            end = at + 1
        elif not (scripts and classes[at] == JOINER):
            break
    return end


@inlined
def _skip(data: Bytes, at: int, points: int) -> int:
    for _ in range(points):
        at += point_at(data, at)[1]
    return at


@inlined
def _write_pairs(data: Bytes, at: int, classes: Ids, out: Offsets, size: int) -> int:
    """Append a run's overlapping pairs of characters, marks attached; or its lone character."""
    older = newer = -1
    for kind in classes:
        if kind not in (MARK, JOINER):
            if older >= 0:
                out[0, size], out[1, size], out[2, size] = older, at, 0
                size += 1
            older, newer = newer, at
        at = _skip(data, at, 1)
    out[0, size], out[1, size], out[2, size] = older if older >= 0 else newer, at, 0
    return size + 1


@kernel
def cut_texts(
    data: Bytes,
    starts: Offsets,
    classes: Ids,
    bounds: Offsets,
    han_style: int,
    shortest: int,
    symbols: bool,
    scripts: bool,
    out: Offsets,
    offsets: Offsets,
) -> None:
    """Do `cut_words`. The rows of `out` take the starts, the ends and the flags."""
    offsets[0] = size = 0
    for text in range(starts.size):
        own = classes[bounds[text] : bounds[text + 1]]
        han = _judge_classes(own) if han_style == JUDGE else han_style
        first, at = 0, starts[text]
        while first < own.size:
            kind = own[first]
            script = _script(kind, han, scripts)
            last = _run_end(own, first, han, scripts) if script else first + 1
            end = _skip(data, at, last - first)
            if script in (KANA, UNSPACED) and han != WHOLE:
                size = _write_pairs(data, at, own[first:last], out, size)
            elif (
                (last - first >= shortest or (scripts and kind != WORD))
                if script
                else symbols and kind == SYMBOL
            ):
                out[0, size], out[1, size] = at, end
                out[2, size] = script == HAN and han == DICTIONARY
                size += 1
            first, at = last, end
        offsets[text + 1] = size


def cut_words(
    texts: Strings, classes: Ids, bounds: Offsets, style: Style
) -> tuple[StringRows, Offsets]:
    """Cut texts, whose classes are `classes[bounds[i]:bounds[i + 1]]`.

    Return the words, and whether each is a run for the dictionary.
    """
    out, offsets = np.empty((3, len(classes)), np.int64), np.empty_like(bounds)
    cut_texts(texts.data, texts.starts, classes, bounds, *style, out, offsets)
    starts, ends, for_dictionary = out[:, : offsets[-1]]
    return StringRows(Strings(texts.data, starts, ends), offsets), for_dictionary


@allocating_kernel
def subdivide(
    data: Bytes, starts: Offsets, ends: Offsets, chosen: Offsets, lengths: Offsets
) -> tuple[Offsets, Offsets, Offsets]:
    """Cut the chosen strings into pieces of the given lengths, in code points.

    `lengths` has one entry more after each string's last piece. Return starts, ends, and the first
    piece of every string.
    """
    room = starts.size + lengths.size
    out, firsts = np.empty((2, room), np.int64), np.empty(starts.size + 1, np.int64)
    size = piece = 0
    for item in range(starts.size):
        firsts[item], at = size, starts[item]
        while at < ends[item]:
            out[0, size] = at
            if chosen[item] and piece < lengths.size:
                at = _skip(data, at, min(lengths[piece], ends[item] - at))
                piece += 1
            else:
                at = ends[item]
            out[1, size] = at
            size += 1
        piece += chosen[item]
    firsts[starts.size] = size
    return out[0, :size], out[1, :size], firsts
