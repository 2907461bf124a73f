"""Signed 32-bit MurmurHash3 with seed 0 (Appleby's x86_32 variant), and the columns it picks."""

import numpy as np

from termwise.engine.jit.decorators import inlined, intrinsics, kernel
from termwise.engine.runtime.dtypes import Bytes, Ids, Offsets


@inlined
def _rotate(value: np.uint32, by: int) -> np.uint32:
    return np.uint32(value << np.uint32(by) | value >> np.uint32(32 - by))


@inlined
def _scramble(block: np.uint32) -> np.uint32:
    return np.uint32(_rotate(np.uint32(block * np.uint32(0xCC9E2D51)), 15) * np.uint32(0x1B873593))


@inlined
def _avalanche(state: np.uint32) -> np.uint32:
    state = np.uint32((state ^ state >> np.uint32(16)) * np.uint32(0x85EBCA6B))
    state = np.uint32((state ^ state >> np.uint32(13)) * np.uint32(0xC2B2AE35))
    return np.uint32(state ^ state >> np.uint32(16))


@kernel
def _murmur(data: Bytes, starts: Offsets, ends: Offsets, hashes: Ids) -> None:
    for item in range(starts.size):
        length = ends[item] - starts[item]
        tail, state = ends[item] - length % 4, np.uint32(0)
        for at in range(starts[item], tail, 4):
            state = np.uint32(state ^ _scramble(np.uint32(intrinsics.load64(data, at))))
            state = np.uint32(_rotate(state, 13) * np.uint32(5) + np.uint32(0xE6546B64))
        rest = np.uint32(intrinsics.load64(data, tail) & np.uint64((1 << 8 * (length % 4)) - 1))
        hashes[item] = _avalanche(np.uint32(state ^ _scramble(rest) ^ np.uint32(length)))


def murmur(data: Bytes, starts: Offsets, ends: Offsets) -> Ids:
    """Hash each string."""
    hashes = np.empty(starts.size, np.int32)
    _murmur(data, starts, ends, hashes)
    return hashes


def hash_columns(hashes: Ids, n_columns: int) -> Ids:
    """Return |hash| mod n. Read as unsigned, the absolute value is right for -2**31 too."""
    return (np.abs(hashes).view(np.uint32) % np.uint32(n_columns)).view(np.int32)


def hash_signs(hashes: Ids) -> Ids:
    """Return -1 for each negative hash, and 1 for the others."""
    return hashes >> 31 | 1
