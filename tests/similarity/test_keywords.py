import csv
from itertools import combinations

import pytest

from termwise.errors import InputError
from termwise.similarity import extract_keywords


def test_a_set_phrase_is_taken_whole_and_once(route):
    texts = ["New York is big. I love New York!", "The weather in New York", "The weather"]
    found = extract_keywords(texts)
    assert [set(own) for own in found] == [
        {"new york", "big", "love"},
        {"new york", "weather"},
        {"weather"},
    ]
    assert extract_keywords(texts, n=1)[1] == ["new york"]


def test_no_phrase_crosses_punctuation_a_stop_word_or_a_column():
    texts = {"title": ["cats, dogs and birds"] * 2, "body": ["fish"] * 2}
    assert set(extract_keywords(texts)[0]) == {"cats", "dogs", "birds", "fish"}


def test_words_stay_whole_and_markup_is_left_out():
    text = (
        "<b>Wi-Fi</b> doesn't &amp; won’t: snake_1case, v3.5, 2024 https://example.com/page Bob's"
    )
    assert set(extract_keywords([text], n=9)[0]) == {"wi-fi", "snake_1case", "v3.5", "bob"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我们的快递公司丢了包裹，快递公司不赔偿", {"快递公司", "包裹", "赔偿"}),
        ("Der Hund ist nicht in dem Garten, und die Katze auch nicht", {"hund", "garten", "katze"}),
        ("東京でラーメンをたべました", {"東京", "ラーメン"}),
    ],
)
def test_other_languages_need_no_settings(text, expected):
    assert set(extract_keywords([text])[0]) == expected


def test_keywords_are_in_their_text_and_do_not_overlap(sample):
    with open(sample / "train.csv", encoding="utf-8") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    found = extract_keywords(texts)
    assert sum(map(bool, found)) > 0.95 * len(texts)
    for text, keywords in zip(texts, found, strict=True):
        assert all(keyword in text.lower() for keyword in keywords)
        assert not any({*a.split()} & {*b.split()} for a, b in combinations(keywords, 2))


def test_stop_words_can_be_given():
    assert extract_keywords(["the cat"], stop_words=["cat"]) == [["the"]]
    assert set(extract_keywords(["the cat"], stop_words=None)[0]) == {"the", "cat"}


@pytest.mark.parametrize("texts", [[], [""], [None, "?!"], ["12 34"], ["of the"], ["\ud800"]])
def test_texts_without_keywords(texts):
    assert extract_keywords(texts) == [[] for _ in texts]


def test_at_least_one_must_be_asked_for():
    with pytest.raises(InputError, match="0 keywords"):
        extract_keywords(["cat"], n=0)
