"""Times certensor against a program tuned for each workload, and checks that their answers agree.

The two take turns, on one thread. Our time is the whole process; a peer's is the compute time that it prints, and so
is that of a float kernel, which is called through the library.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Workload:
    """One problem, as certensor and its peer are asked it."""

    name: str
    title: str
    ours: list[str]
    peer_name: str
    peer: list[str]
    target: float
    """The least ratio of the peer's time to ours that meets the target."""
    agreement: Callable[[str, str], str]
    """From our answer and the peer's, a truth in the claim language that says they agree."""
    threaded: bool = False
    kernel: bool = False
    """Whether `ours` are the name of a program in `benches` and its arguments."""


def gap(program: str, setting: str) -> list[str]:
    return ["env", setting, "gap", "-q", "-A", "-o", "4g", f"peers/{program}"]


def python(program: str, size: int) -> list[str]:
    return [sys.executable, f"peers/{program}", str(size)]


def evaluate(name: str, file: str, *options: str) -> list[str]:
    return ["eval", name, "--with", f"claims/{file}.claims", *options]


def chain(sites: int) -> list[str]:
    return ["check", "claims/chain.claims", "--set", f"N={sites}"]


def same_coefficients(ours: str, peer: str) -> str:
    return f"{ours} == {peer} @ [exp(2*pi*i*k/24) for k in range(8)]"


def close(tolerance: str) -> Callable[[str, str], str]:
    return lambda ours, peer: f"({ours}) / ({peer}) == 1 within {tolerance}"


def same_entries(ours: str, peer: str) -> str:
    return f"all(x[k] == y[k] within 1e-11*abs(y[k]) for k in range(len(y))) where x = {ours} where y = {peer}"


WORKLOADS = [
    Workload(
        "W1",
        "all configurations of a chain, N = 18",
        chain(18),
        "GAP",
        gap("w1_aklt.g", "N=18"),
        50,
        lambda ours, peer: f"{ours} and {peer}",
    ),
    Workload(
        "W2",
        "exact lattice sum, L = 18",
        evaluate("Z", "lattice", "--set", "L=18"),
        "NumPy",
        python("w2_lattice_numpy_exact.py", 18),
        3,
        same_coefficients,
        threaded=True,
    ),
    Workload(
        "W2g",
        "exact lattice sum, L = 12",
        evaluate("Z", "lattice", "--set", "L=12"),
        "GAP",
        gap("w2_lattice.g", "L=12"),
        1,
        same_coefficients,
    ),
    Workload(
        "W3",
        "exact rank, n = 128",
        evaluate("R", "rank"),
        "FLINT",
        python("w3_rank_flint.py", 128),
        2,
        lambda ours, peer: f"{ours} == {peer}",
    ),
    Workload(
        "W4",
        "2,000 amplitudes to 25 digits",
        evaluate("total", "amplitudes", "--digits", "25"),
        "FLINT",
        python("w4_amplitudes_flint_tables.py", 2000),
        4,
        close("2e-25"),
        threaded=True,
    ),
    Workload(
        "W4f",
        "100,000 real log-amplitudes in floats",
        ["kernels", "real"],
        "NetKet",
        python("w4f_real_netket.py", 100_000),
        2,
        same_entries,
        kernel=True,
    ),
    Workload(
        "W4fc",
        "100,000 complex log-amplitudes in floats",
        ["kernels", "complex"],
        "NumPy",
        python("w4f_complex_numpy.py", 100_000),
        2,
        same_entries,
        kernel=True,
    ),
    Workload(
        "W5",
        "fidelity to 9 digits, N = 30",
        evaluate("F", "fidelity", "--set", "N=30", "--digits", "9"),
        "Numba, no error bound",
        python("w5_fidelity_numba.py", 30),
        0.5,
        close("2e-9"),
        threaded=True,
    ),
    *(
        Workload(
            name,
            f"100,000 likelihoods in a tree, N = {length}",
            ["trees", str(length)],
            "NumPy",
            python("w6_tree_numpy.py", length),
            2,
            same_entries,
            kernel=True,
        )
        for name, length in [("W6", 8), ("W6l", 64)]
    ),
]


def output(command: list[str]) -> str:
    done = subprocess.run(
        command,
        cwd=HERE,
        env=os.environ | ONE_THREAD,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with code {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def run_ours(binary: Path, arguments: list[str], jobs: int = 1) -> tuple[float, str]:
    """The seconds on the clock, and the answer as source text."""
    start = time.perf_counter()
    printed = output([str(binary), *arguments, "--format", "json", "--jobs", str(jobs), "--timeout", "600"])
    seconds, result = time.perf_counter() - start, json.loads(printed)
    if "claims" in result:
        return seconds, json.dumps(result["claims"][0]["verdict"] == "proved")
    value = result["value"]
    return seconds, value["exact"] or f"{value['re']['mid']} + i*({value['im']['mid']})"


def run_self_timed(command: list[str]) -> tuple[float, str]:
    lines = dict(line.partition(" ")[::2] for line in output(command).splitlines())
    return float(lines["time"]) + float(lines.get("build", 0)), lines["result"]


def run_kernel(name: str, *arguments: str) -> tuple[float, str]:
    return run_self_timed(["../scripts/cargo", "bench", "--quiet", "--locked", "--bench", name, "--", *arguments])


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def duration(times: list[float]) -> str:
    return f"{1000 * statistics.median(times):,.1f} ms"


def ratio(slow: list[float], fast: list[float]) -> float:
    """The median over rounds, since the machine's speed drifts less within one."""
    return statistics.median(a / b for a, b in zip(slow, fast, strict=True))


def compare(binary: Path, workload: Workload, rounds: int) -> None:
    ours, peers, paired = [], [], []
    for _ in range(rounds):
        peer_seconds, expected = run_self_timed(workload.peer)
        seconds, answer = run_kernel(*workload.ours) if workload.kernel else run_ours(binary, workload.ours)
        truth = workload.agreement(answer, expected)
        if output([str(binary), "eval", truth]) != "true\n":
            sys.exit(f"{workload.name}: the answers differ, for this is false: {truth}")
        peers.append(peer_seconds)
        ours.append(seconds)
        if workload.threaded:
            paired.append(run_ours(binary, workload.ours, jobs=2)[0])
    speed = ratio(peers, ours)
    row(
        f"{workload.name}: {workload.title}",
        duration(ours),
        f"{duration(peers)} ({workload.peer_name})",
        f"{speed:.2f}x",
        f"{workload.target:g}x, {'met' if speed >= workload.target else 'missed'}",
        f"{ratio(ours, paired):.2f}x" if paired else "",
    )


def chain_growth(binary: Path, rounds: int) -> None:
    times = [[run_ours(binary, chain(sites))[0] for sites in (100, 1000)] for _ in range(rounds)]
    short, long = map(list, zip(*times, strict=True))
    print(f"\nW1 takes {duration(short)} at N = 100 and {duration(long)} at N = 1000:", end=" ")
    print(f"{ratio(long, short):.1f}x, against a target of at most 30x.")


def main() -> None:
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=names, help="run only this workload; may be repeated")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each program takes (default: 5)")
    parser.add_argument("--binary", type=Path, default=HERE.parent / "target/release/certensor")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    binary, chosen = options.binary.resolve(), options.only or names
    row("Workload", "certensor", "Peer", "Peer / certensor", "Target", "Gain from a second thread")
    row(*["---"] * 6)
    for workload in WORKLOADS:
        if workload.name in chosen:
            compare(binary, workload, options.rounds)
    if "W1" in chosen:
        chain_growth(binary, options.rounds)


if __name__ == "__main__":
    main()
