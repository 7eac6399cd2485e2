"""Complex log-amplitudes: 2 cosh x = exp(-x) (1 + exp(2x)), where exp(2x) is a product of five table entries."""

import sys
import time

import numpy as np
from w4f_model import CHUNK, COMPLEX_WEIGHTS, HIDDEN_BIAS, VISIBLE, VISIBLE_BIAS, report, spins, words

bits = words(int(sys.argv[1]))
rows, products = spins(bits, VISIBLE), np.empty(len(bits), complex)

start = time.process_time()
settings, groups = spins(np.arange(256), 8), range(0, VISIBLE, 8)
tables = [np.exp(2 * (settings @ COMPLEX_WEIGHTS[site : site + 8] + HIDDEN_BIAS * (site == 0))) for site in groups]
digits = [bits >> site & 255 for site in groups]
for row in range(0, len(bits), CHUNK):
    factors = tables[0][digits[0][row : row + CHUNK]]
    for table, digit in zip(tables[1:], digits[1:], strict=True):
        factors *= table[digit[row : row + CHUNK]]
    factors += 1
    products[row : row + CHUNK] = factors.prod(1)
linear = (rows @ (VISIBLE_BIAS - COMPLEX_WEIGHTS.sum(1))[:, None].view(float)).view(complex)[:, 0]
logs = np.log(products) + linear - HIDDEN_BIAS.sum()
report(logs, time.process_time() - start)
