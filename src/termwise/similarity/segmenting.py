"""One way to cut Han for a whole collection of texts."""

from collections.abc import Iterable
from itertools import islice

from termwise.analysis.scripts import classes_of_text
from termwise.analysis.word_rule import han_mode_of
from termwise.engine.tokenize.unicode_split import DICTIONARY, PAIRS

_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 500, 100


def common_segmenter(texts: Iterable[object]) -> str:
    """Return the `segmenter` that suits the first texts, or "auto" if they are cut already.

    "auto" chooses anew for each text. It would take a query of two kanji for Chinese, and so cut it
    otherwise than the Japanese documents that hold it.
    """
    sample = "\n".join(str(text)[:_SAMPLED_CHARACTERS] for text in islice(texts, _SAMPLED_TEXTS))
    mode = han_mode_of(classes_of_text(sample))
    return {PAIRS: "bigrams", DICTIONARY: "chinese"}.get(mode, "auto")
