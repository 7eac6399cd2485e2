"""States of NetKet, quimb and TeNPy, and the same Hamiltonians as claims."""

from collections.abc import Callable
from typing import Any

import jax
import netket as nk
import numpy as np
import quimb.tensor as qtn
from netket.models.tensor_networks import MPSOpen, MPSPeriodic
from tenpy.algorithms import dmrg
from tenpy.models.spins import SpinChain
from tenpy.networks.mps import MPS

CHAINS = """
import "std/spin"
import "std/chains"
let ising(g, N) = ising_ring(g, N)
let heisenberg(N) = 4*on_ring(exchange(1/2), N)
let twisted(N) = ising_ring(0.7, N) + 0.3*on_sites(Z, N) + 0.2*on_ring(kron(X, Y), N)
let xxz(S, Delta, h, N) = on_chain(exchange(S) + (Delta - 1)*kron(Sz(S), Sz(S)), N) - h*on_sites(Sz(S), N)
let bosons(N) = sum(on(Up, j) @ on(dagger(Up), (j + 1) % N) + on(dagger(Up), j) @ on(Up, (j + 1) % N)
                    + on(diag([0, 0, 3]), j) for j in range(N)) where Up = [[0, 0, 0], [1, 0, 0], [0, sqrt(2), 0]]
"""
KINDS = ("RBM", "RBMSymm", "RBMModPhase", "Jastrow", "MPSOpen", "MPSPeriodic", "RBMMultiVal")


def twisted(hilbert: Any) -> Any:
    """A complex Hamiltonian with no symmetry under flips or reflections."""
    x, y, z, size = nk.operator.spin.sigmax, nk.operator.spin.sigmay, nk.operator.spin.sigmaz, hilbert.size
    total = nk.operator.LocalOperator(hilbert, dtype=complex)
    for j, k in ((j, (j + 1) % size) for j in range(size)):
        total += -z(hilbert, j) @ z(hilbert, k) - 0.7 * x(hilbert, j) + 0.3 * z(hilbert, j)
        total += 0.2 * x(hilbert, j, dtype=complex) @ y(hilbert, k)
    return total


def problem(name: str, size: int) -> tuple[Any, Any, str]:
    """A Hilbert space, NetKet's operator, and the expression for it in CHAINS."""
    graph, spins = nk.graph.Chain(size), nk.hilbert.Spin(0.5, size)
    if name == "ising":
        return spins, nk.operator.Ising(spins, graph, h=1.0, J=-1.0), f"ising(1, {size})"
    if name == "twisted":
        return spins, twisted(spins), f"twisted({size})"
    if name == "heisenberg":
        sector = nk.hilbert.Spin(0.5, size, total_sz=0)
        return sector, nk.operator.Heisenberg(sector, graph, sign_rule=False), f"heisenberg({size})"
    fock = nk.hilbert.Fock(2, size, n_particles=size)
    return fock, nk.operator.BoseHubbard(fock, graph, U=3.0, J=-1.0), f"bosons({size})"


def netket_state(kind: str, hilbert: Any, dtype: Any = complex, scale: float = 0.2, seed: int = 0) -> Any:
    own = {"param_dtype": dtype, "kernel_init": jax.nn.initializers.normal(scale)}
    makers: dict[str, Callable[[], Any]] = {
        "RBM": lambda: nk.models.RBM(alpha=1 + seed % 2, **own),
        "RBMSymm": lambda: nk.models.RBMSymm(nk.graph.Chain(hilbert.size).translation_group(), alpha=2, **own),
        "RBMModPhase": lambda: nk.models.RBMModPhase(**own | {"param_dtype": np.finfo(dtype).dtype}),
        "Jastrow": lambda: nk.models.Jastrow(**own),
        "MPSOpen": lambda: MPSOpen(hilbert, 3, **own),
        "MPSPeriodic": lambda: MPSPeriodic(hilbert, 2, symperiod=[2, None, 1][seed % 3], **own),
        "RBMMultiVal": lambda: nk.models.RBMMultiVal(hilbert.local_size, **own),
    }
    return nk.vqs.FullSumState(hilbert, makers[kind](), seed=seed)


def log_derivatives(vstate: Any) -> Callable[[Any], Any]:
    """A tree of arrays, each with a first axis for the rows."""
    is_holomorphic = all(np.iscomplexobj(leaf) for leaf in jax.tree.leaves(vstate.parameters))

    def log_psi(parameters: Any, spins: Any) -> Any:
        return vstate.model.apply({"params": parameters}, spins)

    jacobian = jax.jit(jax.jacfwd(log_psi, holomorphic=is_holomorphic))
    return lambda spins: jacobian(vstate.parameters, spins)


def local_energies(vstate: Any, operator: Any) -> Callable[[Any], Any]:
    def program(spins: Any) -> Any:
        others, entries = operator.get_conn_padded(spins)
        logs = vstate.log_value(others.reshape(-1, spins.shape[1])).reshape(entries.shape)
        return (entries * np.exp(logs - vstate.log_value(spins)[:, None])).sum(axis=1)

    return program


def geometric_tensor(vstate: Any) -> Any:
    is_holomorphic = all(np.iscomplexobj(leaf) for leaf in jax.tree.leaves(vstate.parameters))
    real_mode = "complex" if np.iscomplexobj(vstate.to_array()) else "real"
    return nk.optimizer.qgt.QGTJacobianDense(vstate, mode="holomorphic" if is_holomorphic else real_mode)


def quimb_ground(size: int, bond: int, spin: float = 0.5, delta: float = 1.0) -> tuple[Any, Any, str]:
    """A state after DMRG, quimb's Hamiltonian, and the expression for it."""
    operator = qtn.MPO_ham_heis(size, j=(1.0, 1.0, delta), bz=0.125, S=spin)
    solver = qtn.DMRG2(operator, bond_dims=[bond], cutoffs=1e-12)
    solver.solve(tol=1e-8, max_sweeps=4)
    return solver.state, operator, f"xxz({spin}, {delta}, 0.125, {size})"


def tenpy_ground(size: int, bond: int, spin: float = 0.5, conserve: str | None = "Sz") -> tuple[Any, Any, str]:
    couplings = {"Jx": 1.0, "Jy": 1.0, "Jz": 0.5, "hz": 0.25}
    model = SpinChain({"L": size, "S": spin, "bc_MPS": "finite", "conserve": conserve} | couplings)
    start = ["up", "up"] + ["up", "down"] * (size // 2 - 1)
    psi = MPS.from_product_state(model.lat.mps_sites(), start, unit_cell_width=size)
    dmrg.run(psi, model, {"trunc_params": {"chi_max": bond}, "max_sweeps": 3, "max_trunc_err": None})
    return psi, model.H_MPO, f"xxz({spin}, 0.5, 0.25, {size})"
