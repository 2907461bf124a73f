"""`thread_map`: its order, its share of the cores, failures and interrupts."""

import threading
import time

import joblib
import pytest

from termwise.engine.runtime.threads import Cancelled, raise_if_cancelled, thread_count, thread_map

PATIENCE = 30
"""Seconds after which a wait counts as a hang. A passing test never waits that long."""


def on_own_thread(call):
    """Return what the call raises, and fail if it hangs."""
    raised = []

    def run():
        try:
            call()
        except BaseException as error:
            raised.append(error)

    caller = threading.Thread(target=run, name="caller", daemon=True)
    caller.start()
    caller.join(PATIENCE)
    assert not caller.is_alive()
    return raised[0]


def is_caller():
    return threading.current_thread().name == "caller"


@pytest.mark.parametrize("kind", [SystemExit, KeyboardInterrupt, GeneratorExit, ValueError])
def test_whatever_a_helper_raises_reaches_the_caller(kind):
    helper_ran = threading.Event()

    def work(item):
        if not is_caller():
            helper_ran.set()
            raise kind
        helper_ran.wait(PATIENCE)

    assert type(on_own_thread(lambda: list(thread_map(work, range(8), 2)))) is kind


@pytest.mark.parametrize("depth", [0, 1, 2])
@pytest.mark.parametrize("inner_jobs", [1, 2])
def test_an_interrupt_cancels_helpers_at_any_depth(depth, inner_jobs):
    started, endings = threading.Event(), []

    def endless(depth):
        if depth:
            return list(thread_map(endless, [depth - 1] * 3, inner_jobs))
        started.set()
        try:
            while True:
                raise_if_cancelled()
                time.sleep(0.001)
        except BaseException as error:
            endings.append(type(error))
            raise

    def work(item):
        if not is_caller():
            return endless(depth)
        started.wait(PATIENCE)
        raise KeyboardInterrupt

    before = threading.active_count()
    assert type(on_own_thread(lambda: list(thread_map(work, range(8), 2)))) is KeyboardInterrupt
    assert set(endings) == {Cancelled}
    assert threading.active_count() <= before


def test_a_failed_map_cancels_nothing_after_it():
    with pytest.raises(ZeroDivisionError):
        list(thread_map(lambda item: 1 / item, range(8), 2))
    raise_if_cancelled()
    assert list(thread_map(abs, range(-3, 0), 2)) == [3, 2, 1]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_stop_iteration_in_the_work_does_not_cut_the_results_short(n_jobs):
    with pytest.raises(RuntimeError):
        list(thread_map(next, [iter("a"), iter(""), iter("b")], n_jobs))


def test_threads_keep_the_order_and_only_the_caller_reads_the_items():
    readers = set()

    def items():
        for item in range(50):
            readers.add(threading.current_thread())
            yield item

    assert list(thread_map(lambda item: -item, items(), 4)) == [-item for item in range(50)]
    assert readers == {threading.current_thread()}


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_joblib_worker_takes_only_its_share_of_the_cores(backend, monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    cores = joblib.cpu_count()
    assert thread_count(-1) == cores
    shares = joblib.Parallel(2, backend)(joblib.delayed(thread_count)(-1) for _ in range(2))
    assert max(shares) <= max(1, cores // 2)
