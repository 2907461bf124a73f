"""Finding out, once, whether Numba can run the kernels in this process."""

import warnings
from collections.abc import Callable
from threading import RLock

trials: list[Callable[[], None]] = []
"""Each raises if kernels cannot run. `engine.jit`, which this folder may not import, adds one."""

_lock = RLock()
_kernels_work: bool | None = None


def kernels_work() -> bool:
    """Say whether kernels can run. The first call imports Numba, and warns if they cannot."""
    if _kernels_work is None:
        with _lock:
            if _kernels_work is None:
                _run_trials()
    return bool(_kernels_work)


def _run_trials() -> None:
    global _kernels_work
    try:
        for trial in trials:
            trial()
    except Exception as error:
        _kernels_work = False
        # An error of Numba's compiler quotes the one that caused it, a few lines down.
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:500]
        warnings.warn(
            f"Numba cannot run termwise's kernels ({cause}). Work goes on in plain Python, which "
            "is many times slower. Try: pip install --upgrade termwise numba",
            RuntimeWarning,
            stacklevel=2,
        )
    else:
        _kernels_work = True
