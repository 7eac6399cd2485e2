"""The machine and the configurations of W4f, as `benches/kernels.rs` has them."""

import numpy as np
from numpy.typing import NDArray

VISIBLE, HIDDEN, CHUNK = 40, 160, 200

_v, _j = np.arange(VISIBLE)[:, None], np.arange(HIDDEN)
REAL_WEIGHTS = ((17 * _v + 31 * _j + _v * _j) % 101 - 50) / 512
COMPLEX_WEIGHTS = REAL_WEIGHTS + 1j * ((13 * _v + 7 * _j + 3 * _v * _j) % 103 - 51) / 512
VISIBLE_BIAS = (np.arange(VISIBLE) % 7 - 3) / 64
HIDDEN_BIAS = (np.arange(HIDDEN) % 13 - 6) / 64


def words(count: int) -> NDArray[np.int64]:
    """Each configuration as the bits of an integer."""
    return (np.arange(count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)).view(np.int64)


def spins(bits: NDArray[np.int64], count: int) -> NDArray[np.float64]:
    return 1.0 - 2.0 * (bits[:, None] >> np.arange(count) & 1)


def report(logs: NDArray[np.complex128], seconds: float) -> None:
    second = np.exp(logs[1])
    print(f"result [{second.real}, {second.imag}, {logs.real.mean()}]\ntime {seconds:.5f}")
