"""A disk cache for kernels that cannot fail.

Numba's own cache misses a change in a callee's file, raises on a damaged or unwritable folder, and
keeps an index that racing processes overwrite. Here each compiled signature is one checksummed
file, written atomically. Whatever is wrong with it, the kernel is simply compiled again.
"""

import hashlib
import os
import pickle
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

from termwise.engine.jit import compiling

_DIGEST_SIZE = hashlib.sha256().digest_size


@cache
def _fingerprint(source: str) -> bytes:
    """Digest what one file's kernels may depend on: Numba, that file, and every file of `engine`."""
    digest = hashlib.sha256(numba.__version__.encode())
    for path in [Path(source), *sorted(Path(__file__).parents[1].rglob("*.py"))]:
        digest.update(path.read_bytes())
    return digest.digest()


class _KernelFiles:
    """Stands in for Numba's index and data files."""

    def __init__(self, stem: Path, fingerprint: bytes) -> None:
        self.stem = stem
        self.fingerprint = fingerprint

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        variant = repr((signature, processor, vars(numba.config)["BOUNDSCHECK"]))
        return Path(f"{self.stem}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self.fingerprint + payload).digest()

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            if stored[:_DIGEST_SIZE] == self._checksum(stored[_DIGEST_SIZE:]):
                return pickle.loads(stored[_DIGEST_SIZE:])
        while compiling.announcers:
            compiling.announcers.pop()()
        return None

    def save(self, key: Any, compiled: Any) -> None:
        payload = dumps(compiled)
        draft = Path(f"{self.stem}.{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(self._checksum(payload) + payload)
            os.replace(draft, self._path(key))
        finally:
            draft.unlink(missing_ok=True)


class _ProbesOnce:
    """Mixed into Numba's locators, to test with one attempt whether a folder is writable.

    Their own test uses `tempfile`, which on Windows retries an unwritable folder 2**31 times.
    """

    def ensure_cache_path(self: Any) -> None:
        folder = Path(self.get_cache_path())
        folder.mkdir(parents=True, exist_ok=True)
        probe = folder / f"{uuid.uuid4().hex}.tmp"
        probe.write_bytes(b"")
        probe.unlink()


class _KernelCacheImpl(CompileResultCacheImpl):
    _locator_classes: list[Any] = [
        type(locator.__name__, (_ProbesOnce, locator), {})
        for locator in CompileResultCacheImpl._locator_classes  # noqa: SLF001
    ]


class _KernelCache(FunctionCache):
    _impl_class = _KernelCacheImpl

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file: Any = _KernelFiles(stem, _fingerprint(function.__code__.co_filename))

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def attach_cache(dispatcher: Any) -> None:
    """Cache a kernel's machine code, if any of Numba's cache folders is writable."""
    with suppress(RuntimeError, OSError):
        dispatcher._cache = _KernelCache(dispatcher.py_func)
