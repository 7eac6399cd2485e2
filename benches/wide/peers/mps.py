"""Norm, energy or variance of an MPS in the open transverse Ising chain, by sweeping an environment of Arb's balls.

usage: mps.py norm|energy|variance DIGITS BITS
"""

import sys

import numpy as np
from common import enclose, report
from flint import arb_mat

quantity, digits, bits = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
W = np.zeros((3, 3, 2, 2), dtype=int)
X, Z = np.array([[0, 1], [1, 0]]), np.diag([1, -1])
W[0, 0], W[2, 2], W[0, 1], W[1, 2], W[0, 2] = np.eye(2), np.eye(2), -Z, Z, -X
MPO = {"norm": W[:1, :1], "energy": W, "variance": np.einsum("abst,cdtu->acbdsu", W, W).reshape(9, 9, 2, 2)}[quantity]


def sweep():
    file = np.load("mps.npz")
    left, right = (arb_mat(file[end][:, None].tolist()) for end in ["left", "right"])
    E = {0: left * left.transpose()}
    for tensor in file["A"]:
        A = [arb_mat(m.tolist()) for m in tensor]
        At = [m.transpose() for m in A]
        half = {(a, t): e * A[t] for a, e in E.items() for t in (0, 1)}
        mixed = {}
        for a, b, s, t in np.argwhere(MPO).tolist():
            if a in E:
                term = half[a, t] * int(MPO[a, b, s, t])
                mixed[b, s] = mixed[b, s] + term if (b, s) in mixed else term
        E = {}
        for (b, s), m in mixed.items():
            term = At[s] * m
            E[b] = E[b] + term if b in E else term
    value = {b: (right.transpose() * (e * right))[0, 0] for b, e in E.items()}
    if quantity == "norm":
        return value[0]
    return value[2] / value[0] if quantity == "energy" else value[8] / value[0] - (value[2] / value[0]) ** 2


report(lambda: enclose(sweep, digits, bits))
