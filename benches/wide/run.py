#!/usr/bin/env python3
"""Runs each row in certensor and in its peer, on one thread, checks that the answers agree, and prints the table."""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path
from statistics import geometric_mean

import mpmath

HERE = Path(__file__).resolve().parent
ENV = os.environ | dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS", "PYTHONDONTWRITEBYTECODE"],
    "1",
)
NO_ANSWER, MEGABYTES, PEER_SECONDS = 0.001, 4000, 120

Peer = namedtuple("Peer", "tool kind command")
Ours = namedtuple("Ours", "arguments digits")


def value(file, expression, digits=None):
    """An enclosure to that many digits, or else an exact number."""
    return Ours(["eval", expression, "--with", f"{file}.claims", *(["--digits", digits] if digits else [])], digits)


def claim(file, name, size):
    return Ours(["check", f"{file}.claims", "--only", name, "--set", size], None)


def rigorous(tool, script, *arguments):
    return Peer(tool, "rigorous", [sys.executable, HERE / script, *arguments])


def unproved(tool, script, *arguments):
    return Peer(tool, "unproved", [sys.executable, HERE / script, *arguments])


W4 = rigorous("Arb", "../peers/w4_amplitudes_flint_tables.py", 2000)
W5 = unproved("Numba", "../peers/w5_fidelity_numba.py", 30)
SUMS = Peer("Arb in C", "rigorous", ["./sums", 10**6, 10, 64])
PARI = Peer("PARI", "rigorous", ["gp", "-q", "-f", "-s", "1G", HERE / "peers/inverse.gp"])
GROUPS = {
    "numeric": {
        "mps-norm-32": (value("mps", "norm", 12), rigorous("Arb", "peers/mps.py", "norm", 12, 512)),
        "mps-energy-32": (value("mps", "mpo_energy", 12), rigorous("Arb", "peers/mps.py", "energy", 12, 512)),
        "mps-local-energy-32": (value("mps", "local_energy", 12), rigorous("Arb", "peers/mps.py", "energy", 12, 512)),
        "mps-variance-32": (value("mps", "mpo_variance", 12), rigorous("Arb", "peers/mps.py", "variance", 12, 512)),
        "rbm-ising-20": (value("rbm", "ising", 10), unproved("NumPy", "peers/rbm.py", "ising")),
        "rbm-heisenberg-20": (value("rbm", "heisenberg", 10), unproved("NumPy", "peers/rbm.py", "heisenberg")),
        "ground-j1j2-20": (value("ground", "energy(j1j2(20))", 10), unproved("SciPy", "peers/ground.py", "j1j2", 20)),
        "ground-triangular-16": (
            value("ground", "energy(triangular(4, 4))", 10),
            unproved("SciPy", "peers/ground.py", "triangular", 4, 4),
        ),
        "dense-product-64": (
            value("dense", "squares(A @ B)", 12),
            rigorous("Arb", "peers/dense.py", "product", "floats", 12, 64),
        ),
        "dense-inverse-64": (
            value("dense", "squares(inv(A))", 12),
            rigorous("Arb", "peers/dense.py", "inverse", "floats", 12, 64),
        ),
        "dense-det-64": (value("dense", "det(A)", 12), rigorous("Arb", "peers/dense.py", "det", "floats", 12, 64)),
        "dense-power-64": (
            value("dense", "squares(A^100)", 9),
            rigorous("Arb", "peers/dense.py", "power", "floats", 9, 64),
        ),
        "dense-product-256": (
            value("dense", "squares(sines(A) @ sines(B))", 65),
            rigorous("Arb", "peers/dense.py", "product", "sines", 65, 256),
        ),
        "dense-inverse-256": (
            value("dense", "squares(inv(sines(A)))", 65),
            rigorous("Arb", "peers/dense.py", "inverse", "sines", 65, 256),
        ),
        "dense-det-256": (
            value("dense", "det(sines(A))", 65),
            rigorous("Arb", "peers/dense.py", "det", "sines", 65, 256),
        ),
        "dense-power-256": (
            value("dense", "squares(sines(A)^100)", 65),
            rigorous("Arb", "peers/dense.py", "power", "sines", 65, 256),
        ),
        "peps-norm-3": (value("peps", "norm", 10), unproved("NumPy", "peers/peps.py")),
        "circuit-25": (value("circuit", "amplitude", 10), unproved("cotengra", "peers/circuit.py")),
        "elementary-sum": (value("sums", "damped", 10), SUMS),
    },
    "spectra": {
        "eigenvalue-200": (
            value("dense", "eigenvalues(C + transpose(C))[50]", 9),
            rigorous("Arb", "peers/spectra.py", "eigenvalue", 9, 64),
        ),
        "singular-200": (
            value("dense", "singular_values(C)[50]", 9),
            rigorous("Arb", "peers/spectra.py", "singular", 9, 64),
        ),
        "exponential-200": (
            value("dense", "squares(expm(C))", 9),
            rigorous("Arb", "peers/spectra.py", "exponential", 9, 64),
        ),
    },
    "spelling": {
        "w4-loaded": (value("w4", "loaded", 25), W4),
        "w4-logarithms": (value("w4", "logarithms", 25), W4),
        "w4-batched": (value("w4", "batched", 25), W4),
        "w5-coshes": (value("w5", "coshes", 9), W5),
        "w5-occupations": (value("w5", "occupations", 9), W5),
        "w5-vectors": (value("w5", "vectors", 9), W5),
    },
    "energies": {
        "ising-ratios": (value("rbm", "ratios", 10), unproved("NumPy", "peers/rbm.py", "ising")),
        "ising-logarithms": (value("rbm", "logarithms", 10), unproved("NumPy", "peers/rbm.py", "ising")),
        "heisenberg-exchanges": (value("rbm", "exchanges", 10), unproved("NumPy", "peers/rbm.py", "heisenberg")),
        "separate-terms": (value("mps", "separate_terms", 12), rigorous("Arb", "peers/mps.py", "energy", 12, 512)),
    },
    "algebra": {
        "fateman-20": (
            claim("polynomials", "fateman", "n=20"),
            rigorous("FLINT", "peers/polynomials.py", "fateman", 20),
        ),
        "vandermonde-9": (
            claim("polynomials", "vandermonde", "n=9"),
            rigorous("FLINT", "peers/polynomials.py", "vandermonde", 9),
        ),
        "cauchy-6": (claim("polynomials", "cauchy", "n=6"), rigorous("FLINT", "peers/polynomials.py", "cauchy", 6)),
        "commuting-4": (
            claim("polynomials", "commuting", "n=4"),
            rigorous("FLINT", "peers/polynomials.py", "commuting", 4),
        ),
        "kloosterman-1009": (
            claim("cyclotomic", "kloosterman", "p=1009"),
            rigorous("FLINT", "peers/exact.py", "kloosterman", 1009),
        ),
        "cosecants-3001": (
            claim("cyclotomic", "cosecants", "p=3001"),
            rigorous("FLINT", "peers/exact.py", "cosecants", 3001),
        ),
        "rational-det-400": (value("linear", "rational_det"), rigorous("FLINT", "peers/exact.py", "rational_det")),
        "integer-inverse-200": (value("linear", "inverse_trace"), PARI),
    },
}


def measure(command, seconds):
    """What the command prints (or why it was stopped), its processor seconds and its peak megabytes."""
    with tempfile.TemporaryFile("w+") as out:
        child = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=out, stderr=out, env=ENV)
        while not (done := os.wait4(child.pid, os.WNOHANG))[0]:
            stat = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
            ticks, pages = int(stat[11]) + int(stat[12]), int(stat[21])
            if ticks > seconds * os.sysconf("SC_CLK_TCK") or pages * os.sysconf("SC_PAGE_SIZE") > MEGABYTES * 10**6:
                os.kill(child.pid, signal.SIGKILL)
            time.sleep(0.02)
        child.returncode = os.waitstatus_to_exitcode(done[1])
        out.seek(0)
        printed = "stopped at a limit" if child.returncode == -signal.SIGKILL else out.read()
        return printed, done[2].ru_utime + done[2].ru_stime, done[2].ru_maxrss * 1024 / 10**6


def run_peer(peer):
    """Its result and the time that it prints, the best of three if it is quick."""
    if peer is SUMS:
        build_sums()
    times = []
    while len(times) < 3 and sum(times) < 0.5:
        printed = measure(peer.command, PEER_SECONDS)[0]
        fields = dict(line.partition(" ")[::2] for line in printed.splitlines())
        if "time" not in fields:
            sys.exit(f"the peer in {peer.tool} failed:\n{printed}")
        times.append(float(fields["time"]))
    return fields["result"], min(times)


def build_sums():
    """Arb is a library of its own before FLINT 3."""
    for libraries in ["-lflint-arb", "-lflint"], ["-lflint"]:
        done = subprocess.run(
            ["cc", "-O2", HERE / "peers/sums.c", "-o", "sums", *libraries], capture_output=True, text=True, check=False
        )
        if done.returncode == 0:
            return
    sys.exit(done.stderr)


def answer(printed):
    """Our verdict or value and None, or None and the reason why there is none."""
    try:
        result = json.loads(printed)
    except ValueError:
        return None, " ".join(printed.split())
    if "value" in result:
        return result["value"], None
    found = (result["claims"] or result["errors"])[0]
    verdict = {"proved": "true", "refuted": "false"}.get(found.get("verdict"))
    return verdict, None if verdict else found.get("reason") or found["message"]


def agree(ours, theirs, digits):
    if not digits:
        return theirs == (ours if isinstance(ours, str) else ours["exact"])
    with mpmath.workdps(digits + 10):
        peer = mpmath.mpmathify(theirs.strip("()").replace(" ", ""))
        return abs(mpmath.mpc(ours["re"]["mid"], ours["im"]["mid"]) / peer - 1) < 3 * mpmath.mpf(10) ** -digits


def recall_peer(peer, store):
    """What `run_peer` gives, kept in the JSON file `store` if there is one."""
    known = json.loads(store.read_text()) if store and store.exists() else {}
    key = " ".join(Path(str(word)).name for word in peer.command)
    if key not in known:
        known[key] = run_peer(peer)
        if store:
            store.write_text(json.dumps(known))
    return known[key]


def run_ours(command, limit):
    """What `measure` gives, the best of three if it is quick."""
    runs = []
    while len(runs) < 3 and sum(run[1] for run in runs) < 0.5:
        runs.append(measure(command, limit))
    return min(runs, key=lambda run: run[1])


def run_row(name, ours, peer, binary, limit, store):
    """Prints the row. Gives the ratio, or None without a right answer, and whether the answer is wrong."""
    theirs, other = recall_peer(peer, store)
    # The limit is on processor time. --timeout counts the wall's, so it leaves room for a busy machine.
    options = ["--jobs", 1, "--timeout", 8 * limit, "--memory", f"{MEGABYTES}MB", "--format", "json"]
    printed, seconds, megabytes = run_ours([binary, *ours.arguments, *options], limit)
    result, reason = answer(printed)
    wrong = result is not None and not agree(result, theirs, ours.digits)
    ratio = None if result is None or wrong else other / seconds
    note = (
        f"DIFFERS: {str(result)[:120]}, not {theirs[:80]}"
        if wrong
        else f"no answer: {reason[:80]}"
        if result is None
        else ""
    )
    print(
        f"| {name} | {seconds:.3f} | {megabytes:.0f} | {peer.tool}, {peer.kind} | {other:.3f} | {ratio or NO_ANSWER:.3g} | {note} |",
        flush=True,
    )
    return ratio, wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("certensor", help="the binary")
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression, sought in the names of the rows and groups"
    )
    parser.add_argument("--seconds", type=int, default=15, help="processor time for each of our runs (default 15)")
    parser.add_argument("--peers", type=lambda name: Path(name).resolve(), help="a file that keeps the peers' times")
    options = parser.parse_args()
    binary = os.path.abspath(shutil.which(options.certensor) or parser.error(f"cannot run {options.certensor}"))
    rows = [
        (group, name, *row)
        for group in GROUPS
        for name, row in GROUPS[group].items()
        if re.search(options.pattern, name) or re.search(options.pattern, group)
    ] or parser.error("no row matches")
    ratios, differs = {}, False
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for path in (HERE / "claims").iterdir():
            shutil.copyfile(path, path.name)
        subprocess.run([sys.executable, HERE / "make_data.py"], check=True, env=ENV)
        print(
            "| row | ours, CPU s | ours, MB | peer | peer, CPU s | peer/ours | |\n| --- | --: | --: | --- | --: | --: | --- |"
        )
        for group, name, ours, peer in rows:
            ratio, wrong = run_row(name, ours, peer, binary, options.seconds, options.peers)
            ratios.setdefault(f"{group}, {peer.kind} peers", {})[name] = ratio
            differs |= wrong
    print()
    for title, found in ratios.items():
        counted = {name: ratio or NO_ANSWER for name, ratio in found.items()}
        worst = min(counted, key=counted.get)
        print(
            f"- {title}: geometric mean {geometric_mean(counted.values()):.3g}, worst {counted[worst]:.3g} ({worst}); "
            f"{sum(map(bool, found.values()))} of {len(found)} rows answered"
        )
    return int(differs)


if __name__ == "__main__":
    sys.exit(main())
