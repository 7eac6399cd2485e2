"""The squared norm of a PEPS, by moving a boundary of doubles over one site at a time. No error bound."""

import numpy as np
from common import report


def work():
    T = np.load("peps.npy")
    L, boundary = len(T), np.ones(1)
    for x in range(L):
        for y in range(L):
            A = T[x, y][
                (slice(None), *(slice(None if inside else 1) for inside in [x > 0, x < L - 1, y > 0, y < L - 1]))
            ]
            up, down, left, right = (size**2 for size in A.shape[1:])
            site = np.einsum("sudlr,sUDLR->lLuUdDrR", A, A).reshape(left * up, down, right)
            # The legs go from [left, up, others] to [right, others, down].
            boundary = boundary.reshape(left * up, -1).T @ site.transpose(2, 0, 1)
    return boundary.item()


report(work)
