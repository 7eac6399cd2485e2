"""Log-likelihoods in a complex tree, whose length is a power of two: look-ups, then batched products up the tree."""

import sys
import time

import numpy as np

SYMBOLS, BOND, ROWS, CHUNK = 27, 16, 100_000, 256
LENGTH = int(sys.argv[1])


def scrambled(indices):
    mixed = indices.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(32)).astype(np.int64)


def tensor(vertex, rows, columns):
    parts = scrambled(vertex << 20 | np.arange(2 * rows * columns)) % 101 - 50.0
    return parts.view(complex).reshape(rows, columns) / (41 * np.sqrt(rows))


# Vertices are numbered from the top down, and used from the bottom up.
pairs = [tensor(vertex, SYMBOLS**2, BOND) for vertex in range(LENGTH // 2 - 1, LENGTH - 1)]
upwards = sorted(range(LENGTH // 2 - 1), key=lambda vertex: -(vertex + 1).bit_length())
inner = [tensor(vertex, BOND**2, BOND if vertex else 1).reshape(BOND, -1) for vertex in upwards]
sequences = (scrambled(np.arange(ROWS * LENGTH)) % SYMBOLS).reshape(ROWS, LENGTH)
amplitudes = np.empty(ROWS, complex)

start = time.process_time()
codes = np.ascontiguousarray((sequences[:, ::2] * SYMBOLS + sequences[:, 1::2]).T)
for row in range(0, ROWS, CHUNK):
    vectors = [table[code[row : row + CHUNK]] for table, code in zip(pairs, codes, strict=True)]
    for k, matrix in enumerate(inner):
        left, right = vectors[2 * k], vectors[2 * k + 1]
        vectors.append((right[:, None, :] @ (left @ matrix).reshape(len(left), BOND, -1))[:, 0])
    amplitudes[row : row + CHUNK] = vectors[-1][:, 0]
logs = 2 * np.log(np.abs(amplitudes))
print(f"result [{logs[1]}, {logs.mean()}]\ntime {time.process_time() - start:.5f}")
