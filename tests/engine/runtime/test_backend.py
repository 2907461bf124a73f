"""Which route a job takes."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from termwise import CountVectorizer, use_route
from termwise.engine.runtime import backend
from termwise.engine.runtime.backend import break_even, mark_kernels_loaded, use_kernels
from termwise.engine.runtime.threads import thread_count, thread_limit, thread_map


@pytest.fixture(autouse=True)
def no_variable(monkeypatch):
    monkeypatch.setattr(backend, "_default_route", "auto")


@pytest.mark.parametrize("job", backend.PLAIN_SECONDS)
def test_a_job_switches_alone_when_its_work_adds_up_and_says_so_once(job, caplog):
    with caplog.at_level(logging.INFO, "termwise"):
        routes = [use_kernels(job, 0.4 * break_even(job)) for _ in range(4)]
    assert routes == [False, False, True, True]
    assert list(filter(use_kernels, backend.PLAIN_SECONDS)) == [job]
    (record,) = caplog.records
    assert (record.name, record.levelname) == ("termwise", "INFO")
    assert job in record.message


def test_small_calls_of_a_vectorizer_add_up():
    vectorizer = CountVectorizer().fit(["red fox"])
    vectorizer.transform(["red fox " * 80_000])
    assert not use_kernels("word")
    vectorizer.transform(["red fox " * 80_000])
    assert use_kernels("word")


def test_blocks_nest_and_only_the_auto_route_has_a_history():
    with use_route("compiled"):
        with pytest.raises(KeyError), use_route("plain"):
            assert not use_kernels("word", 10**12)
            raise KeyError
        assert use_kernels("word")
        with use_route("auto"):
            assert not use_kernels("word")
    mark_kernels_loaded()
    assert all(map(use_kernels, backend.PLAIN_SECONDS))
    with use_route("plain"):
        assert not use_kernels("word")


def test_a_block_overrides_the_variable(monkeypatch):
    monkeypatch.setattr(backend, "_default_route", "compiled")
    assert use_kernels("word")
    with use_route("auto"):
        assert not use_kernels("word")


def test_an_unknown_route_is_refused(monkeypatch):
    with pytest.raises(ValueError, match='route is "fast": set it to plain, compiled or auto'):
        use_route("fast")
    monkeypatch.setattr(backend, "_default_route", "fast")
    with pytest.raises(ValueError, match='TERMWISE_ROUTE is "fast"'):
        use_kernels("word")


def test_helper_threads_inherit_the_route_and_the_limit_but_other_threads_do_not():
    all_three = threading.Barrier(3, timeout=30)

    def settings(_):
        all_three.wait()
        return use_kernels("word"), thread_count()

    with ThreadPoolExecutor(1) as other:
        other.submit(int).result()  # Python 3.14 may let a new thread copy its starter's context.
        with use_route("compiled"), thread_limit(3), thread_limit(-1):
            assert list(thread_map(settings, range(3))) == [(True, 3)] * 3
            assert not other.submit(use_kernels, "word").result()
