"""Prints the processor time and peak memory of each feature at a size n and at 10 n, on one thread.

The command's time is that of its whole process. Python's is that of the call alone, and needs the package installed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

HERE = Path(__file__).resolve().parent
CLAIMS = str(HERE / "claims" / "growth.claims")
# A process starts with the peak memory of its parent, so a small parent stands between.
METER = """import os, sys
_, status, use = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(os.waitstatus_to_exitcode(status), use.ru_utime + use.ru_stime, use.ru_maxrss / 1024)"""

Job = Callable[[int], list[str]]
"""Writes the inputs of one size into the current folder, and gives the arguments."""
Array = NDArray[np.float64]


def normal(*shape: int) -> Array:
    return np.random.default_rng(shape).normal(size=shape)


def spins(rows: int, sites: int) -> Array:
    return np.sign(normal(rows, sites))


def text(name: str, content: str) -> str:
    Path(name).write_text(content)
    return name


def array(name: str, content: ArrayLike) -> str:
    np.save(name, content)
    return f"{name}.npy"


def rbm(visible: int, hidden: int) -> str:
    np.savez("rbm", W=normal(visible, hidden) / 10, a=normal(visible) / 10, b=normal(hidden) / 10)
    return "rbm.npz"


def mps(sites: int, bond: int) -> list[str]:
    return [array("mps", normal(sites, 2, bond, bond) / bond**0.5), "--axes", "plr"]


def jastrow(sites: int) -> str:
    body = f'"values": [1, -1], "bias": {[0] * sites}, "couplings": {(normal(sites, sites) / sites).tolist()}'
    return text("jastrow.json", f'{{"format": "certensor-model", "version": 1, "kind": "jastrow", {body}}}')


def words(lines: int) -> str:
    letters = np.cumsum(np.abs(normal(lines, 8)) * 2, axis=1).astype(int) % 12
    return text(f"{lines}.txt", "".join("".join(chr(97 + letter) for letter in line) + "\n" for line in letters))


def claim(name: str) -> Job:
    return lambda n: ["check", CLAIMS, "--only", name, "--set", f"n={n}"]


def value(name: str, *options: str) -> Job:
    return lambda n: ["eval", name, "--with", CLAIMS, "--set", f"n={n}", *options]


def many_claims(n: int) -> str:
    line = "claim c{0} for x in Real: cosh(x + {0})^2 - sinh(x + {0})^2 == 1\nshow v{0}: [exp(1/{0}), sqrt({0})]\n"
    return text("many.claims", "".join(line.format(k + 1) for k in range(n)))


def written_sum(n: int) -> list[str]:
    terms = " + ".join(f"{k}*x^{k % 50}" for k in range(n))
    return ["check", text("sum.claims", f"claim c for x in Real: {terms} == sum(k*x^(k % 50) for k in range({n}))")]


def loaded(n: int) -> list[str]:
    source = f'let A = load("{array("A", normal(n // 100, 100))}")\nclaim c: trace(transpose(A) @ A) > 0'
    return ["check", text("load.claims", source)]


def audit(subject: list[str], inputs: Array, outputs: Array) -> list[str]:
    return ["audit", *subject, "--inputs", array("x", inputs), "--outputs", array("y", outputs)]


def audit_rbm(n: int, sign: int = 1) -> list[str]:
    subject, s = ["--model", rbm(30, 60)], spins(n, 30)
    weights = np.load("rbm.npz")
    return audit(subject, s, s @ weights["a"] + np.log(np.cosh(s @ weights["W"] + sign * weights["b"])).sum(axis=1))


def audit_mps(n: int) -> list[str]:
    subject, s = ["--model", *mps(20, 6)], (spins(n, 20) + 1) / 2
    tensors = np.load("mps.npy")
    return audit(
        subject, s, np.array([np.trace(np.linalg.multi_dot(tensors[range(20), row])) for row in s.astype(int)])
    )


def audit_jastrow(n: int) -> list[str]:
    s = spins(n, 30)
    return audit(["--model", jastrow(30), "--quantity", "log"], s, np.einsum("rj,jk,rk->r", s, normal(30, 30) / 30, s))


def audit_function(name: str, formula: Callable[[Array], Array], *shape: int) -> Job:
    return lambda n: audit(["--with", CLAIMS, "--function", name], normal(n, *shape), formula(normal(n, *shape)))


def fit(lines: int, *options: str) -> list[str]:
    return ["fit", words(lines), "--shape", "tree", "--length", "8", "--bond", "6", "--out", "tree.json", *options]


def with_tree(*arguments: str) -> list[str]:
    subprocess.run([os.environ["CERTENSOR"], *fit(100, "--effort", "0.001")], check=True, capture_output=True)
    return [*arguments, "tree.json"]


def python(setup: str, call: str) -> Job:
    start = "import certensor as c, numpy as np, time; from growth import *"
    timed = f"start = time.process_time(); {call}; print(time.process_time() - start)"
    return lambda n: [sys.executable, "-c", f"{start}; n = {n}; {setup}; {timed}"]


ROWS: list[tuple[str, int, Job]] = [
    ("check: n claims", 300, lambda n: ["check", many_claims(n)]),
    ("check: n cases", 100_000, claim("cases")),
    ("check: n inequalities", 10_000, claim("inequalities")),
    ("check: a sum of n written terms", 10_000, written_sum),
    ("check: a sum of n fractions", 30_000, claim("fractions")),
    ("check: a sum of n sines", 100, claim("roots")),
    ("check: a sum of n binomials", 300, claim("binomials")),
    ("check: a product of n matrices", 1000, claim("ordered_product")),
    ("check: a ring of n spins", 1000, claim("chain")),
    ("check: a ring of n spins, any coupling", 20, claim("symbolic_chain")),
    ("check: a witness among n spins", 100, claim("witness")),
    ("check: n spins of total 0", 20, claim("magnetisation")),
    ("check: an 8 x n lattice, enclosed", 20, claim("lattice")),
    ("check: an 8 x n lattice, exactly", 20, claim("exact_lattice")),
    ("check: n bonds, any couplings", 100, claim("gadgets")),
    ("check: a polynomial of degree n", 20, claim("polynomial")),
    ("check: a square of n parameters", 10, claim("parameters")),
    ("check: n cosines on an interval", 10, claim("interval")),
    ("check: every length, n colours", 2, claim("every_length")),
    ("check: rank, n x n", 30, claim("full_rank")),
    ("check: determinant, n x n", 20, claim("determinant")),
    ("check: determinant in balls, n x n", 10, claim("ball_determinant")),
    ("check: inverse, n x n", 10, claim("inverse")),
    ("check: products, n x n", 20, claim("matrix_product")),
    ("check: energy of up to n states of spins", 3000, claim("spin_hamiltonian")),
    ("check: energy of a matrix, n x n", 50, claim("hopping")),
    ("check: n loaded numbers", 100_000, loaded),
    ("check: a lattice sum of n x n inverse roots", 30, claim("inverse_roots")),
    ("check: the least energy of n spins", 100, claim("least_energy")),
    ("eval: n digits", 10_000, lambda n: ["eval", "constant", "--with", CLAIMS, "--digits", str(n)]),
    ("eval: a series of n terms", 10_000, value("series")),
    ("eval: a table of n x 10", 100, value("table")),
    ("eval: a table of n x 10, to a file", 1000, value("table", "--out", "table.npy")),
    ("eval: log-amplitudes of n rows", 1000, value("log_likelihood", "--digits", "12")),
    ("eval: the greatest of n amplitudes", 1000, value("greatest", "--digits", "12")),
    ("eval: an entropy of up to n states", 10_000, value("entropy", "--digits", "12")),
    ("report: Markdown of n claims", 100, lambda n: ["report", many_claims(n), "--out", "snapshots"]),
    ("report: HTML of n claims", 100, lambda n: ["report", many_claims(n), "--html", "page.html"]),
    ("inspect: an RBM of 16 x n", 16, lambda n: ["inspect", rbm(16, n), "--svg", "rbm.svg"]),
    ("inspect: an RBM of 100 x n", 100, lambda n: ["inspect", rbm(100, n)]),
    ("inspect: an MPS of n sites", 20, lambda n: ["inspect", *mps(n, 8)]),
    ("inspect: the likelihood of n lines", 300, lambda n: with_tree("inspect", "--data", words(n))),
    ("convert: an MPS of n sites to an RBM", 10, lambda n: ["convert", *mps(n, 2), "--to", "rbm", "--out", "o"]),
    ("convert: an RBM of 6 x n to an MPS", 4, lambda n: ["convert", rbm(6, n), "--to", "mps", "--out", "o"]),
    ("convert: n Jastrow spins to an RBM", 6, lambda n: ["convert", jastrow(n), "--to", "rbm", "--out", "o"]),
    ("convert: an RBM of 100 x n to claims", 100, lambda n: ["convert", rbm(100, n), "--to", "claims", "--out", "o"]),
    ("audit: an RBM, n rows", 3000, audit_rbm),
    ("audit: a wrong RBM, n rows", 3000, partial(audit_rbm, sign=0)),
    ("audit: an MPS, n rows", 100, audit_mps),
    ("audit: a Jastrow state, n rows", 100, audit_jastrow),
    ("audit: a function, n rows", 1000, audit_function("softplus", lambda x: np.logaddexp(0, x))),
    ("audit: a function of 20, n rows", 300, audit_function("log_sum_exp", lambda x: np.log(np.exp(x).sum(1)), 20)),
    ("fit: n lines", 1000, lambda n: fit(n, "--effort", "0.01")),
    ("sample: n lines", 10_000, lambda n: with_tree("sample", "--count", str(n))),
    ("Python: n calls of check", 300, python("t = 'claim c: 1 < 2'", "[c.check(text=t, jobs=1) for _ in range(n)]")),
    (
        "Python: n numbers in and out",
        10_000,
        python("s = {'n': normal(n)}", "c.evaluate('2*n', CLAIMS, set=s).numpy()"),
    ),
    ("Python: a model of 100 x n", 100, python("w = dict(np.load(rbm(100, n)))", "c.Model(w)")),
    (
        "Python: an audit of an RBM of 30 x n",
        20,
        python("m = c.Model(rbm(30, n), jobs=1)", "c.assert_audit(m.log_amplitudes, m, jobs=1)"),
    ),
    *[
        (f"Python: n amplitudes of {kind}", n, python(f"m = c.Model({model}, jobs=1); s = {s}", "m.log_amplitudes(s)"))
        for kind, n, model, s in [
            ("an RBM", 30_000, "rbm(30, 60)", "spins(n, 30)"),
            ("an MPS", 3000, "mps(20, 8)[0], axes='plr'", "(spins(n, 20) + 1) / 2"),
            ("a Jastrow state", 30_000, "jastrow(30)", "spins(n, 30)"),
        ]
    ],
]


def measure(arguments: list[str]) -> tuple[float, float, str]:
    """The seconds, the megabytes, and a remark if the job did not succeed."""
    is_python = arguments[0] == sys.executable
    command = arguments if is_python else [os.environ["CERTENSOR"], *arguments, "--jobs", "1", "--timeout", "60"]
    result = subprocess.run([sys.executable, "-S", "-c", METER, *command], capture_output=True, text=True, check=True)
    *output, last = result.stdout.splitlines()
    code, seconds, megabytes = last.split()
    seconds = output[-1] if is_python and code == "0" else seconds
    return float(seconds), float(megabytes), "" if code == "0" else f" (exit code {code})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[""], help="run only the rows that hold one of these texts")
    parser.add_argument("--binary", type=Path, default=HERE.parent / "target" / "release" / "certensor")
    parser.add_argument("--keep", type=Path, help="leave the last inputs in this folder, and print each command")
    options = parser.parse_args()
    os.environ.update(CERTENSOR=str(options.binary.resolve()), PYTHONPATH=str(HERE), OPENBLAS_NUM_THREADS="1")
    print("| Job | n | Seconds at n | At 10 n | Growth | MB at n | At 10 n |\n" + "| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(options.keep or folder)
        for name, n, job in ROWS:
            if any(part in name for part in options.rows):
                (small, low, first), (large, high, second) = measure(job(n)), measure(arguments := job(10 * n))
                times = f"{small:.3f}{first} | {large:.3f}{second} | {large / small:.0f}x"
                print(f"| {name} | {n:,} | {times} | {low:.0f} | {high:.0f} |", flush=True)
                if options.keep:
                    print(*arguments, file=sys.stderr)


if __name__ == "__main__":
    main()
