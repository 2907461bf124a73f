import numpy as np
import pytest

from termwise.errors import InputError
from termwise.similarity import best_matches

PAIRS = {
    "Jonathon Smtih": "Smith, Jonathan",
    "muller gmbh": "Müller GmbH & Co.",
    "Sony turntable PSLX350H": "Sony PS-LX350H Belt Drive",
    "Sony turntable PSLX250H": "Sony PS-LX250H Belt Drive",
    "张伟明": "张为明",
    "北京字节跳动科枝公司": "北京字节跳动科技有限公司",
    "臺灣積體電路": "台湾积体电路制造",
    "ＡＢＣ　Ｍａｒｔ": "ABC Mart",
    "삼성전자 주식회사": "삼성전자",
    "Газпрм": "Газпром",
}
OTHERS = ["John Smythe", "Miller Ltd", "Sony speaker", "张三", "北京百度科技有限公司", "", None]


def test_names_are_found_despite_their_mistakes(route):
    right = [*OTHERS, *PAIRS.values()]
    rows, scores = best_matches(list(PAIRS), right)
    assert [right[row] for row in rows] == list(PAIRS.values())
    assert ((scores > 0) & (scores <= 1)).all()


def test_the_same_spelling_beats_any_longer_or_shorter_text():
    random = np.random.default_rng(0)
    words = ["alpha", "beta", "gamma", "x100", "20", "猫", "狗"]
    texts = sorted({" ".join(sorted(set(random.choice(words, 4)))) for _ in range(100)})
    rows, scores = best_matches([text.upper() for text in texts], texts)
    assert rows.tolist() == list(range(len(texts)))
    np.testing.assert_allclose(scores, 1)


def test_blank_unlike_and_weak_texts_get_no_match():
    rows, scores = best_matches([None, " ", "zzz", "apple pie", "apple"], ["", "apple"], 0.9)
    assert (rows.tolist(), scores[:4].tolist()) == ([-1, -1, -1, -1, 1], [0] * 4)


@pytest.mark.parametrize(("left", "right"), [([], ["a"]), (["a"], []), ([""], [""]), ([], [])])
def test_empty_lists(left, right, route):
    assert best_matches(left, right)[0].tolist() == [-1] * len(left)


def test_a_percentage_is_no_threshold():
    with pytest.raises(InputError, match="threshold is 80"):
        best_matches(["a"], ["a"], 80)
