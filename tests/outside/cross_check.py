"""Random values that FLINT and GAP compute, as claims that certensor must prove, and with a slip refute.

Usage: cross_check.py CERTENSOR [CASES]
"""

import collections
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from flint import acb, acb_mat, arb, ctx, fmpq, fmpq_mat
from hamiltonians import from_operators

FUNCTIONS = "exp log sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh".split()  # noqa: SIM905
ORDERS = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 24]


def fraction(rng):
    return fmpq(rng.randint(-9, 9), rng.randint(1, 4))


def ball(rng, depth):
    """Source text and its enclosure. Half of the leaves lie on an axis, where the branch cuts are."""
    if depth == 0:
        real, imaginary = rng.choice([(1, 0), (0, 1), (1, 1), (1, 1)])
        real, imaginary = real * fraction(rng), imaginary * fraction(rng)
        return f"({real} + {imaginary}*i)", acb(arb(real), arb(imaginary))
    (a, x), (b, y) = ball(rng, depth - 1), ball(rng, rng.randrange(depth))
    name = rng.choice(FUNCTIONS + list("+*/^") + ["det"])
    if name in FUNCTIONS:
        return f"{name}({a})", getattr(x, name)()
    if name == "det":
        return f"det([[{a}, 1, 2], [i, {b}, 1], [1, 3, {a}]])", acb_mat([[x, 1, 2], [1j, y, 1], [1, 3, x]]).det()
    return f"({a} {name} {b})", {"+": x + y, "*": x * y, "/": x / y, "^": x**y}[name]


def approximate(text, value):
    real, imaginary = (part.mid().str(80, radius=False) for part in (value.real, value.imag))
    return text, f"{real} + {imaginary}*i", "1e-55", " within 1e-60"


def from_balls(rng):
    while True:
        text, value = ball(rng, rng.randint(1, 3))
        # FLINT's conventions on the cuts of atanh, asin and acos are ours, but 0^y and x/0 need not be.
        if value.is_finite() and value.rad() < 1e-70 and 1e-9 < abs(value) < 1e9:
            case = approximate(text, value)
            if not re.search(r"e-\d{4}", case[1]):
                return case


def from_matrices(rng):
    side, inner = rng.randint(1, 7), rng.randint(1, 7)
    left, right = (fmpq_mat(m, n, [fraction(rng) for _ in range(m * n)]) for m, n in [(side, inner), (inner, side)])
    matrix = left * right
    text = f"({left.tolist()} @ {right.tolist()})"
    choices = [(f"rank{text}", matrix.rref()[1]), (f"det{text}", matrix.det())]
    if matrix.det() != 0:
        choices.append((f"inv{text}[0, {side - 1}]", matrix.inv()[0, side - 1]))
    return *map(str, rng.choice(choices)), "1e-99", ""


def cyclotomic(rng, depth):
    """Text that both languages read, given `E` and `Sqrt`."""
    if depth == 0:
        order = rng.choice(ORDERS)
        return rng.choice([f"E({order})^{rng.randrange(order)}", f"({fraction(rng)})", f"Sqrt({rng.randint(-6, 6)})"])
    return f"({cyclotomic(rng, depth - 1)} {rng.choice('+-*')} {cyclotomic(rng, rng.randrange(depth))})"


def for_gap(rng):
    """One value in our language and in GAP's."""
    side = rng.randint(2, 3)
    matrix = str([[cyclotomic(rng, rng.randrange(2)) for _ in range(side)] for _ in range(side)]).replace("'", "")
    number, spins, order = cyclotomic(rng, 3), rng.randint(3, 10), rng.choice(ORDERS)
    bonds = [(rng.randint(1, 5), *rng.sample(range(spins), 2)) for _ in range(2 * spins)]
    ours, theirs = (" + ".join(f"{w}*h[{a + base}]*h[{b + base}]" for w, a, b in bonds) for base in (0, 1))
    return rng.choice(
        [
            (number, number),
            (f"conj({number})", f"ComplexConjugate({number})"),
            (f"det({matrix})", f"DeterminantMat({matrix})"),
            (f"rank({matrix})", f"RankMat({matrix})"),
            (
                f"sum(exp(2*pi*i*({ours})/{order}) for h in {{0, 1}}^{spins})",
                f"Sum(Tuples([0, 1], {spins}), h -> E({order})^({theirs}))",
            ),
        ]
    )


def from_gap(rng, count):
    pairs = [for_gap(rng) for _ in range(count)]
    script = 'SetPrintFormattingStatus("*stdout*", false);\n' + "".join(f'Print({gap}, "\\n");\n' for _, gap in pairs)
    lines = subprocess.run(["gap", "-q", "-A"], input=script, capture_output=True, text=True, check=True).stdout
    return [(ours, value, "E(3)/10^99", "") for (ours, _), value in zip(pairs, lines.splitlines(), strict=True)]


def main(certensor, count=300):
    ctx.prec, rng, count = 400, random.Random(0), int(count)
    cases = [make(rng) for make in (from_balls, from_matrices) for _ in range(count)] + from_gap(rng, count)
    spectra = [from_operators(rng) for _ in range(count // 2)]
    cases += [approximate(text, value) for text, value in spectra if value is not None]
    lines = ["let E(n) = exp(2*pi*i/n) let Sqrt(n) = sqrt(n)"]
    lines += [f"claim open{k}: abs({text}) < 1000" for k, (text, value) in enumerate(spectra) if value is None]
    for k, (text, value, slip, tolerance) in enumerate(cases):
        lines += [f"claim t{k}: {text} == {value}{tolerance}", f"refute f{k}: {text} == {value} + {slip}{tolerance}"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "outside.claims")
        path.write_text("\n".join(lines))
        run = subprocess.run(
            [certensor, "check", path, "--format", "json", "--timeout", "5"], capture_output=True, check=False
        )
    tally = collections.Counter()
    for claim in json.loads(run.stdout)["claims"]:
        expected = "undecided" if claim["name"].startswith("open") else claim["expected"]
        outcome = {"undecided": "undecided", expected: "agree"}.get(claim["verdict"], "differ")
        tally[outcome] += 1
        if outcome != "agree":
            print(claim["verdict"], lines[claim["line"] - 1])
    print(dict(tally))
    return tally["differ"] > 0 or tally["agree"] < 0.98 * tally.total()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
