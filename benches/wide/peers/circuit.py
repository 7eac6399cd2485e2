"""A circuit amplitude in doubles, by the best of 512 greedy plans of cotengra. No error bound. The time includes planning."""

import cotengra as ctg
import numpy as np
from common import report


def tensors():
    file = np.load("circuit.npz")
    H, S, T = np.array([[1, 1], [1, -1]]) / 2**0.5, np.diag([1, 1j]), np.diag([1, np.exp(0.25j * np.pi)])
    U, gate, out = [H + 0j, H @ T, H @ S, T @ H @ T], file["gate"], file["out"]
    depth = len(gate) - 1
    for q in range(gate.shape[1]):
        yield U[gate[0, q]][:, 0], [(0, q)]
        for t in range(1, depth):
            yield U[gate[t, q]], [(t, q), (t - 1, q)]
        yield U[gate[depth, q]][out[q]], [(depth - 1, q)]
    for t, p, q in file["cz"].tolist():
        yield np.array([[1, 1], [1, -1]], dtype=complex), [(t, p), (t, q)]


def work():
    arrays, legs = zip(*tensors())
    names = {}
    inputs = [tuple(names.setdefault(leg, ctg.get_symbol(len(names))) for leg in own) for own in legs]
    tree = ctg.RandomGreedyOptimizer(max_repeats=512, seed=0, parallel=False).search(
        inputs, (), dict.fromkeys(names.values(), 2)
    )
    assert tree.contraction_width() <= 26, "the plan is too wide"
    return complex(tree.contract(arrays))


report(work)
