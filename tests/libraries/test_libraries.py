"""Real objects of NetKet, quimb, TeNPy, SymPy and IPython: right ones pass, and planted slips fail."""

import flax
import netket as nk
import nqxpack
import numpy as np
import pytest
import quimb.tensor as qtn
import sympy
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
from IPython.core.interactiveshell import InteractiveShell

import certensor
from certensor import InputError, Model, assert_audit, audit


def with_problem(kind, dtype=complex):
    hilbert, operator, name = problem("bosons", 4) if kind == "RBMMultiVal" else problem("twisted", 6)
    return netket_state(kind, hilbert, dtype), operator, {"hamiltonian": name, "text": CHAINS}


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("kind", KINDS)
def test_each_quantity_of_each_netket_model(kind, dtype):
    vstate, operator, formula = with_problem(kind, dtype)
    energy, gradient = vstate.expect_and_grad(operator)
    cases = [
        (None, vstate.log_value, {}),
        ("log-derivatives", log_derivatives(vstate), {}),
        ("local-energy", local_energies(vstate, operator), formula),
        ("ratios", lambda before, after: np.exp(vstate.log_value(after) - vstate.log_value(before)), {}),
        ("energy", energy, formula),
        ("variance", energy, formula),
        ("energy-gradient", gradient, formula),
        ("geometric-tensor", geometric_tensor(vstate), {}),
    ]
    other = netket_state(kind, vstate.hilbert, dtype)
    other.parameters = nk.jax.tree_ax(1 + 1e-8, vstate.parameters)
    for of, outputs, keywords in cases:
        assert_audit(outputs, vstate, of=of, **keywords)
        # Those of a Jastrow state do not depend on its parameters.
        if (kind, of) != ("Jastrow", "log-derivatives"):
            assert audit(outputs, other, of=of, **keywords).verdict == "fail", of
    found = certensor.inspect(vstate, **formula)
    assert float(found.energy) == pytest.approx(float(energy.mean.real), rel=1e-13)
    assert float(found.variance) == pytest.approx(float(energy.variance), rel=1e-12)


@pytest.mark.parametrize("kind", ["MPSOpen", "MPSPeriodic", "RBMMultiVal"])
@pytest.mark.parametrize("hilbert", [nk.hilbert.Spin(1, 4, total_sz=1), nk.hilbert.Fock(2, 4), nk.hilbert.Qubit(6)])
def test_files_that_netket_writes(kind, hilbert, tmp_path):
    vstate = netket_state(kind, hilbert)
    nqxpack.save(vstate, tmp_path / "state.nk")
    (tmp_path / "state.mpack").write_bytes(flax.serialization.to_bytes(vstate.variables))
    assert assert_audit(vstate).to_dict()["exhaustive"]
    assert_audit(vstate.log_value, Model(tmp_path / "state.nk"))
    assert_audit(vstate.log_value, tmp_path / "state.mpack", sites=hilbert.size)
    norm = np.linalg.norm(vstate.to_array(normalize=False))
    assert float(certensor.inspect(tmp_path / "state.nk").norm) == pytest.approx(norm, rel=1e-11)


def test_states_that_are_not_read():
    hilbert = nk.hilbert.Spin(0.5, 4)
    fermions = nk.hilbert.SpinOrbitalFermions(2, s=0.5, n_fermions_per_spin=(1, 1))
    for space, model, cause in [
        (hilbert, nk.models.RBM(activation=nk.nn.reim_relu), "not log_cosh"),
        (hilbert, nk.models.MLP(hidden_dims=(2,)), "the state's model is MLP"),
        (fermions, nk.models.RBM(), "a constraint other than"),
    ]:
        with pytest.raises(InputError, match=cause):
            Model(nk.vqs.FullSumState(space, model))


@pytest.mark.parametrize("name", ["ising", "twisted", "heisenberg", "bosons"])
def test_netkets_matrices(name):
    hilbert, operator, formula = problem(name, 6)
    if hilbert.constrained:
        formula = f"operator({formula} for s in {{{str(hilbert.local_states)[1:-1]}}}^6 if sum(s) == total)"
    text = f"{CHAINS}let total = {hilbert.constraint.sum_value if hilbert.constrained else 0}"
    order = np.lexsort(hilbert.states_to_local_indices(hilbert.all_states()).T[::-1])
    matrix = operator.to_sparse()[order][:, order]
    assert_audit(matrix, hamiltonian=formula, text=text)
    assert_audit(matrix.toarray(), hamiltonian=formula, text=text)
    assert audit(matrix / 4, hamiltonian=formula, text=text).diagnosis == ["scaled-term"]


def test_a_metropolis_sampler():
    hilbert, _, _ = problem("ising", 8)
    model = netket_state("RBM", hilbert, float).model
    samples = {}
    for power in (1, 2):
        sampler = nk.sampler.MetropolisLocal(hilbert, n_chains=16, machine_pow=power)
        samples[power] = nk.vqs.MCState(sampler, model, n_samples=32768, n_discard_per_chain=50, seed=0)
    assert_audit(samples[2], of="samples")
    assert audit(samples[1], of="samples").verdict == "fail"


def test_a_quimb_state():
    psi, operator, name = quimb_ground(12, 12)
    assert_audit(psi)
    found = certensor.inspect(psi, hamiltonian=name, text=CHAINS)
    assert float(found.energy) == pytest.approx(qtn.expec_TN_1D(psi.H, operator, psi), rel=1e-13)
    entropies = [psi.copy().entropy(bond) * np.log(2) for bond in range(1, psi.L)]
    np.testing.assert_allclose([float(entropy) for entropy in found.entropies], entropies, atol=1e-11)
    assert float(found.canonical_distance) < 1e-13
    assert_audit(qtn.MPO_ham_heis(6, bz=0.125).to_dense(), hamiltonian="xxz(1/2, 1, 0.125, 6)", text=CHAINS)
    assert not audit(qtn.MPO_ham_heis(6, bz=-0.125).to_dense(), hamiltonian="xxz(1/2, 1, 0.125, 6)", text=CHAINS)
    assert_audit(float(found.energy), psi, of="energy", hamiltonian=name, text=CHAINS)
    assert not audit(lambda rows: [psi.amplitude(row[::-1].astype(int)) + 1e-9 for row in rows], psi, inputs=np.eye(12))


@pytest.mark.parametrize(("size", "cyclic"), [(2, False), (2, True), (5, True), (5, False)])
def test_rings_and_scales_of_quimb(size, cyclic):
    psi = qtn.MPS_rand_state(size, 3, phys_dim=3, dtype="complex128", cyclic=cyclic, normalize=False, seed=1)
    psi.exponent = 1.5
    rows = np.array(list(np.ndindex(*[3] * size)))
    assert_audit(psi.to_dense().ravel(), psi, inputs=rows)
    assert_audit(psi)


@pytest.mark.parametrize(("spin", "conserve"), [(0.5, "Sz"), (0.5, None), (1, "Sz")])
def test_a_tenpy_state(spin, conserve):
    psi, operator, name = tenpy_ground(8, 10, spin, conserve)
    energy, variance = operator.expectation_value(psi), operator.variance(psi)
    for forms in ("B", "A", ["A", "C", "G", "B"] * 2):
        psi.convert_form(forms)
        assert_audit(psi)
        found = certensor.inspect(psi, hamiltonian=name, text=CHAINS)
        assert float(found.energy) == pytest.approx(energy, rel=1e-12)
        assert float(found.variance) == pytest.approx(variance, abs=1e-11)
        np.testing.assert_allclose([float(x) for x in found.entropies], psi.entanglement_entropy(), atol=1e-9)
    assert not audit(energy + 1e-8, psi, of="energy", hamiltonian=name, text=CHAINS)


def test_converted_arrays_load_into_netket_and_quimb():
    hilbert, _, _ = problem("ising", 6)
    vstate = netket_state("Jastrow", hilbert)
    arrays = certensor.convert(vstate, "rbm", arrays=True).arrays
    rbm = nk.vqs.FullSumState(hilbert, nk.models.RBM(alpha=len(arrays["b"]) / 6, param_dtype=complex))
    rbm.parameters = {"Dense": {"kernel": arrays["W"], "bias": arrays["b"]}, "visible_bias": arrays["a"]}
    expected = vstate.to_array(normalize=False)
    np.testing.assert_allclose(arrays.get("factor", 1) * rbm.to_array(normalize=False), expected, rtol=1e-12)
    arrays = certensor.convert(vstate, "mps", arrays=True).arrays
    psi = qtn.MatrixProductState([arrays[f"A{site}"] for site in range(6)], shape="plr")
    np.testing.assert_allclose(arrays.get("factor", 1) * psi.to_dense().ravel(), expected, rtol=1e-12)


def test_sympy_values():
    x = sympy.Rational(1, 3) + sympy.sqrt(2) * sympy.I * sympy.exp(sympy.pi / 7) - sympy.Float(0.1) ** 2
    assert complex(certensor.evaluate(x)) == pytest.approx(complex(x.evalf(30)), rel=1e-15)
    matrix = sympy.Matrix([[1, -sympy.sqrt(2)], [sympy.Rational(-1, 3) ** sympy.Rational(1, 3), 0]])
    assert certensor.check(text="let A = 1\nclaim a: det(A)^6 == 8/9", set={"A": matrix}).ok
    assert certensor.evaluate("1/3") == sympy.Rational(1, 3)
    for value in (sympy.Symbol("i"), sympy.oo, sympy.gamma(sympy.pi), sympy.asin(2), sympy.nan):
        with pytest.raises(InputError):
            certensor.evaluate(value)


def test_the_cell_magic():
    shell = InteractiveShell.instance()
    shell.run_cell("%load_ext certensor").raise_error()
    report = shell.run_cell("%%claims found\nclaim wrong for k in range(3): k^2 == k").result
    assert shell.user_ns["found"] is report and not report.ok
    assert "<math" in shell.display_formatter.format(report)[0]["text/html"]
