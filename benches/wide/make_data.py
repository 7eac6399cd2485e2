"""Writes every input array into the working folder, from fixed seeds."""

from pathlib import Path

import numpy as np


def mps(sites, bond):
    """Random left isometries, stacked as [site, spin, left, right], between two unit vectors."""
    rng = np.random.default_rng([1, sites, bond])
    A = [np.linalg.qr(rng.normal(size=(2 * bond, bond)))[0].reshape(2, bond, bond) for _ in range(sites)]
    left, right = (v / np.linalg.norm(v) for v in rng.normal(size=(2, bond)))
    np.savez("mps.npz", A=A, left=left, right=right)


def rbm(sites):
    rng = np.random.default_rng([2, sites])
    noise = lambda *shape: 0.1 * (rng.normal(size=shape) + 1j * rng.normal(size=shape))
    np.savez("rbm.npz", W=noise(sites, 2 * sites), a=noise(sites), b=noise(2 * sites))


def dense(n):
    rng = np.random.default_rng([3, n])
    np.savez("dense.npz", A=rng.normal(size=(n, n)) / n**0.5, B=rng.normal(size=(n, n)) / n**0.5)


def circuit(rows, columns, depth):
    """A gate number for each layer and qubit, and for each layer but the last the pairs that get a CZ."""
    rng = np.random.default_rng([4, rows, columns, depth])
    n = rows * columns
    cz = np.zeros((depth, n, n), dtype=np.int8)
    for t in range(depth):
        dx, dy = [(0, 1), (1, 0)][t % 2]
        for x in range(rows - dx):
            for y in range(columns - dy):
                if (x + y) % 2 == t // 2 % 2:
                    cz[t, x * columns + y, (x + dx) * columns + y + dy] = 1
    np.savez("circuit.npz", gate=rng.integers(4, size=(depth + 1, n)), cz=np.argwhere(cz), out=rng.integers(2, size=n))


def peps(side, bond):
    """[x, y, spin, up, down, left, right]; a leg on the border is read at index 0."""
    rng = np.random.default_rng([5, side, bond])
    np.save("peps.npy", rng.normal(size=(side, side, 2, bond, bond, bond, bond)) / bond)


def integers(n):
    """Numerators P and denominators Q, and a matrix R of half the side, which PARI reads as text."""
    rng = np.random.default_rng([6, n])
    R = rng.integers(-99, 100, size=(n // 2, n // 2))
    np.savez("integers.npz", P=rng.integers(-99, 100, size=(n, n)), Q=rng.integers(1, 11, size=(n, n)), R=R)
    Path("integers.gp").write_text("R = [" + "; ".join(", ".join(map(str, row)) for row in R) + "];\n")


def amplitudes():
    """The weights and configurations of W4, as a user would save them."""
    v, j = np.ogrid[:40, :160]
    W = ((17 * v + 31 * j + v * j) % 101 - 50) / 512 + 1j * ((13 * v + 7 * j + 3 * v * j) % 103 - 51) / 512
    np.savez("w4.npz", W=W, S=[[1 - 2 * (t * 11400714819323198485 >> v & 1) for v in range(40)] for t in range(2000)])


if __name__ == "__main__":
    mps(100, 32)
    rbm(20)
    dense(250)
    circuit(5, 5, 14)
    peps(6, 3)
    integers(400)
    amplitudes()
