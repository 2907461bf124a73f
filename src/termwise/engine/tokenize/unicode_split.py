"""The word rule as a kernel, over the classes of normalised text.

`analysis.word_rule` states the same rule in plain Python, and the tests hold the two together.
"""

from typing import NamedTuple

import numpy as np

from termwise.engine.buffers.codepoints import point_at
from termwise.engine.buffers.strings import IdRows, StringRows, Strings
from termwise.engine.jit.decorators import inlined, kernel
from termwise.engine.runtime.dtypes import Bytes, Ids, Offsets
from termwise.engine.tokenize import chars

AUTO, DICTIONARY, PAIRS, WHOLE, SEGMENTED = range(5)
"""The Han modes: what happens to runs of Han. AUTO chooses for each document. WHOLE leaves the runs
of all scripts uncut, and SEGMENTED only those of Han."""


class RuleOptions(NamedTuple):
    """The settings of the word rule."""

    han_mode: int = AUTO
    shortest: int = 2
    """The fewest code points in a word, unless its letters are whole syllables."""
    symbols: bool = False
    """Whether punctuation and emoji are words too."""
    by_script: bool = True
    """False is scikit-learn's rule: marks end words, and all scripts are alike."""


@inlined
def choose_han_mode(han: int, kana: int, runs: int, gaps: int) -> int:
    """Choose how to cut a document's Han, from its numbers of Han and kana characters.

    `runs` counts the runs of Han, and `gaps` the places where only spaces lie between two runs.
    """
    if kana and kana >= 0.15 * (han + kana):
        return PAIRS
    if gaps and 3 * gaps >= runs - 1 and han <= 3 * runs:
        return SEGMENTED
    return DICTIONARY


@inlined
def _han_mode_of(classes: Ids) -> int:
    han = kana = runs = gaps = 0
    before = last_visible = 0
    for kind in classes:
        kana += kind == chars.KANA
        han += kind == chars.HAN
        runs += kind == chars.HAN and before != chars.HAN
        gaps += kind == chars.HAN and before == chars.SPACE and last_visible == chars.HAN
        before = kind
        last_visible = last_visible if kind == chars.SPACE else kind
    return choose_han_mode(han, kana, runs, gaps)


@inlined
def _is_word_letter(kind: int) -> bool:
    """Say whether this is a letter or a digit of a script that puts spaces between words."""
    return kind in (chars.WORD, chars.LETTER_L, chars.SYLLABLE)


@inlined
def _is_joiner(kind: int) -> bool:
    return kind in (chars.JOINER, chars.EMOJI_JOINER)


@inlined
def _is_symbol(kind: int) -> bool:
    return kind in chars.SYMBOLS


@inlined
def _script(kind: int, han: int, by_script: bool) -> int:
    """Return a class that is equal for characters that can share a run, or 0 if `kind` starts none."""
    if _is_word_letter(kind):
        return chars.WORD
    if kind not in (chars.HAN, chars.KANA, chars.UNSPACED):
        return 0
    if not by_script:
        return chars.WORD
    return chars.KANA if kind == chars.HAN and han in (PAIRS, WHOLE) else kind


@inlined
def _is_inside_word(classes: Ids, at: int) -> bool:
    """Say whether a symbol that follows a letter or a mark belongs inside its word."""
    if at + 1 == classes.size:
        return False
    if classes[at] == chars.MIDDLE_DOT:
        return bool(classes[at - 1] == chars.LETTER_L and classes[at + 1] == chars.LETTER_L)
    return bool(classes[at] == chars.INNER_SYMBOL and _is_word_letter(classes[at + 1]))


@inlined
def _run_end(classes: Ids, start: int, han: int, by_script: bool) -> int:
    """Find the end of a run of one script. Joiners and inner symbols count only if it goes on."""
    script, end = _script(classes[start], han, by_script), start + 1
    for at in range(end, classes.size):
        kind = classes[at]
        if _script(kind, han, by_script) == script or (by_script and kind == chars.MARK):
            end = at + 1
        elif not by_script or not (
            _is_joiner(kind)
            or (script == chars.WORD and at == end and _is_inside_word(classes, at))
        ):
            break
    return end


@inlined
def _symbol_end(classes: Ids, start: int) -> int:
    """Find the end of a flag, of joined pictographs or of any symbol, with marks and skin tones."""
    kind, end = classes[start], start + 1
    if kind == chars.FLAG_LETTER and end < classes.size and classes[end] == chars.FLAG_LETTER:
        end += 1
    while end < classes.size:
        if classes[end] in (chars.MARK, chars.SKIN_TONE):
            end += 1
        elif (
            kind == chars.PICTOGRAPH
            and classes[end] == chars.EMOJI_JOINER
            and end + 1 < classes.size
            and classes[end + 1] == chars.PICTOGRAPH
        ):
            end += 2
        else:
            break
    return end


@inlined
def _skip(data: Bytes, at: int, points: int) -> int:
    """Return the byte position that is some code points further on."""
    for _ in range(points):
        at += point_at(data, at)[1]
    return at


@inlined
def _write_pairs(data: Bytes, at: int, classes: Ids, out: Offsets, size: int) -> int:
    """Append a run's overlapping pairs of characters, marks attached; or its lone character."""
    older = newer = -1
    for kind in classes:
        if kind != chars.MARK and not _is_joiner(kind):
            if older >= 0:
                out[0, size], out[1, size], out[2, size] = older, at, 0
                size += 1
            older, newer = newer, at
        at = _skip(data, at, 1)
    out[0, size], out[1, size], out[2, size] = older if older >= 0 else newer, at, 0
    return size + 1


@kernel
def cut_texts(
    texts: Strings, classes: IdRows, options: RuleOptions, out: Offsets, offsets: Offsets
) -> None:
    """Do `cut_words`. The rows of `out` take the starts, the ends and the flags."""
    (data, starts, _), bounds = texts, classes.offsets
    han_mode, shortest, symbols, by_script = options
    offsets[0] = size = 0
    for text in range(starts.size):
        kinds = classes.ids[bounds[text] : bounds[text + 1]]
        han = _han_mode_of(kinds) if han_mode == AUTO else han_mode
        first, at = 0, starts[text]
        while first < kinds.size:
            kind = kinds[first]
            script = _script(kind, han, by_script)
            last, is_term = first + 1, False
            if script:
                last = _run_end(kinds, first, han, by_script)
                is_syllable = by_script and kind not in (chars.WORD, chars.LETTER_L)
                is_term = last - first >= shortest or is_syllable
            elif symbols and _is_symbol(kind):
                last, is_term = _symbol_end(kinds, first), True
            end = _skip(data, at, last - first)
            if script in (chars.KANA, chars.UNSPACED) and han != WHOLE:
                size = _write_pairs(data, at, kinds[first:last], out, size)
            elif is_term:
                out[0, size], out[1, size] = at, end
                out[2, size] = script == chars.HAN and han == DICTIONARY
                size += 1
            first, at = last, end
        offsets[text + 1] = size


def cut_words(texts: Strings, classes: IdRows, options: RuleOptions) -> tuple[StringRows, Offsets]:
    """Cut texts, given a row of classes for each.

    Return a row of words for each text, and for each word whether it is a run for the dictionary.
    """
    out, offsets = np.empty((3, len(classes.ids)), np.int64), np.empty_like(classes.offsets)
    cut_texts(texts, classes, options, out, offsets)
    starts, ends, for_dictionary = out[:, : offsets[-1]]
    return StringRows(Strings(texts.data, starts, ends), offsets), for_dictionary


@kernel
def write_pieces(
    strings: Strings, chosen: Offsets, lengths: Offsets, out: Offsets, firsts: Offsets
) -> None:
    data, starts, ends = strings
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


def subdivide(strings: Strings, chosen: Offsets, lengths: Offsets) -> StringRows:
    """Give each string a row: its pieces if it is flagged in `chosen`, and else itself.

    `lengths` has the pieces' lengths in code points, and one unused entry after each chosen string.
    """
    out = np.empty((2, strings.size + lengths.size), np.int64)
    firsts = np.empty(strings.size + 1, np.int64)
    write_pieces(strings, chosen, lengths, out, firsts)
    return StringRows(Strings(strings.data, *out[:, : firsts[-1]]), firsts)
