import re
import sys
import unicodedata
from collections import Counter

import pytest
import rjieba
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import text as sklearn_text

from termwise import CountVectorizer
from termwise.analysis.scripts import classes_of_text, needs_whole_document
from termwise.engine.route import forced_route
from tests.support import SKLEARN_PATTERN, assert_same_matrix, corpora, ngram_ranges


def counted(text, **options):
    vectorizer = CountVectorizer(**options)
    counts = vectorizer.fit_transform([text]).toarray()[0]
    return dict(zip(vectorizer.get_feature_names_out(), counts, strict=True))


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("मुझे किताब पसंद है", {}, "मुझे किताब पसंद है"),
        ("நான் படிக்கிறேன்", {}, "நான் படிக்கிறேன்"),
        ("می\u200cخواهم بروم\u200c", {}, "می\u200cخواهم بروم"),
        ("שָׁלוֹם", {}, unicodedata.normalize("NFC", "שָׁלוֹם")),
        (unicodedata.normalize("NFD", "crème brûlée"), {}, "crème brûlée"),
        ("İZMİR", {}, "izmir"),
        ("co\u00adoperate ＧＤＰ２００６", {}, "cooperate gdp2006"),
        ("ΟΔΟΣ.Α ΟΔΟΣ", {}, "οδοσ οδος"),
        ("我不喜欢猫，他喜欢狗", {}, "我 不 喜欢 猫 他 喜欢 狗"),
        ("我 不 喜欢 猫", {}, "我 不 喜欢 猫"),
        ("我 喜欢 机器学习", {}, "我 喜欢 机器学习"),
        ("我 喜欢 机器学习", {"segmenter": "chinese"}, "我 喜欢 机器 学习"),
        ("我喜欢crème和iPhone15", {}, "我 喜欢 crème 和 iphone15"),
        ("我喜欢猫", {"segmenter": "bigrams"}, "我喜 喜欢 欢猫"),
        ("我喜欢猫，好", {"segmenter": None}, "我喜欢猫 好"),
        ("葛\U000e0100城", {"segmenter": None}, "葛城"),
        ("물 좀 주세요", {}, "물 좀 주세요"),
        ("人々はコーヒー、木", {}, "人々 々は はコ コー ーヒ ヒー 木"),
        ("我们今天喜欢猫の故事", {}, "我们 今天 喜欢 猫 の 故事"),
        ("ที่นี่ดี ก", {}, "ที่นี่ นี่ดี ก"),
        ("我买了T恤", {"user_words": ["T恤"]}, "我 买 了 t恤"),
        ("cat恤", {"user_words": ["T恤"]}, "cat 恤"),
        ("我喜欢猫狗", {"user_words": ["喜欢猫狗"]}, "我 喜欢猫狗"),
        ("I won!! 😀。", {"token_pattern": "auto+symbols"}, "i won ! ! 😀 。"),
        ("The running dogs", {"stem_language": "english", "stop_words": "en"}, "run dog"),
        ("Für die Häuser", {"stop_words": "german", "strip_accents": "unicode"}, "hauser"),
        ("我们并不喜欢猫", {"stop_words": "zh"}, "喜欢 猫"),
    ],
)
def test_text_gives_these_words(route, text, options, words):
    assert CountVectorizer(**options).build_analyzer()(text) == words.split()
    assert counted(text, **options) == Counter(words.split())


def test_user_words_belong_to_one_estimator(route):
    assert "喜欢猫狗" in counted("我喜欢猫狗", user_words=["喜欢猫狗"])
    assert "喜欢猫狗" not in counted("我喜欢猫狗")
    assert "喜欢猫狗" not in rjieba.cut("我喜欢猫狗")


def test_each_document_is_judged_alone(route):
    documents = ["机器学习很有趣", "我 喜欢 机器学习", "机器学习です"]
    vectorizer = CountVectorizer().fit(documents)
    together = vectorizer.inverse_transform(vectorizer.transform(documents))
    assert [set(terms) for terms in together] == [set(counted(text)) for text in documents]


@pytest.mark.parametrize(
    "options",
    [
        {"stop_words": "th"},
        {"stop_words": "japanese"},
        {"stop_words": "zh", "segmenter": "bigrams"},
    ],
)
def test_a_stop_list_that_cannot_take_effect_is_refused(options):
    with pytest.raises(ValueError, match="cannot take effect"):
        CountVectorizer(**options).fit(["some text"])


@pytest.mark.parametrize("options", [{"stop_words": "klingon"}, {"stem_language": "klingon"}])
def test_an_unknown_language_is_refused(options):
    with pytest.raises(ValueError, match="klingon"):
        CountVectorizer(**options).fit(["some text"])


def assert_routes_agree(documents, **options):
    with forced_route("plain"):
        plain = CountVectorizer(**options)
        expected = plain.fit_transform(documents)
    with forced_route("compiled"):
        compiled = CountVectorizer(**options)
        assert_same_matrix(compiled.fit_transform(documents), expected)
        assert compiled.vocabulary_ == plain.vocabulary_
        assert_same_matrix(plain.transform(documents), expected)
        for text in documents[:8]:  # One document has a way of its own.
            for single in ([text], [text.encode("ascii", "ignore").decode()]):
                found = compiled.transform(single)
                with forced_route("plain"):
                    assert_same_matrix(found, plain.transform(single))


@pytest.mark.kernels
@pytest.mark.parametrize("token_pattern", ["auto", "auto+symbols"])
@pytest.mark.parametrize("segmenter", ["auto", "chinese", "bigrams", None])
@given(
    corpora(),
    st.fixed_dictionaries(
        {},
        optional={
            "ngram_range": ngram_ranges(),
            "lowercase": st.booleans(),
            "strip_accents": st.sampled_from(["unicode", "ascii"]),
            "stop_words": st.just("de"),
            "stem_language": st.just("english"),
        },
    ),
)
def test_kernels_agree_with_the_rule_in_python(token_pattern, segmenter, documents, options):
    documents = [*documents, "red green blue pink grey"]
    assert_routes_agree(documents, token_pattern=token_pattern, segmenter=segmenter, **options)


EVERY_POINT = "".join(map(chr, range(sys.maxunicode + 1)))


def walk(template):
    texts = [template.format(character) for character in EVERY_POINT]
    return [" ".join(texts[first : first + 64]) for first in range(0, len(texts), 64)]


@pytest.mark.parametrize(
    "options", [{"token_pattern": "auto+symbols"}, {"strip_accents": "unicode"}]
)
def test_every_code_point_gives_the_same_words_on_both_routes(options):
    assert_routes_agree(walk("A{0}b={0}"), **options)


@pytest.mark.parametrize("options", [{"token_pattern": SKLEARN_PATTERN}, {"analyzer": "char_wb"}])
def test_every_code_point_equals_sklearn(options):
    documents = walk("A{0}")
    theirs = sklearn_text.CountVectorizer(**options)
    with forced_route("compiled"):
        ours = CountVectorizer(**options)
        assert_same_matrix(ours.fit_transform(documents), theirs.fit_transform(documents))
    assert ours.vocabulary_ == theirs.vocabulary_


def test_the_classes_that_start_words_are_pythons_word_characters():
    classes = classes_of_text(EVERY_POINT)
    ours = [found.start() for found in re.finditer("[wgHKU]", classes)]
    assert ours == [found.start() for found in re.finditer(r"\w", EVERY_POINT)]


def test_whatever_can_become_han_or_kana_keeps_its_document_whole():
    flags = needs_whole_document()
    for point, character in enumerate(EVERY_POINT):
        if re.search("[HK]", classes_of_text(character + unicodedata.normalize("NFKD", character))):
            assert flags[point], hex(point)


@pytest.mark.kernels
@pytest.mark.parametrize(
    "options",
    [{}, {"ngram_range": (1, 3)}, {"token_pattern": "auto+symbols"}, {"strip_accents": "ascii"}],
    ids=str,
)
@given(documents=corpora(), place=st.integers(0, 7), shift=st.integers(0, 63))
def test_a_little_of_any_text_among_much_ascii_gives_the_same_words(
    options, documents, place, shift
):
    documents.insert(place, " " * shift + "a bc d efg hi " * 4000)
    assert_routes_agree(documents, **options)
