"""A rational determinant and cyclotomic identities in FLINT.

usage: exact.py rational_det | kloosterman PRIME | cosecants PRIME
"""

import sys

import numpy as np
from common import report
from flint import fmpq, fmpq_mat, fmpq_poly, fmpz_poly


def rational_det():
    file = np.load("integers.npz")
    return fmpq_mat([[fmpq(p, q) for p, q in zip(*rows)] for rows in zip(file["P"].tolist(), file["Q"].tolist())]).det()


def roots(exponents, order):
    """The sum of those powers of a primitive root of unity, as a polynomial."""
    return fmpz_poly(np.bincount(np.asarray(exponents) % order, minlength=order).tolist())


def kloosterman(p):
    x, inverses = np.arange(1, p), np.array([pow(k, -1, p) for k in range(1, p)])
    total = sum((roots(x + a * inverses, p) ** 4 for a in range(1, p)), fmpz_poly(0))
    return total % fmpz_poly.cyclotomic(p) == 2 * p**3 - 3 * p**2 - 3 * p - 1


def cosecants(p):
    """The sum of 1/sin(pi k/p)^2: one inverse, and its conjugates."""
    phi = fmpq_poly(fmpz_poly.cyclotomic(p))
    first = fmpq_poly(2 - roots([1, -1], p)).xgcd(phi)[1] * 4
    numerators, total = np.array([int(c) for c in first.numer().coeffs()]), np.zeros(p, dtype=np.int64)
    for k in range(1, p):
        total[np.arange(len(numerators)) * k % p] += numerators
    return fmpq_poly(total.tolist(), first.denom()) % phi == fmpq(p * p - 1, 3)


report(lambda: str(globals()[sys.argv[1]](*map(int, sys.argv[2:]))).lower())
