"""Random operators, with their lowest level and its vector from a dense matrix in FLINT."""

import itertools

from flint import acb, acb_mat, fmpq, fmpq_mat

# The entries to draw from, as real and imaginary parts. Few and simple ones make for degeneracy.
STYLES = [
    [(-1, 0), (0, 0)],
    [(-1, 0), (-2, 0), (fmpq(-1, 3), 0)],
    [(1, 0), (-1, 0), (0, 0), (2, 0)],
    [(1, 0), (0, 1), (0, -1), (fmpq(1, 2), 1), (0, 0)],
    [(1, 0), (-1, 0), (0, 0), (fmpq(1, 10**12), 0)],
]


def local_matrix(rng, style, states, conserves):
    """A Hermitian matrix on these states, as pairs of fractions."""
    matrix = [[(0, 0)] * len(states) for _ in states]
    for j, k in itertools.combinations_with_replacement(range(len(states)), 2):
        if not conserves or sum(states[j]) == sum(states[k]):
            real, imaginary = rng.choice(style)
            matrix[j][k], matrix[k][j] = (real, imaginary * (j != k)), (real, -imaginary * (j != k))
    return matrix


def operator(rng):
    """Its text, and the real and imaginary parts of its matrix."""
    size, count = rng.choice([(2, 2), (2, 3), (2, 4), (2, 5), (3, 2), (3, 3)])
    values, style, conserves = rng.sample(range(-1, size - 1), size), rng.choice(STYLES), rng.random() < 0.5
    total = sum(rng.choice(values) for _ in range(count))
    basis = [s for s in itertools.product(values, repeat=count) if not conserves or sum(s) == total]
    parts, terms = [fmpq_mat(len(basis), len(basis)) for _ in range(2)], []
    for _ in range(rng.randint(1, 3)):
        sites = rng.sample(range(count), rng.randint(1, 2))
        states = list(itertools.product(values, repeat=len(sites)))
        matrix = local_matrix(rng, style, states, conserves)
        text = str([[f"{real} + {imaginary}*i" for real, imaginary in row] for row in matrix]).replace("'", "")
        for shift in range(rng.choice([1, count, count])):
            moved = [(site + shift) % count for site in sites]
            terms.append(f"on({text}, {moved})")
            for (j, row), (k, column) in itertools.product(enumerate(basis), repeat=2):
                if all(row[site] == column[site] for site in range(count) if site not in moved):
                    left, right = (states.index(tuple(state[site] for site in moved)) for state in (row, column))
                    for part, entry in zip(parts, matrix[left][right], strict=True):
                        part[j, k] += entry
    guard = f" if sum(s) == {total}" if conserves else ""
    return f"operator({' + '.join(terms)} for s in {{{', '.join(map(str, values))}}}^{count}{guard})", *parts


def lowest_level(real, imaginary):
    """The level and its multiplicity, from the real matrix of twice the size, which has each level twice."""
    upper = [a + [-entry for entry in b] for a, b in zip(real.tolist(), imaginary.tolist(), strict=True)]
    lower = [b + a for a, b in zip(real.tolist(), imaginary.tolist(), strict=True)]
    level, twice = min(fmpq_mat(upper + lower).charpoly().complex_roots(), key=lambda root: root[0].real.mid())
    return level.real, twice // 2


def ground_state(rng, real, imaginary, level):
    """By two steps of inverse iteration from just below the level."""
    side = real.nrows()
    shifted = acb_mat(real) + acb_mat(imaginary) * acb(0, 1) - (level.mid() - fmpq(1, 10**100))
    vector = acb_mat([[acb(rng.random(), rng.random())] for _ in range(side)])
    for _ in range(2):
        vector = shifted.mid().solve(vector, algorithm="approx").mid()
    norm = sum(abs(entry) ** 2 for entry in vector.entries()).sqrt()
    first = next(entry for entry in vector.entries() if abs(entry) > 1e-80 * norm)
    return [entry * abs(first) / first / norm for entry in vector.entries()]


def from_operators(rng):
    """A value of a random operator and its enclosure, which is `None` if the ground state is degenerate."""
    text, real, imaginary = operator(rng)
    level, multiplicity = lowest_level(real, imaginary)
    if rng.random() < 0.4:
        return f"energy({text})", acb(level)
    weights = [rng.randint(1, 9) for _ in range(real.nrows())]
    if multiplicity > 1:
        return f"(ground({text}) @ {weights})", None
    entries = ground_state(rng, real, imaginary, level)
    product = sum(weight * entry for weight, entry in zip(weights, entries, strict=True))
    if rng.random() < 0.5:
        return f"(ground({text}) @ {weights})", product
    return f"overlap(ground({text}), {weights})", abs(product) / acb(sum(w * w for w in weights)).sqrt()
