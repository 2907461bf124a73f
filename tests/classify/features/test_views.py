"""What a view reads of its texts."""

import numpy as np
import pytest

from termwise.analysis.formatting import without_formatting
from termwise.classify.features.texts import Texts
from termwise.classify.features.views import View
from tests.support import AWKWARD


@pytest.mark.kernels
def test_many_texts_lose_their_formatting_as_each_does_alone(route):
    pieces = np.array(
        [*AWKWARD, "\x00", "\u200b", "ﬁ", "צה", '"', "ל", "e", "\u0301", "\n"], object
    )
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(pieces, rng.integers(5))) for _ in range(3000)]
    found = View(0, {"analyzer": "char_wb"}).documents(Texts.of(texts))
    assert found == list(map(without_formatting, texts)) != texts
