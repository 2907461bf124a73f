"""Which terms of a vocabulary from version 1 of the word rule the present rule does not give.

A vocabulary cannot show what version 1 dropped, such as a radical, or split without a trace, such
as `צה״ל`. No term is stale then, although a text that has such a word gives other terms now.
"""

import re
from collections.abc import Iterable
from itertools import filterfalse

from termwise.analysis.analyzer import AnalyzerConfig
from termwise.analysis.chinese import cut_han, dictionary_words
from termwise.analysis.forms import WHOLE_VOWELS
from termwise.analysis.preprocess import HEBREW_SIGNS, respell
from termwise.analysis.scripts import classes_of_text, unicode_pattern
from termwise.analysis.traditional import is_traditional
from termwise.analysis.word_rule import WordRule, han_mode_of
from termwise.engine.tokenize.unicode_split import AUTO, DICTIONARY, PAIRS

_RESPELLED_IN_CONTEXT = {*HEBREW_SIGNS, *(parts[0] for parts in WHOLE_VOWELS)}
_NOW_JOINED = r"""[
    \p{Emoji_Modifier}\p{Regional_Indicator}
    [[\p{Word_Break=ALetter}\p{Word_Break=MidLetter}]&&\p{Punctuation}--\p{Script=Common}]
]"""
_SIGN_IN_WORD = re.compile("[wlm]i[wl]|ldl")
_ONLY_HAN = re.compile("H[Hm ]*")


def stale_terms(terms: Iterable[str], config: AnalyzerConfig, tidied: bool = False) -> list[str]:
    """Return the terms that are now spelled or cut otherwise, in their order.

    `tidied` says that a character analyzer read text that had been through `tidy`, as a classifier's
    does. Without that, only the terms of "auto" and "auto+symbols" can be stale.

    >>> from termwise.analysis.preprocess import Preprocessor
    >>> config = AnalyzerConfig("word", (1, 1), Preprocessor(), WordRule())
    >>> config = config
    >>> stale_terms(["late", "ofﬁce", "還沒解決"], config)
    ['ofﬁce', '還沒解決']
    """
    rule = config.rule if config.rule and config.rule.options.by_script else None
    if not (rule or tidied):
        return []
    non_ascii = list(filterfalse(str.isascii, terms))
    text = "".join(non_ascii)
    characters = set(text)

    def holding(wanted: Iterable[str]) -> list[str]:
        wanted = frozenset(wanted)
        return list(filterfalse(wanted.isdisjoint, non_ascii)) if wanted else []

    suspects = (part for part in characters if part in _RESPELLED_IN_CONTEXT or _is_respelled(part))
    stale = set(filter(_is_respelled, holding(suspects)))
    if rule is None:
        # The characters of a classifier show the words, such as צה״ל, that its words split.
        stale.update(filter(_spans_a_sign, holding(_of_class("id", characters))))
    else:
        stale.update(holding(filter(_is_now_joined, characters)))
        stale.update(term for term in holding(_of_class("U", characters)) if _is_paired(term, rule))
        if rule.options.shortest > 1:
            # A word of one syllable was dropped, and may now stand between the words of a phrase.
            syllables = filterfalse(_is_hangul, _of_class("g", characters))
            stale.update(term for term in holding(syllables) if " " in term)
        if rule.options.han_mode in (AUTO, DICTIONARY):
            traditional = holding(filter(is_traditional, _of_class("H", characters)))
            if traditional and rule.options.han_mode == AUTO and _is_japanese(text):
                traditional = [term for term in traditional if max(map(len, term.split())) > 2]
            stale.update(term for term in traditional if _is_cut_otherwise(term, rule))
    return list(filter(stale.__contains__, non_ascii)) if stale else []


def _of_class(kinds: str, characters: set[str]) -> list[str]:
    return [character for character in characters if classes_of_text(character) in kinds]


def _is_respelled(term: str) -> bool:
    return respell(term) != term


def _is_hangul(character: str) -> bool:
    return bool(unicode_pattern(r"\p{Hangul}").match(character))


def _is_now_joined(character: str) -> bool:
    """Say whether a symbol that was a term of its own is now part of an emoji or a word."""
    return bool(unicode_pattern(_NOW_JOINED).match(character))


def _spans_a_sign(ngram: str) -> bool:
    return bool(_SIGN_IN_WORD.search(classes_of_text(ngram)))


def _is_paired(term: str, rule: WordRule) -> bool:
    """Say whether a word of the term is cut up, now that its script counts as one without spaces."""
    return any(len(rule(word)) > 1 for word in term.split() if "U" in classes_of_text(word))


def _is_japanese(text: str) -> bool:
    """Japanese shares many traditional characters, but its pairs never met the dictionary."""
    return han_mode_of(classes_of_text(text)) == PAIRS


def _is_cut_otherwise(term: str, rule: WordRule) -> bool:
    if not _ONLY_HAN.fullmatch(classes_of_text(term)):
        return False
    run = term.replace(" ", "")
    return dictionary_words(run, rule.han_words) != cut_han(run, rule.han_words)
