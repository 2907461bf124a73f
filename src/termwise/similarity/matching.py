"""The best match for each of some names or titles, in another list.

The numbers here were chosen on half of the pairs of two product lists: see `benchmarks/similarity.py`.
"""

from typing import Any

import numpy as np
from scipy import sparse

from termwise.classify.features.texts import Texts
from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.neighbors import Neighbors
from termwise.engine.runtime.dtypes import Floats, Offsets
from termwise.errors import InputError
from termwise.similarity.spelling import idf_rows, plain_spelling

_VIEWS: tuple[tuple[float, dict[str, Any]], ...] = (
    (1, {"analyzer": "char", "ngram_range": (2, 3)}),
    (3, {"token_pattern": r"\d+"}),
    (2, {"token_pattern": r"\b[^\W\d]*\d\w*"}),
)
"""How much each kind of term counts: characters, numbers, and codes such as sx70. One digit often
tells two products apart, and makes little difference to their characters."""
_LEFT_SHARE = 0.65
"""The left text's share of the normalisation. At 0.5 the score is the cosine. Above it, a match
loses more for lacking the left text's terms than for having others."""


def _normalized(rows: Matrix, share: float) -> Matrix:
    """Divide each row, in place, by its squared norm to the power `share`."""
    squares = rows.power(2) @ np.ones(rows.shape[1])
    rows.data /= (squares**share).repeat(np.diff(rows.indptr))
    return rows


def best_matches(left: Any, right: Any, threshold: float = 0.0) -> tuple[Offsets, Floats]:
    """Find for each left text the right text that is most like it, despite typing mistakes.

    Case, accents, punctuation and traditional Chinese spellings make no difference. Several left
    texts may get the same match, and ties go to the earlier right text.

    Parameters
    ----------
    left : iterable of str, or frame
        The names or titles to look up. A frame's columns are joined, and a null is an empty text.
    right : iterable of str, or frame
        Those to choose from.
    threshold : float, default=0.0
        Give no match unless its score exceeds this, which is from 0 and below 1.

    Returns
    -------
    rows : ndarray of shape (n_left,)
        Each match's place in `right`, from 0, or -1 if there is none.
    scores : ndarray of shape (n_left,)
        From 0, where there is no match, to 1 for the same spelling.

    Examples
    --------
    >>> rows, scores = best_matches(["Jon Smyth", "张三丰", ""], ["張三豐", "John Smith", "Jo Stone"])
    >>> rows, scores.round(2)
    (array([ 1,  0, -1]), array([0.44, 1.  , 0.  ]))
    """
    if not 0 <= threshold < 1:
        raise InputError(f"The threshold is {threshold}: give one from 0 and below 1, such as 0.5.")
    left, right = Texts.of(left).joined(), Texts.of(right).joined()
    spellings = list(map(plain_spelling, [*left, *right]))
    views = [idf_rows(spellings, **options) * weight**0.5 for weight, options in _VIEWS]
    features = sparse.hstack(views, format="csr")
    queries = _normalized(features[: len(left)], _LEFT_SHARE)
    documents = _normalized(features[len(left) :], 1 - _LEFT_SHARE)
    rows, scores = Neighbors(documents).search(queries, 1, threshold)
    return rows[:, 0].astype(np.int64), scores[:, 0].clip(max=1)
