"""After an exception at any moment, an estimator is as it was before the call or as after it."""

import copy
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction import text as sklearn_text

import termwise
from termwise import (
    CountVectorizer,
    DictVectorizer,
    HashingVectorizer,
    TermWeighter,
    TfidfTransformer,
    TfidfVectorizer,
)
from termwise.engine.jit.compiling import collector_paused
from termwise.engine.jit.decorators import Kernel
from termwise.engine.runtime.backend import use_route
from termwise.engine.termdict.ngram_trie import TermTrie
from tests.support import assert_same_matrix, random_words, topics

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::UserWarning")]

SOURCE = str(Path(termwise.__file__).parent)
MOMENTS = 16
FITTED = (
    *("vocabulary_", "fixed_vocabulary_", "term_counts_", "document_counts_", "n_documents_"),
    *("idf_", "feature_names_", "n_features_in_", "feature_names_in_", "classes_", "term_weights_"),
)


def interrupted(call, moment):
    """Raise KeyboardInterrupt before termwise's n-th bytecode. Return the places that were reached."""
    places = []

    def trace(frame, event, _):
        if event == "opcode":
            places.append((frame.f_code.co_filename, frame.f_lineno))
            if len(places) == moment:
                raise KeyboardInterrupt
        elif event == "call":
            frame.f_trace_opcodes, frame.f_trace_lines = True, False
            return trace if frame.f_code.co_filename.startswith(SOURCE) else None
        return trace

    tracer = sys.gettrace()
    sys.settrace(trace)
    try:
        with suppress(KeyboardInterrupt):
            call()
    finally:
        sys.settrace(tracer)
    return places


def moments(call):
    """Draw by line, so that loops get no more than their share, and mostly late, where state changes."""
    places = interrupted(call, None)
    ends = sorted({place: moment for moment, place in enumerate(places, 1)}.values())
    shares = np.random.default_rng(len(ends)).power(3, MOMENTS)
    return [ends[int(share * len(ends))] for share in shares]


def observed(estimator, probe):
    """Return all that a user can see of an estimator."""
    seen = {name: np.asarray(getattr(estimator, name, None)).tolist() for name in FITTED}
    try:
        seen["output"] = estimator.transform(probe).toarray().tobytes()
    except ValueError as error:
        seen["output"] = str(error)
    return seen


def assert_all_or_nothing(make, call, then, probe):
    """`make` gives the estimator, `call` is interrupted, and `then` goes on from what is left."""

    def outcome(estimator, looks_first):
        first = observed(estimator, probe) if looks_first else None
        then(estimator)
        return first, observed(estimator, probe)

    def finished():
        call(estimator := make())
        return estimator

    allowed = [outcome(own(), looks) for own in (make, finished) for looks in (False, True)]
    for moment in moments(partial(call, make())):
        interrupted(partial(call, estimator := make()), moment)
        assert outcome(estimator, looks_first=moment % 2) in allowed, moment


DOCUMENTS = random_words(np.random.default_rng(0), 60, length=6)
TEXTS = [(part,) for part in (DOCUMENTS[:6], DOCUMENTS[6:26], DOCUMENTS[20:30])]
DICTS = [([{"town": town, "rooms": 2}, {town: 1}],) for town in ("Leeds", "York", "Hull")]
COUNTS = [
    (np.random.default_rng(seed).poisson(1, (6, 4)), list(labels * 2))
    for seed, labels in enumerate(["aab", "bcd", "abe"])
]
WIDER = (pd.DataFrame(np.eye(6), columns=list("uvwxyz")), list("xyzxyz"))
FIXED = sorted({word for text in DOCUMENTS[:9] for word in text.split() if len(word) > 5})
CASES = {
    "words": (CountVectorizer(), TEXTS),
    "n-grams": (TfidfVectorizer(ngram_range=(1, 3)), TEXTS),
    "characters": (TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3)), TEXTS),
    "fixed": (TfidfVectorizer(vocabulary=FIXED), TEXTS),
    "objects": (CountVectorizer(analyzer=lambda text: [(word,) for word in text.split()]), TEXTS),
    "tf-idf": (TfidfTransformer(), COUNTS),
    "weighter": (TermWeighter(), COUNTS),
}


def fitted(estimator, method, batch):
    estimator = copy.deepcopy(estimator)
    return getattr(estimator, method)(*batch) if method else estimator


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("start", [None, "fit", "partial_fit"])
@pytest.mark.parametrize("case", CASES)
def test_an_interrupted_partial_fit_adds_its_whole_batch_or_none_of_it(case, start):
    estimator, (first, second, third) = CASES[case]
    assert_all_or_nothing(
        lambda: fitted(estimator, start, first),
        lambda own: own.partial_fit(*second),
        lambda own: own.partial_fit(*third),
        second[0][:4],
    )


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("method", ["fit", "fit_transform"])
@pytest.mark.parametrize("case", ["n-grams", "fixed", "tf-idf", "weighter", "dicts"])
def test_an_interrupted_fit_leaves_the_old_model_or_the_new(case, method):
    estimator, (first, second, _) = CASES.get(case, (DictVectorizer(), DICTS))
    assert_all_or_nothing(
        lambda: fitted(estimator, "fit" if case == "dicts" else "partial_fit", first),
        lambda own: getattr(own, method)(*(WIDER if first is COUNTS[0] else second)),
        lambda own: None,
        first[0][:4],
    )


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("probe", [DOCUMENTS[20:21], DOCUMENTS[20:26]], ids=["one", "several"])
@pytest.mark.parametrize(
    ("estimator", "start"),
    [
        (TfidfVectorizer(ngram_range=(1, 2), stop_words=FIXED), "fit"),
        (TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3)), "partial_fit"),
        (CountVectorizer(vocabulary=FIXED), None),
        (HashingVectorizer(ngram_range=(1, 2), n_features=512), "fit"),
    ],
)
def test_an_interrupted_transform_spoils_no_later_one(estimator, start, probe):
    def make():
        own = fitted(estimator, start, TEXTS[1])
        if isinstance(own, HashingVectorizer):
            own.transform(DOCUMENTS[:3])
        return own

    expected = make().transform(probe)
    for moment in moments(partial(make().transform, probe)):
        own = make()
        interrupted(partial(own.transform, probe), moment)
        assert_same_matrix(own.transform(probe), expected)


def test_giving_pairs_their_slots_may_be_interrupted_at_every_step():
    def merged():
        """Merging puts the slots off until a lookup needs them."""
        trie, other = TermTrie(word_level=True), TermTrie(word_level=True)
        other.add([f"a{number} b{number % 3} c" for number in range(50)])
        trie.merge_in(other)
        return trie

    for moment in range(1, len(interrupted(merged().prepare_lookups, None))):
        trie = merged()
        interrupted(trie.prepare_lookups, moment)
        trie.prepare_lookups()
        assert np.count_nonzero(trie.pairs.state[0]) == len(trie), moment


@pytest.mark.usefixtures("route")
def test_a_stream_with_many_interrupts_equals_a_fit_on_the_batches_that_were_added():
    vectorizer, added = CountVectorizer(ngram_range=(1, 2)).partial_fit(["red fox"]), ["red fox"]
    for number in range(0, 60, 2):
        batch = DOCUMENTS[number : number + 2]
        moment = moments(partial(copy.deepcopy(vectorizer).partial_fit, batch))[number % MOMENTS]
        interrupted(partial(vectorizer.partial_fit, batch), moment if number % 8 else None)
        vectorizer = pickle.loads(pickle.dumps(vectorizer)) if number % 3 == 0 else vectorizer
        added += batch[: vectorizer.n_documents_ - len(added)]
    theirs = sklearn_text.CountVectorizer(ngram_range=(1, 2))
    assert len(added) < 40
    assert vectorizer.term_counts_.tolist() == theirs.fit_transform(added).sum(axis=0).A1.tolist()
    assert vectorizer.vocabulary_ == theirs.vocabulary_


@pytest.mark.usefixtures("route")
def test_a_shallow_copy_goes_its_own_way():
    first = CountVectorizer().partial_fit(["red fox"]).partial_fit(["red hen"])
    second = copy.copy(first)
    assert first.partial_fit(["red owl"]).term_counts_.tolist() == [1, 1, 1, 3]
    assert second.partial_fit(["fox"]).term_counts_.tolist() == [2, 1, 2]


def test_small_batches_do_not_copy_the_table_each_time():
    vectorizer, arrays = CountVectorizer(ngram_range=(1, 2)), {}
    with use_route("compiled"):
        for number in range(500):
            tally = vectorizer.partial_fit([f"a{number} b{number}"])._partial_counts
            for array in (tally.totals.base, *tally.index.units.state, *tally.index.pairs.state):
                if isinstance(array, np.ndarray):
                    arrays[id(array)] = array
    assert len(arrays) < 100


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    ("estimator", "good", "bad"),
    [
        (TfidfVectorizer(dtype=np.float32, min_df=2), TEXTS[1], (["all", "alone"],)),
        (CountVectorizer(dtype=np.int8), TEXTS[1], (["ha " * 200],)),
        (TermWeighter(), COUNTS[0], (WIDER[0], ["same"] * 6)),
        (TfidfTransformer(), COUNTS[0], (WIDER[0] * np.nan,)),
    ],
)
def test_a_refit_on_bad_input_leaves_the_old_model(estimator, good, bad):
    before = observed(estimator.fit(*good), good[0])
    with pytest.raises(ValueError):
        estimator.fit_transform(*bad)
    assert observed(estimator, good[0]) == before


@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
def test_no_python_runs_inside_a_kernel_call_where_ctrl_c_would_be_lost(analyzer):
    def work():
        for kind in (TfidfVectorizer, HashingVectorizer):
            vectorizer = kind(analyzer=analyzer, ngram_range=(1, 2)).partial_fit(DOCUMENTS)
            vectorizer.transform([*DOCUMENTS, "我的快递还没到"])
            vectorizer.transform(DOCUMENTS[:1])

    def note(frame, event, _):
        if event == "call" and getattr(frame.f_back, "f_code", None) is Kernel.__call__.__code__:
            called.add(frame.f_code.co_name)

    called = set()
    # Hypothesis leaves a callback, which any collection would run.
    with use_route("compiled"), collector_paused():
        work()
        sys.setprofile(note)
        try:
            work()
        finally:
            sys.setprofile(None)
    assert not called


CTRL_C_WHILE_NUMBA_LOADS = """
import signal, sys
from termwise import CountVectorizer
from termwise.engine.runtime.backend import use_route

signal.signal(signal.SIGINT, signal.default_int_handler)
waiting = ["numba.core.decorators"]

def interrupt(event, arguments):
    if event == "import" and arguments[0] in waiting:
        waiting.clear()
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(interrupt)
with use_route("compiled"):
    try:
        CountVectorizer().fit(["red fox"])
    except KeyboardInterrupt:
        print(*CountVectorizer().fit(["red fox"]).vocabulary_)
"""


def test_ctrl_c_while_numba_loads_is_delivered_and_leaves_it_working():
    done = subprocess.run([sys.executable, "-c", CTRL_C_WHILE_NUMBA_LOADS], capture_output=True)
    assert (done.stdout, done.stderr) == (b"fox red\n", b"")


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_classifier_is_as_before_or_as_after(method):
    texts, labels = topics(40)
    fitted = termwise.TextClassifier(learner="nb", alpha=0.1, n_features=64).fit(
        *topics(30, seed=1)
    )

    def outcome(estimator):
        return estimator.partial_fit(*topics(9, seed=2)).predict_proba(texts).tolist()

    before = outcome(copy.deepcopy(fitted))
    after = outcome(getattr(copy.deepcopy(fitted), method)(texts, labels))
    for moment in moments(partial(getattr(copy.deepcopy(fitted), method), texts, labels)):
        estimator = copy.deepcopy(fitted)
        interrupted(partial(getattr(estimator, method), texts, labels), moment)
        assert outcome(estimator) in (before, after)
