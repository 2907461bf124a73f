"""What happens to text before it is cut: lowering, stripping accents, and tidying."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from termwise.analysis.scripts import Translation


def _bare(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character)
    return "".join(part for part in parts if not unicodedata.combining(part))


_BARE = Translation(_bare)
_TAG = re.compile("<[^>]+>")


def strip_accents_unicode(s: str) -> str:
    """Decompose characters (NFKD) and drop the combining marks.

    >>> strip_accents_unicode("Ångström, ﬁancée")
    'Angstrom, fiancee'
    """
    if s.isascii():
        return s
    accented = [character for character in set(s) if _BARE[ord(character)] != character]
    if len(accented) > 50:
        return s.translate(_BARE)
    for character in accented:  # One replacement is a hundred times quicker than a translation.
        s = s.replace(character, _BARE[ord(character)])
    return s


def strip_accents_ascii(s: str) -> str:
    """Decompose characters (NFKD) and drop all that is not ASCII, other scripts included.

    >>> strip_accents_ascii("Straße über 北京")
    'Strae uber '
    """
    return unicodedata.normalize("NFKD", s).encode("ascii", "ignore").decode()


def strip_tags(s: str) -> str:
    """Put a space in place of each HTML or XML tag. This is a pattern, not a parser.

    >>> strip_tags("one<br/>two")
    'one two'
    """
    # Past the last ">" nothing can match, and trying from every "<" would take quadratic time.
    end = s.rfind(">") + 1
    return _TAG.sub(" ", s[:end]) + s[end:]


ACCENT_STRIPPERS = {"ascii": strip_accents_ascii, "unicode": strip_accents_unicode}


@dataclass(frozen=True)
class Preprocessor:
    """Lowers text, then strips its accents."""

    lowercase: bool = False
    strip_accents: Callable[[str], str] | None = None

    def __call__(self, text: str) -> str:
        if self.lowercase:
            text = text.lower()
        return text if self.strip_accents is None else self.strip_accents(text)

    @property
    def changes_text(self) -> bool:
        return self.lowercase or self.strip_accents is not None

    @property
    def is_built_in(self) -> bool:
        return self.strip_accents in (None, strip_accents_ascii, strip_accents_unicode)


_INVISIBLE = "\u00ad\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef"
_UNTIDY = re.compile("{0}{0}*".format(f"[{_INVISIBLE}０-９Ａ-Ｚａ-ｚ]"))  # Scans faster than "+".
_TIDY = Translation(lambda character: _bare(character) if character.isalnum() else "")

compose = partial(unicodedata.normalize, "NFC")


def tidy(text: str) -> str:
    """Drop variation selectors, soft hyphens and a dot above `i`; narrow letters and digits."""
    if text.isascii():
        return text
    return _UNTIDY.sub(lambda run: run[0].translate(_TIDY), text).replace("i\u0307", "i")
