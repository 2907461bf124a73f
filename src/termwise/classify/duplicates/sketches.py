"""MinHash sketches of texts, and the pairs of them that are alike.

A sketch has 64 hashes of four bits (Li and König 2010). Two sketches agree in about as many hashes
as their texts share words, with each word weighed by its length. So `Re:` or a ticket number hardly
changes a sketch, and neither do case, spacing and the order of the words.
"""

import numpy as np

from termwise.engine.buffers.strings import Strings
from termwise.engine.jit.decorators import intrinsics, kernel
from termwise.engine.runtime.dtypes import Array, Bytes, Flags, Keys, Offsets, Slots
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.vectorizers.counting.counters import term_hashes
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.counting.passes import learn_terms
from termwise.vectorizers.plan import AnalyzerBuilder

N_HASHES = 64
SKETCH_BYTES = N_HASHES // 2
_BAND_STARTS = range(0, SKETCH_BYTES, 2)
_HEAVIEST_WORD = 16
_NO_WORD = 2**32 - 1
_WORDS = AnalyzerBuilder(token_pattern="auto+symbols", segmenter="bigrams")


def scrambled(keys: Keys) -> Keys:
    """Mix the bits of each key, with SplitMix64's finaliser."""
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        keys = (keys ^ keys >> np.uint64(30)) * np.uint64(multiplier)
    return keys ^ keys >> np.uint64(31)


_MULTIPLIERS = scrambled(np.arange(1, N_HASHES + 1, dtype=np.uint64)).astype(np.uint32) | 1


@kernel
def _min_hashes(
    indptr: Array, indices: Array, words: Slots, multipliers: Slots, out: Slots
) -> None:
    """Write each row's smallest hashes. `words[column]` is a word's hash and its penalty."""
    smallest = intrinsics.on_stack(np.uint32, N_HASHES)
    for row in range(len(out)):
        for lane in range(N_HASHES):
            smallest[lane] = _NO_WORD
        for at in range(indptr[row], indptr[row + 1]):
            word, penalty = words[indices[at], 0], words[indices[at], 1]
            for lane in range(N_HASHES):
                hashed = np.uint32(np.uint32(word * multipliers[lane]) >> np.uint32(8))
                smallest[lane] = min(smallest[lane], np.uint32(hashed * penalty))
        for lane in range(N_HASHES):
            out[row, lane] = smallest[lane]


def _penalties(words: Strings) -> Array:
    """Return a factor under 256 for each word's hashes. A longer word has a lower one, so it is
    the minimum more often. Numbers and punctuation count as half a letter."""
    is_letter = (words.data >= 0x80) | ((words.data >= ord("a")) & (words.data <= ord("z")))
    letters_before = np.append(0, is_letter.cumsum(dtype=np.int32))
    letters = letters_before[words.ends] - letters_before[words.starts]
    return 255 // np.clip(2 * letters, 1, _HEAVIEST_WORD)


def sketch(texts: list[str]) -> Bytes:
    """Return a row of SKETCH_BYTES for each text."""
    job = Job(_WORDS.execution_plan(), texts)
    learned = learn_terms(job, keep_rows=True)
    index, ids = learned.counts.index, np.arange(len(learned.counts.index), dtype=np.int32)
    terms = index.spell(ids) if isinstance(index, TermTrie) else Strings.of_words(index.terms(ids))
    words = np.column_stack([term_hashes(index, ids), _penalties(terms)]).astype(np.uint32)
    by_worker = [words if own is None else words[own] for own in learned.merged_ids]
    sketches = [np.zeros((0, SKETCH_BYTES), np.uint8)]
    for (offsets, own, _), worker in zip(learned.blocks, learned.workers, strict=True):
        sketches.append(sketch_terms(offsets, own, by_worker[worker], job.compiled))
    return np.vstack(sketches)


def sketch_terms(offsets: Offsets, ids: Array, words: Slots, compiled: bool) -> Bytes:
    """Sketch rows of term ids. `words[id]` is a term's hash and its penalty, from 1 to 255."""
    minima = np.full((len(offsets) - 1, N_HASHES), _NO_WORD, np.uint32)
    if compiled:
        _min_hashes(offsets, ids, words, _MULTIPLIERS, minima)
    elif len(ids):
        hashes, penalties = words[ids].T[:, :, None]
        has_words, table = np.diff(offsets) > 0, (hashes * _MULTIPLIERS >> 8) * penalties
        minima[has_words] = np.minimum.reduceat(table, offsets[:-1][has_words])
    return _packed(minima)


def _packed(minima: Slots) -> Bytes:
    """Hash each minimum to four bits, and put two in a byte."""
    nibbles = (minima * np.uint32(0x9E3779B1) >> 28).astype(np.uint8)
    return nibbles[:, 0::2] * np.uint8(16) + nibbles[:, 1::2]


def _band(sketches: Bytes, start: int) -> Keys:
    """Return eight bytes of each sketch, from `start` and round its end, as one integer."""
    columns = (start + np.arange(8)) % SKETCH_BYTES
    return sketches.take(columns, axis=1).view(">u8").ravel().astype(np.uint64)


def digests(sketches: Bytes) -> Keys:
    """Return 64 bits for each sketch that start with its own first 24, and sort as those do."""
    mixed = np.zeros(len(sketches), np.uint64)
    for part in np.ascontiguousarray(sketches).view("<u8").T:
        mixed = scrambled(mixed ^ part)
    return _band(sketches, 0) >> np.uint64(40) << np.uint64(40) | mixed >> np.uint64(24)


def similar_pairs(sketches: Bytes, fewest_equal: int) -> tuple[Offsets, Offsets, Array]:
    """Return pairs of rows that have at least so many equal hashes, and how many they have.

    Rows are sorted by each of 16 bands in turn, and only neighbours are compared. So the time is
    that of sorting, and a set of similar rows comes out linked by some of its pairs, not by all.
    """
    found = []
    for start in _BAND_STARTS:
        keys = _band(sketches, start)
        order = keys.argsort(kind="stable")
        prefixes = keys[order] >> np.uint64(48)
        neighbours = np.flatnonzero(prefixes[1:] == prefixes[:-1])
        left, right = order[neighbours], order[neighbours + 1]
        differences = sketches[left] ^ sketches[right]
        equal = (differences < 16).sum(axis=1) + (differences & 15 == 0).sum(axis=1)
        found.append(np.stack([left, right, equal])[:, equal >= fewest_equal])
    left, right, equal = np.hstack(found)
    return left, right, equal


def share_a_band(sketches: Bytes, others: Bytes) -> Flags:
    """Flag the sketches that might be like one of `others`: a quick test that rules out most."""
    flags = np.zeros(len(sketches), np.bool_)
    for start in _BAND_STARTS:
        ours, theirs = (_band(rows, start) >> np.uint64(40) for rows in (sketches, others))
        flags |= np.isin(ours, theirs, kind="table")
    return flags
