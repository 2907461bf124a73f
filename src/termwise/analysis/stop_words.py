"""Stop lists: the built-in ones by language, and how well a user's list fits the tokenizer."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from termwise.analysis.preprocess import Preprocessor
from termwise.analysis.traditional import with_traditional_spellings
from termwise.analysis.word_rule import WordRule
from termwise.engine.tokenize.unicode_split import PAIRS, WHOLE
from termwise.errors import InputError

_LANGUAGES = """afrikaans af, arabic ar, armenian hy, basque eu, bengali bn, breton br, bulgarian bg,
catalan ca, chinese zh, croatian hr, czech cs, danish da, dutch nl, english en, esperanto eo,
estonian et, finnish fi, french fr, galician gl, german de, greek el, gujarati gu, hausa ha,
hebrew he, hindi hi, hungarian hu, indonesian id, irish ga, italian it, japanese ja, korean ko,
kurdish ku, latin la, latvian lv, lithuanian lt, malay ms, marathi mr, norwegian no, persian fa,
polish pl, portuguese pt, romanian ro, russian ru, slovak sk, slovenian sl, somali so, sotho st,
spanish es, swahili sw, swedish sv, tagalog tl, thai th, turkish tr, ukrainian uk, urdu ur,
vietnamese vi, yoruba yo, zulu zu"""
CODES = dict(pair.split() for pair in _LANGUAGES.split(","))


def _code_of(language: str) -> str:
    name = language.lower().replace("_", "-").partition("-")[0]
    if CODES.get(name, name) not in CODES.values():
        raise InputError(
            f"not a built-in stop list: {language}. Give a list of words, or a language such as "
            f'"english" or "zh"; the codes are {" ".join(sorted(CODES.values()))}.'
        )
    return CODES.get(name, name)


@lru_cache(maxsize=32)
def built_in_stop_words(
    language: str, preprocess: Preprocessor, rule: WordRule | None
) -> frozenset[str]:
    """Return a language's list as this preprocessor and rule would spell and cut its entries."""
    code = _code_of(language)
    if code == "en":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS)
    import stopwordsiso

    entries = frozenset(map(preprocess, stopwordsiso.stopwords(code))) - {""}
    han = WHOLE if rule is None else rule.options.han_mode
    if (code in ("ja", "th") and han != WHOLE) or (code == "zh" and han == PAIRS):
        raise InputError(
            f'stop_words="{language}" cannot take effect: this text is cut into pairs of characters, '
            "not words. Use max_df instead, or a tokenizer that finds words."
        )
    if rule is not None:
        entries = entries.union(*map(rule, entries))
    return with_traditional_spellings(entries) if code == "zh" else entries


def stray_tokens(stop_words: frozenset[Any], tokenize: Callable[[Any], Iterable[Any]]) -> list[Any]:
    """Return the tokens of stop words that the list itself lacks, and so would let through."""
    try:
        return sorted({token for word in stop_words for token in tokenize(word)} - stop_words)
    except Exception:  # A user's preprocessor may take only their own kind of document.
        return []
