import numpy as np
import pytest

from termwise.errors import InputError
from termwise.similarity import duplicate_groups, duplicates


def words(n, seed=0):
    letters = np.random.default_rng(seed).integers(97, 123, (n, 6), np.uint8)
    return [row.tobytes().decode() for row in letters]


def texts_of(n, length):
    pool = words(n * length)
    return [" ".join(pool[first : first + length]) for first in range(0, n * length, length)]


@pytest.fixture(params=["in full", "in blocks"])
def either_way(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(duplicates, "_COMPARED_IN_FULL", 0)
        monkeypatch.setattr("termwise.similarity.blocking._BLOCK_ROWS", 30)


@pytest.mark.kernels
@pytest.mark.parametrize("length", [8, 100])
def test_planted_copies_are_found_and_nothing_else(length, either_way, route):
    texts = texts_of(100, length)
    copies = [f"RE: {text[:9]}{text[10:]}!" for text in texts[:40]]
    assert duplicate_groups(texts + copies).tolist() == [*range(40), *[-1] * 60, *range(40)]


def test_chinese_copies_in_either_spelling():
    texts = [
        "国务院发布关于促进民营经济发展壮大的若干意见",
        "国务院发布关于加强食品安全工作的通知",
        "國務院發布關於促進民營經濟發展壯大的若干意見",
        "国务院发布关于促进民营经济发展状大的若干意见！",
    ]
    assert duplicate_groups(texts).tolist() == [0, -1, 0, 0]


def test_a_chain_of_small_changes_is_not_one_group(either_way):
    pool = words(120)
    groups = duplicate_groups([" ".join(pool[first : first + 20]) for first in range(100)])
    assert (groups >= 0).mean() > 0.9
    assert max(np.ptp(np.flatnonzero(groups == own)) for own in range(groups.max() + 1)) <= 5


def test_a_group_may_be_larger_than_any_one_search(either_way):
    base = " ".join(words(300, seed=1))
    texts = [f"{base} {number}" for number in range(300)] + texts_of(50, 5)
    assert duplicate_groups(texts).tolist() == [0] * 300 + [-1] * 50


def test_a_shared_footer_makes_no_copies(either_way):
    footer = " ".join(words(80, seed=1))
    assert (duplicate_groups([f"{text}\n{footer}" for text in texts_of(60, 8)]) == -1).all()


def test_blank_texts_join_no_group_but_the_shortest_do(either_way):
    texts = ["", None, " ", "a", "A", "?", "?", "!", "👍", "👍", "b"]
    assert duplicate_groups(texts).tolist() == [-1, -1, -1, 0, 0, 1, 1, -1, 2, 2, -1]
    assert duplicate_groups([]).tolist() == []
    assert duplicate_groups(["", ""]).tolist() == [-1, -1]


def test_the_threshold():
    text = " ".join(words(30))
    assert duplicate_groups([text, f"{text}s", text.upper()], 1).tolist() == [0, -1, 0]
    with pytest.raises(InputError, match="threshold is 0"):
        duplicate_groups([text], 0)
