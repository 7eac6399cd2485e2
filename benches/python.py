"""The cost of a call from Python, and the kernels on one thread. Run it with the package installed."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

import certensor

VISIBLE, HIDDEN, ROWS = 40, 160, 100_000


def report(name: str, call: Callable[[], object], repeats: int) -> None:
    """Prints the processor time of one call, in the best of seven rounds."""
    rounds = []
    for _ in range(7):
        start = time.process_time()
        for _ in range(repeats):
            call()
        rounds.append((time.process_time() - start) / repeats)
    print(f"{name:42} {1e6 * min(rounds):12,.1f} us")


def by_formula(spins: NDArray[np.float64], weights: dict[str, NDArray[np.inexact]]) -> object:
    return spins @ weights["a"] + np.log(np.cosh(spins @ weights["W"] + weights["b"])).sum(axis=1)


def main() -> None:
    report("evaluate 1 + 1", lambda: certensor.evaluate("1 + 1"), 200)
    report("check a one-line claim", lambda: certensor.check(text="claim one: 1 + 1 == 2"), 200)
    random = np.random.default_rng(0)
    spins = random.choice([-1.0, 1.0], size=(ROWS, VISIBLE))
    shapes = {"a": (VISIBLE,), "b": (HIDDEN,), "W": (VISIBLE, HIDDEN)}
    for kind, unit in [("real", 0), ("complex", 1j)]:
        weights = {
            name: random.uniform(-0.1, 0.1, shape) + unit * random.uniform(-0.1, 0.1, shape)
            for name, shape in shapes.items()
        }
        model = certensor.Model(weights, jobs=1)
        report(f"{kind}: make the model", partial(certensor.Model, weights), 5)
        report(f"{kind}: one log-amplitude", partial(model.log_amplitudes, spins[0]), 2000)
        report(f"{kind}: a walker's ratio", partial(model.walker(spins[0]).ratio, {0: -spins[0, 0]}), 2000)
        report(f"{kind}: {ROWS:,} log-amplitudes", partial(model.log_amplitudes, spins), 1)
        report(f"{kind}: the same by the formula in NumPy", partial(by_formula, spins, weights), 1)


if __name__ == "__main__":
    main()
