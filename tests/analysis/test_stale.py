"""The terms here are those that release 0.1.0 gives."""

import pytest

from termwise import CountVectorizer
from termwise.analysis.stale import stale_terms
from tests.support import SKLEARN_PATTERN

SYMBOLS = {"token_pattern": "auto+symbols"}
ORDINARY = ["late", "the parcel", "größe", "crème brûlée", "m²", "izmir", "물 좀", "किताब", "ทำ"]


def config(**options):
    return CountVectorizer(**options).build_analyzer().config


@pytest.mark.parametrize(
    ("options", "stale", "sound"),
    [
        ({}, ["ﾊﾞ", "ofﬁce", "the ofﬁce", "جمــيل", "ﺟﻤﻴﻞ", "ท\u0e4dา"], ["バッ", "جميل"]),
        ({}, ["還沒解決", "標 籤"], ["這個", "問題", "显著", "还 没"]),
        ({}, ["ལག ཡིན", "ᦟᦲᧅᦷᦎ"], ["ལག", "ที่นี่"]),
        (SYMBOLS, ["⽅", "⻔", "🏽", "🇨", "👍 🏽", "״", "צה ״"], ["👍", "’", "·", "，", "ལག ཡིན"]),
        ({"segmenter": None}, ["ofﬁce"], ["這個問題還沒解決", "ᦟᦲᧅᦷᦎ"]),
        ({"token_pattern": SKLEARN_PATTERN}, [], ["ofﬁce", "還沒解決"]),
        ({"analyzer": "char_wb"}, [], ["ﬁc", "⽅法"]),
    ],
)
def test_only_the_terms_that_the_rule_no_longer_gives_are_stale(options, stale, sound):
    assert stale_terms([*ORDINARY, *stale, *sound], config(**options)) == stale


def test_japanese_pairs_are_not_taken_for_traditional_chinese():
    terms = ["時間", "間違", "違え", "えま", "まし", "した", "時間 間違"]
    assert stale_terms(terms, config()) == []
    assert stale_terms([*terms, "還沒解決"], config()) == ["還沒解決"]


def test_the_characters_of_tidied_text_can_be_stale():
    stale, sound = ["ﬁc", "⽅法", "ה״ל", 'ה"ל', "l·l"], ["i\u0307'", "é'", "還沒", "，我", "n·m"]
    assert stale_terms([*stale, *sound], config(analyzer="char_wb"), tidied=True) == stale
