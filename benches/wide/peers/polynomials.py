"""Polynomial identities, by expanding both sides in FLINT's fmpz_mpoly.

usage: polynomials.py fateman|vandermonde|cauchy|commuting N
"""

import sys
from itertools import combinations
from math import prod

from common import report
from flint import fmpz_mpoly_ctx

job, n = sys.argv[1], int(sys.argv[2])


def symbols(count):
    return fmpz_mpoly_ctx.get(("x", count), "lex").gens()


def det(M):
    """By minors, each found once."""
    minors = {(): 1}
    for r, row in enumerate(M):
        minors = {
            S: sum((-1) ** (r + p) * row[c] * minors[S[:p] + S[p + 1 :]] for p, c in enumerate(S))
            for S in combinations(range(len(M)), r + 1)
        }
    return minors[tuple(range(len(M)))]


def fateman():
    base = 1 + sum(symbols(4))
    f = base**n
    return f * (f + 1) == base ** (2 * n) + f


def vandermonde():
    x = symbols(n)
    return det([[v**k for v in x] for k in range(n)]) == prod(x[k] - x[j] for k in range(n) for j in range(k))


def cauchy():
    """Each row is multiplied by its denominators."""
    v = symbols(2 * n)
    x, y = v[:n], v[n:]
    M = [[prod(x[j] + y[m] for m in range(n) if m != k) for k in range(n)] for j in range(n)]
    return det(M) == prod(x[k] - x[j] for k in range(n) for j in range(k)) * prod(
        y[k] - y[j] for k in range(n) for j in range(k)
    )


def nineteen_vertex(p, q):
    """The spin-1 R-matrix at exp(u) = p and exp(eta) = q, times 4 p^2 q^3, as a sparse matrix."""
    s = lambda k: p * p * q ** (2 * k) - 1
    below, w1, w2 = p * p - q * q, q * q - 1, q**4 - 1
    a, b, c = s(1) * s(2), s(0) * s(1) * q * q, s(0) * below * q * q
    e, f, g = w2 * s(1) * p, w2 * s(0) * p * q, w1 * w2 * p * p
    R = {(0, 0): a, (8, 8): a, (1, 1): b, (3, 3): b, (5, 5): b, (7, 7): b, (2, 2): c, (6, 6): c, (4, 4): b + g}
    for j, k, weight in [(1, 3, e), (5, 7, e), (2, 4, f), (4, 6, f), (2, 6, g)]:
        R[j, k] = R[k, j] = weight
    return R


def times(A, B):
    rows, C = {}, {}
    for (m, k), b in B.items():
        rows.setdefault(m, []).append((k, b))
    for (j, m), a in A.items():
        for k, b in rows.get(m, []):
            C[j, k] = C[j, k] + a * b if (j, k) in C else a * b
    return {key: value for key, value in C.items() if value != 0}


def on(R, j, k, sites):
    """R on two of the sites."""
    wj, wk = 3 ** (sites - 1 - j), 3 ** (sites - 1 - k)
    rest = [s for s in range(3**sites) if s // wj % 3 == 0 and s // wk % 3 == 0]
    return {(s + a // 3 * wj + a % 3 * wk, s + b // 3 * wj + b % 3 * wk): w for (a, b), w in R.items() for s in rest}


def commuting():
    u, v, q = symbols(3)

    def transfer(p):
        R, size, T = nineteen_vertex(p, q), 3**n, {}
        M = on(R, 0, 1, n + 1)
        for site in range(2, n + 1):
            M = times(M, on(R, 0, site, n + 1))
        for (j, k), w in M.items():
            if j // size == k // size:
                T[j % size, k % size] = T.get((j % size, k % size), 0) + w
        return T

    A, B = transfer(u), transfer(v)
    return times(A, B) == times(B, A)


report(lambda: str(globals()[job]()).lower())
