"""What happens to text before it is cut: lowering, stripping accents, and tidying."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from termwise.analysis.forms import WHOLE_VOWELS, changed_in_basic_plane, plain_form
from termwise.analysis.scripts import Translation, unicode_pattern


def _bare(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character)
    return "".join(part for part in parts if not unicodedata.combining(part))


_BARE = Translation(_bare)
_TAG = re.compile("<[^>]+>")
_MOST_MARKS = 128
"""`unicodedata.normalize` sorts a run of marks in quadratic time, so it never gets a longer one."""


def strip_accents_unicode(s: str) -> str:
    """Decompose characters (NFKD) and drop the combining marks.

    Parameters
    ----------
    s : str
        A text.

    Returns
    -------
    str
        The text without its marks, in every script.

    Examples
    --------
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

    Parameters
    ----------
    s : str
        A text.

    Returns
    -------
    str
        What is left of it in ASCII.

    Examples
    --------
    >>> strip_accents_ascii("Straße über 北京")
    'Strae uber '
    """
    if s.isascii():
        return s
    if len(s) > _MOST_MARKS:  # The marks are dropped, so a cut between them changes nothing.
        starts = range(0, len(s), _MOST_MARKS)
        return "".join([strip_accents_ascii(s[start : start + _MOST_MARKS]) for start in starts])
    return unicodedata.normalize("NFKD", s).encode("ascii", "ignore").decode()


def strip_tags(s: str) -> str:
    """Put a space in place of each HTML or XML tag. This is a pattern, not a parser.

    Parameters
    ----------
    s : str
        A text.

    Returns
    -------
    str
        The text without its tags.

    Examples
    --------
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


NO_PREPROCESSING = Preprocessor()

_MAYBE_MARKS = re.compile(rf"[^\0-\u02ff\w]{{{_MOST_MARKS},}}")
_DECOMPOSED = Translation(lambda character: unicodedata.normalize("NFD", character))


def _with_sorted_marks(found: re.Match[str]) -> str:
    runs = groupby(found[0].translate(_DECOMPOSED), lambda part: unicodedata.combining(part) > 0)
    return "".join(["".join(sorted(run, key=unicodedata.combining)) for _, run in runs])


def compose(text: str) -> str:
    """Return the text in NFC, however many marks are stacked on a letter."""
    if len(text) > _MOST_MARKS and not text.isascii():
        text = _MAYBE_MARKS.sub(_with_sorted_marks, text)
    return unicodedata.normalize("NFC", text)


HEBREW_LETTER = r"\p{Word_Break=Hebrew_Letter}"
HEBREW_SIGNS = {"'": "׳", "’": "׳", '"': "״", "”": "״"}
"""The quotes that are typed for the geresh and the gershayim."""
_HEBREW_QUOTE = rf"[{''.join(HEBREW_SIGNS)}](?<={HEBREW_LETTER}\p{{Mark}}*.)(?={HEBREW_LETTER})"
_PLAIN = Translation(plain_form)
_STRAY_TAGS = re.compile("(?<![🏴{0}])[{0}]+".format("\U000e0020-\U000e007f"))


@cache
def _maybe_not_plain() -> re.Pattern[str]:
    """One range stands for the higher planes, where `re` would try each range in turn."""
    characters = f"[{changed_in_basic_plane()}\U00010000-\U0010ffff]"
    return re.compile(f"{characters}{characters}*")  # Scans faster than "+".


def _plain_run(found: re.Match[str]) -> str:
    return _STRAY_TAGS.sub("", found[0].translate(_PLAIN))


def respell(text: str) -> str:
    """Give each character its plain form, and Thai and Lao vowels and Hebrew signs one spelling."""
    text = _maybe_not_plain().sub(_plain_run, text)
    for parts, vowel in WHOLE_VOWELS.items():
        text = text.replace(parts, vowel)
    if any(map(text.__contains__, HEBREW_SIGNS)):
        text = unicode_pattern(_HEBREW_QUOTE).sub(lambda quote: HEBREW_SIGNS[quote[0]], text)
    return text


def tidy(text: str) -> str:
    """Respell the text, and drop the dot that lowering `İ` leaves above `i`.

    >>> tidy("ofﬁce ＧＤＰ co\u00adop")
    'office GDP coop'
    """
    return text if text.isascii() else respell(text).replace("i\u0307", "i")
