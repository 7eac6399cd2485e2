"""Audits a hundred trained and DMRG states, which are all right, and counts the false alarms."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import jax
import netket as nk
import numpy as np
import quimb.tensor as qtn
from common import (
    CHAINS,
    KINDS,
    geometric_tensor,
    local_energies,
    log_derivatives,
    netket_state,
    problem,
    quimb_ground,
    tenpy_ground,
)

from certensor import Findings, audit

TYPES = (np.float64, np.complex128, np.float32, np.complex64)
STEPS = 40


def trained(number: int) -> Iterator[tuple[str, Findings]]:
    kind, dtype = KINDS[number % len(KINDS)], TYPES[number % len(TYPES)]
    name = "bosons" if kind == "RBMMultiVal" else ("ising", "heisenberg", "twisted")[number % 3]
    hilbert, operator, formula = problem(name, 4 + 2 * (number % 2) if name == "bosons" else 6 + 2 * (number % 5 % 3))
    vstate, keywords = netket_state(kind, hilbert, dtype, 0.05, number), {"hamiltonian": formula, "text": CHAINS}
    for _ in range(STEPS):
        gradient = vstate.expect_and_grad(operator)[1]
        size = 0.1 / max(1.0, float(nk.jax.tree_norm(gradient)))
        vstate.parameters = nk.jax.tree_axpy(-size, gradient, vstate.parameters)
    energy, gradient = vstate.expect_and_grad(operator)
    yield "amplitudes", audit(vstate)
    yield "log-derivatives", audit(log_derivatives(vstate), vstate, of="log-derivatives", input_dtype="int8")
    program = local_energies(vstate, operator)
    yield "local-energy", audit(program, vstate, of="local-energy", input_dtype="int8", **keywords)
    yield "energy", audit(energy, vstate, of="energy", **keywords)
    yield "variance", audit(energy, vstate, of="variance", **keywords)
    yield "energy-gradient", audit(gradient, vstate, of="energy-gradient", **keywords)
    yield "geometric-tensor", audit(geometric_tensor(vstate), vstate, of="geometric-tensor")
    jax.clear_caches()


def ground(number: int) -> Iterator[tuple[str, Findings]]:
    size, bond, spin = (8, 12, 20, 32, 50)[number % 5], (4, 12, 24)[number % 3], (0.5, 1)[number // 2 % 2]
    psi: Any
    if number % 2:
        psi, operator, name = tenpy_ground(size, bond, spin, ("Sz", None)[number // 4 % 2])
        energy = operator.expectation_value(psi)
    else:
        psi, operator, name = quimb_ground(size, bond, spin, 0.25 * (number % 7))
        psi = psi.astype(np.dtype(TYPES[number // 2 % 4]).name)
        energy = qtn.expec_TN_1D(psi.H, operator, psi) / (psi.H @ psi)
    yield "amplitudes", audit(psi)
    yield "energy", audit(energy, psi, of="energy", hamiltonian=name, text=CHAINS)


def main() -> int:
    verdicts: Counter[str] = Counter()
    states = itertools.chain(map(trained, range(56)), map(ground, range(44)))
    for number, audits in itertools.islice(enumerate(states), *map(int, sys.argv[1:] or ["100"])):
        for what, findings in audits:
            verdicts[findings.verdict] += 1
            worst = findings.to_dict()["worst"] or {"error": 0, "allowance": 1}
            print(number, what, findings.verdict, f"{worst['error'] / worst['allowance']:.1e}", flush=True)
            if not findings:
                print(findings)
    print(dict(verdicts))
    return verdicts["fail"]


if __name__ == "__main__":
    sys.exit(main())
