"""An eigenvalue, a singular value and the exponential of a 200 x 200 matrix, in Arb's balls.

usage: spectra.py eigenvalue|singular|exponential DIGITS BITS
"""

import sys

import numpy as np
from common import enclose, report
from flint import acb_mat, arb, arb_mat

job, digits, bits = sys.argv[1:]


def rising(matrix):
    return sorted((z.real for z in acb_mat(matrix).eig()), key=arb.mid)


def work():
    C = arb_mat(np.load("dense.npz")["A"][:200, :200].tolist())
    if job == "eigenvalue":
        return rising(C + C.transpose())[50]
    if job == "singular":
        return rising(C * C.transpose())[-51].sqrt()
    return sum((x * x for x in C.exp().entries()), arb(0))


report(lambda: enclose(work, int(digits), int(bits)))
