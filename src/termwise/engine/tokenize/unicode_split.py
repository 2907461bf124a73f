"""The word rule as a kernel, over the classes of normalised text.

`analysis.word_rule` states the same rule in plain Python, and the tests hold the two together.
"""

from typing import NamedTuple

import numpy as np

from termwise.engine.buffers.codepoints import (
    EMOJI_JOINER,
    FLAG_LETTER,
    HAN,
    INNER_SYMBOL,
    JOINER,
    KANA,
    LETTER_L,
    MARK,
    MIDDLE_DOT,
    PICTOGRAPH,
    SKIN_TONE,
    SPACE,
    SYLLABLE,
    SYMBOL,
    UNSPACED,
    WORD,
    point_at,
)
from termwise.engine.buffers.strings import StringRows, Strings
from termwise.engine.jit.decorators import inlined, kernel
from termwise.engine.runtime.dtypes import Bytes, Ids, Offsets

AUTO, DICTIONARY, PAIRS, WHOLE, SEGMENTED = range(5)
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
def _is_spaced(kind: int) -> bool:
    return kind in (WORD, LETTER_L, SYLLABLE)


@inlined
def _is_joiner(kind: int) -> bool:
    return kind in (JOINER, EMOJI_JOINER)


@inlined
def _is_symbol(kind: int) -> bool:
    return kind in (SYMBOL, INNER_SYMBOL, MIDDLE_DOT, PICTOGRAPH, SKIN_TONE, FLAG_LETTER)


@inlined
def _script(kind: int, han: int, scripts: bool) -> int:
    """Return the class that stands for all that can share a run with `kind`; 0 if it starts none."""
    if _is_spaced(kind):
        return WORD
    if kind not in (HAN, KANA, UNSPACED):
        return 0
    if not scripts:
        return WORD
    return KANA if kind == HAN and han in (PAIRS, WHOLE) else kind


@inlined
def _is_inside_word(classes: Ids, at: int) -> bool:
    """Say whether what follows a spaced word's letter or mark is a symbol that the word spans."""
    if at + 1 == classes.size:
        return False
    if classes[at] == MIDDLE_DOT:
        return bool(classes[at - 1] == LETTER_L and classes[at + 1] == LETTER_L)
    return bool(classes[at] == INNER_SYMBOL and _is_spaced(classes[at + 1]))


@inlined
def _run_end(classes: Ids, start: int, han: int, scripts: bool) -> int:
    script, end = _script(classes[start], han, scripts), start + 1
    for at in range(end, classes.size):
        if _script(classes[at], han, scripts) == script or (scripts and classes[at] == MARK):
            end = at + 1
        elif not scripts or not (
            _is_joiner(classes[at])
            or (script == WORD and at == end and _is_inside_word(classes, at))
        ):
            break
    return end


@inlined
def _symbol_end(classes: Ids, start: int) -> int:
    """Find the end of a flag, of joined pictographs or of any symbol, with marks and skin tones."""
    kind, end = classes[start], start + 1
    if kind == FLAG_LETTER and end < classes.size and classes[end] == FLAG_LETTER:
        end += 1
    while end < classes.size:
        if classes[end] in (MARK, SKIN_TONE):
            end += 1
        elif (
            kind == PICTOGRAPH
            and classes[end] == EMOJI_JOINER
            and end + 1 < classes.size
            and classes[end + 1] == PICTOGRAPH
        ):
            end += 2
        else:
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
        if kind != MARK and not _is_joiner(kind):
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
        han = _judge_classes(own) if han_style == AUTO else han_style
        first, at = 0, starts[text]
        while first < own.size:
            kind = own[first]
            script = _script(kind, han, scripts)
            last, is_term = first + 1, False
            if script:
                last = _run_end(own, first, han, scripts)
                is_term = last - first >= shortest or (scripts and kind not in (WORD, LETTER_L))
            elif symbols and _is_symbol(kind):
                last, is_term = _symbol_end(own, first), True
            end = _skip(data, at, last - first)
            if script in (KANA, UNSPACED) and han != WHOLE:
                size = _write_pairs(data, at, own[first:last], out, size)
            elif is_term:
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


@kernel
def _subdivide(
    data: Bytes,
    starts: Offsets,
    ends: Offsets,
    chosen: Offsets,
    lengths: Offsets,
    out: Offsets,
    firsts: Offsets,
) -> None:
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


def subdivide(
    data: Bytes, starts: Offsets, ends: Offsets, chosen: Offsets, lengths: Offsets
) -> tuple[Offsets, Offsets, Offsets]:
    """Cut the chosen strings into pieces of the given lengths, in code points.

    `lengths` has one entry more after each string's last piece. Return starts, ends, and the first
    piece of every string.
    """
    out = np.empty((2, starts.size + lengths.size), np.int64)
    firsts = np.empty(starts.size + 1, np.int64)
    _subdivide(data, starts, ends, chosen, lengths, out, firsts)
    return out[0, : firsts[-1]], out[1, : firsts[-1]], firsts
