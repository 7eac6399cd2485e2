"""Ground energy of a Heisenberg model at total spin 0, by SciPy's Lanczos method. No error bound.

usage: ground.py j1j2 N | triangular LX LY
"""

import sys

import numpy as np
from common import report
from scipy.sparse import coo_matrix
from scipy.sparse.linalg import eigsh

model, sizes = sys.argv[1], [int(a) for a in sys.argv[2:]]
if model == "j1j2":
    (N,) = sizes
    bonds = [(J, j, (j + d) % N) for d, J in [(1, 1.0), (2, 0.4)] for j in range(N)]
else:
    Lx, Ly = sizes
    N = Lx * Ly
    bonds = [
        (1.0, x * Ly + y, (x + dx) % Lx * Ly + (y + dy) % Ly)
        for dx, dy in [(1, 0), (0, 1), (1, 1)]
        for x in range(Lx)
        for y in range(Ly)
    ]


def work():
    states = np.flatnonzero(np.bitwise_count(np.arange(2**N)) == N // 2)
    size = len(states)
    place = np.zeros(2**N, dtype=np.int32)
    place[states] = np.arange(size)
    diagonal, rows, columns, values = np.zeros(size), [], [], []
    for J, j, k in bonds:
        differ = (states >> j ^ states >> k) & 1
        diagonal += J * (0.25 - 0.5 * differ)
        rows.append(np.flatnonzero(differ).astype(np.int32))
        columns.append(place[states[rows[-1]] ^ (1 << j | 1 << k)])
        values.append(np.full(len(rows[-1]), J / 2))
    every = np.arange(size, dtype=np.int32)
    H = coo_matrix(
        (np.concatenate([*values, diagonal]), (np.concatenate([*rows, every]), np.concatenate([*columns, every])))
    )
    return eigsh(H.tocsr(), k=1, which="SA", tol=1e-8, v0=np.random.default_rng(0).normal(size=size))[0][0]


report(work)
