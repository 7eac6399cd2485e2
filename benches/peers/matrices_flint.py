"""The jobs of benches/matrices.rs, by python-flint's nearest routines. Prints processor seconds and good bits."""

import time
from collections.abc import Callable
from typing import Any

from flint import acb_mat, arb_mat, ctx

SIDE = 200


def entry(j: int, k: int) -> float:
    return (j * j * 31 + k * k * k * 17 + j * k * 7 + 3) % 1021 / 4096 - 0.125


general = arb_mat([[entry(j, k) for k in range(SIDE)] for j in range(SIDE)])
symmetric = arb_mat([[entry(min(j, k), max(j, k)) for k in range(SIDE)] for j in range(SIDE)])
jobs: dict[str, Callable[[], Any]] = {
    "eigenvalues": lambda: acb_mat(general).eig(),
    "Hermitian eigenvalues": lambda: acb_mat(symmetric).eig(),
    "exponential": lambda: general.exp().entries(),
    "inverse": lambda: general.inv().entries(),
    "determinant": lambda: [general.det()],
}
for bits in 64, 256:
    ctx.prec = bits
    for name, job in jobs.items():
        start = time.process_time()
        good = min(ball.rel_accuracy_bits() for ball in job())
        print(f"| {name}, {bits} bits | {time.process_time() - start:.3f} | {good} |", flush=True)
