"""Finding a few terms in a large, sorted vocabulary, without first making a dict of all of them."""

from bisect import bisect_right

from termwise.engine.buffers.strings import Strings

_BLOCK = 32


class SortedTerms:
    """Packed terms in code point order, none of which holds a NUL. Every 32nd is kept in a list."""

    def __init__(self, terms: Strings) -> None:
        self._text = b"\0" + terms.data[: terms.ends[-1] + 1].tobytes()
        starts, ends = terms.starts[::_BLOCK].tolist(), terms.ends[::_BLOCK].tolist()
        self._firsts = [self._text[a + 1 : b + 1] for a, b in zip(starts, ends, strict=True)]
        self._edges = [*starts, len(self._text) - 1]

    def get(self, term: object, default: int) -> int:
        """Return a term's place, as a dict of them would."""
        if not isinstance(term, str) or "\0" in term:
            return default
        key = term.encode("utf-8", "surrogatepass")
        block = max(bisect_right(self._firsts, key) - 1, 0)
        start = self._edges[block]
        found = self._text.find(b"\0%b\0" % key, start, self._edges[block + 1] + 1)
        return default if found < 0 else block * _BLOCK + self._text.count(b"\0", start, found)
