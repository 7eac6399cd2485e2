"""Dense linear algebra in Arb's balls. A matrix is summed up by the sum of the squares of its entries.

usage: dense.py product|inverse|det|power floats|sines DIGITS BITS
"""

import sys

import numpy as np
from common import enclose, report
from flint import arb, arb_mat

job, entries, digits, bits = sys.argv[1:]


def load(name):
    rows = np.load("dense.npz")[name].tolist()
    return arb_mat(rows if entries == "floats" else [[arb(x).sin() for x in row] for row in rows])


def work():
    A = load("A")
    if job == "det":
        return A.det()
    M = A * load("B") if job == "product" else A.inv() if job == "inverse" else A**100
    return sum((x * x for x in M.entries()), arb(0))


report(lambda: enclose(work, int(digits), int(bits)))
