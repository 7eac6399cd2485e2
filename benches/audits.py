"""Audits and `inspect` at full size, on one thread. It needs NetKet, whose own evaluation is the yardstick.

usage: audits.py CERTENSOR
"""

import importlib
import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from typing import Any

import numpy as np
import scipy.sparse

VISIBLE, HIDDEN, ROWS = 40, 160, 100_000
CLAIMS = 'import "std/spin"\nimport "std/chains"\n'


def seconds(binary: str, *arguments: str) -> float:
    """The processor time of a run that succeeds, in the best of three."""
    rounds = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([binary, *arguments, "--jobs", "1"], check=True, stdout=subprocess.DEVNULL)
        rounds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(rounds)


def normal(kind: type, *shape: int) -> Any:
    real, imaginary = np.random.default_rng(shape).normal(size=(2, *shape))
    return real + 1j * imaginary if kind is complex else real


def machine(binary: str, netket: Any, kind: type) -> None:
    a, b, kernel = (normal(kind, *shape) / 10 for shape in [(VISIBLE,), (HIDDEN,), (VISIBLE, HIDDEN)])
    model = netket.models.RBM(alpha=HIDDEN // VISIBLE, param_dtype=kind)
    variables = {"params": {"Dense": {"kernel": kernel, "bias": b}, "visible_bias": a}}
    spins = np.sign(normal(float, ROWS, VISIBLE)).astype(np.int8)
    evaluate, rounds = importlib.import_module("jax").jit(model.apply), []
    for _ in range(4):
        start = time.process_time()
        outputs = np.asarray(evaluate(variables, spins))
        rounds.append(time.process_time() - start)
    np.savez("rbm.npz", a=a, b=b, kernel=kernel)
    np.save("x.npy", spins)
    np.save("y.npy", outputs)
    ours = seconds(binary, "audit", "--model", "rbm.npz", "--inputs", "x.npy", "--outputs", "y.npy")
    print(f"audit, {ROWS} rows of a {kind.__name__} RBM: {ours:.2f} s; NetKet, compiled: {min(rounds):.2f} s")


def matrix(binary: str, netket: Any) -> None:
    hilbert = netket.hilbert.Spin(0.5, 20)
    built = netket.operator.Heisenberg(hilbert, netket.graph.Chain(20), sign_rule=False).to_sparse()
    scipy.sparse.save_npz("H.npz", built, compressed=False)
    formula = ["--with", "h.claims", "--hamiltonian", "4*on_ring(exchange(1/2), 20)"]
    print(f"audit, a Heisenberg ring of 20 sites: {seconds(binary, 'audit', *formula, '--outputs', 'H.npz'):.2f} s")


def chain(binary: str, kind: type) -> None:
    bonds = [min(64, 2**site, 2 ** (100 - site)) for site in range(101)]
    tensors = [np.linalg.qr(normal(kind, 2 * left, right))[0] for left, right in itertools.pairwise(bonds)]
    np.savez("mps.npz", *(tensor.reshape(2, -1, tensor.shape[1]) for tensor in tensors))
    formula = ["--with", "h.claims", "--hamiltonian", "on_chain(exchange(1/2), 100)"]
    ours = seconds(binary, "inspect", "mps.npz", "--axes", "plr", *formula)
    print(f"inspect, a {kind.__name__} MPS of 100 sites and bond 64: {ours:.2f} s")


def main(binary: str) -> None:
    binary, netket = os.path.abspath(binary), importlib.import_module("netket")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with open("h.claims", "w") as file:
            file.write(CLAIMS)
        for kind in (float, complex):
            machine(binary, netket, kind)
            chain(binary, kind)
        matrix(binary, netket)


if __name__ == "__main__":
    main(*sys.argv[1:])
