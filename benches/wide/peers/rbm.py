"""Variational energy of a complex RBM on a ring, from the table of all its amplitudes. No error bound.

usage: rbm.py ising|heisenberg
Each cosh is a product of exponentials of the two halves of the ring.
"""

import sys

import numpy as np
from common import report

model = sys.argv[1]


def spins(n):
    return 1.0 - 2 * (np.arange(2**n)[:, None] >> np.arange(n)[::-1] & 1)


def table(W, a, b):
    h = len(a) // 2
    upper, lower = spins(h), spins(len(a) - h)
    p, q = upper @ W[:h] + b, lower @ W[h:]
    psi = np.outer(np.exp(upper @ a[:h]), np.exp(lower @ a[h:]))
    for j in range(len(b)):
        psi *= np.exp(np.outer(p[:, j], [1, -1])) @ np.exp(np.outer([1, -1], q[:, j]))
    return psi.ravel()


def work():
    file = np.load("rbm.npz")
    psi = table(file["W"], file["a"], file["b"])
    norm, total = np.vdot(psi, psi).real, 0.0
    for _ in file["a"]:
        part = psi.reshape(4, -1)
        rho = (part.conj() @ part.T).real
        zz = rho[0, 0] - rho[1, 1] - rho[2, 2] + rho[3, 3]
        total += -zz - 2 * (rho[0, 2] + rho[1, 3]) if model == "ising" else zz + 4 * rho[1, 2]
        psi = psi.reshape(2, -1).T.ravel()
    return total / norm


report(work)
