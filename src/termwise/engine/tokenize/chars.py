"""The classes of characters. `analysis.scripts` says which characters each one holds.

A class is a byte that is a letter, so that the plain route can run a regular expression over the
classes of a text.
"""

WORD, LETTER_L, SYLLABLE, HAN, KANA, UNSPACED = b"wlgHKU"
"""What starts a word: a letter or digit of an alphabet; the l of Catalan `l·l`; a letter that is a
whole syllable; and the scripts that are written without spaces, such as Thai for UNSPACED."""
MARK, JOINER, EMOJI_JOINER = b"mjz"
"""What continues one: a combining mark; an invisible joiner; the zero-width joiner."""
SYMBOLS = tuple(b"sidptf")
SYMBOL, INNER_SYMBOL, MIDDLE_DOT, PICTOGRAPH, SKIN_TONE, FLAG_LETTER = SYMBOLS
"""Punctuation and symbols. INNER_SYMBOL and MIDDLE_DOT may stand inside a word."""
SPACE, LINE_BREAK, OTHER = b" n_"
