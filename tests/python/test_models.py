"""Models, kernels and audits."""

import json
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import certensor
from certensor import InputError, Model, audit

NETKET = Path(__file__).parent.parent / "models" / "netket3"
LOG_COSH = {"function": "f", "text": "let f(x) = log(cosh(x))"}

random = np.random.default_rng(0)
A, B, W = (random.normal(size=shape) / 3 for shape in [5, 5, (5, 5)])
VARIABLES = {"params": {"Dense": {"kernel": W, "bias": B}, "visible_bias": A}}
SPINS = random.choice([-1, 1], size=(40, 5))


def log_psi(s, weights=W):
    return s @ A + np.log(np.cosh(s @ weights + B)).sum(axis=-1)


def test_a_file_gives_netkets_values():
    model = Model(NETKET / "rbm_c128_heis.mpack")
    ours = model.amplitudes(np.load(NETKET / "states_L12_sz0.npy"))
    np.testing.assert_allclose(ours, np.exp(np.load(NETKET / "rbm_c128_heis_logpsi.npy")), rtol=1e-12)
    assert repr(model).startswith("<Model of 12 spins, NetKet 3 RBM")


@pytest.mark.parametrize(
    "spins",
    [SPINS, SPINS.astype(np.int8), SPINS.astype(">f4"), np.asfortranarray(SPINS * 1.0), SPINS[::-3], SPINS.tolist()]
    + [SPINS[0], SPINS[:0], SPINS.reshape(4, 10, 5), np.tile(SPINS, (1000, 1))],
)
def test_any_array_of_spins_serves(spins):
    logs, expected = Model(VARIABLES).log_amplitudes(spins, float), log_psi(np.asarray(spins))
    assert logs.shape == expected.shape
    np.testing.assert_allclose(logs, expected, atol=1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
def test_each_float_type_is_kept(dtype):
    assert Model(VARIABLES).amplitudes(SPINS, dtype).dtype == dtype
    logs = certensor.log_cosh(np.array([1e-8, 1000], dtype))
    assert logs.dtype == dtype
    np.testing.assert_allclose(logs, [5e-17, 1000 - np.log(2)], rtol=1e-6)


def test_a_group_may_be_an_array():
    group = [[0, 1, 2], [1, 2, 0], [2, 0, 1]]
    model = Model({"Dense": {"kernel": W[:1, None, :3]}}, group=group)
    fields = SPINS[:, :3] @ W[0, group].T
    np.testing.assert_allclose(model.amplitudes(SPINS[:, :3]), np.cosh(fields).prod(axis=1))


def test_a_network_is_contracted(tmp_path):
    left, right = W[:2, :3], W[2:, :4]
    vertices = [
        {"outputs": ["x"], "inputs": ["bond"], "tensor": left.tolist()},
        {"outputs": ["bond", "y"], "tensor": right.tolist()},
    ]
    network = {"format": "certensor-model", "version": 1, "kind": "network", "outputs": ["x", "y"]}
    (tmp_path / "a.json").write_text(json.dumps(network | {"vertices": vertices}))
    model, product = Model(tmp_path / "a.json"), left @ right
    rows = [[1, 3], [2, 0], [0, 2], [0, -1]]
    expected = [product[1, 3], np.nan, product[0, 2], np.nan]
    np.testing.assert_allclose(model.amplitudes(rows, float), expected)
    np.testing.assert_allclose(np.exp(model.log_amplitudes(rows)), expected)
    assert np.isnan(model.amplitudes([0.5, 0]))


def test_a_walker_follows_its_moves():
    walker = Model(VARIABLES).walker([1, 1, 1, 1, 1])
    walker.accept({0: -1})
    before, after = np.array([[-1, 1, 1, 1, 1], [-1, 1, -1, -1, 1]])
    assert walker.spins.tolist() == before.tolist()
    assert walker.ratio({2: -1, 3: -1}) == pytest.approx(np.exp(log_psi(after) - log_psi(before)))
    with pytest.raises(InputError, match="no site 5"):
        walker.log_ratio({5: 1})


def test_a_model_is_certified_through_its_claims():
    value = certensor.evaluate(f"amplitude({SPINS[0].tolist()})", text=Model(VARIABLES).to_claims(), digits=20)
    assert float(value) == pytest.approx(np.exp(log_psi(SPINS[0])), rel=1e-13)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Model({"W": W}), InputError, "which axis"),
        (lambda: Model({"W": "text"}), InputError, 'parameter "W"'),
        (lambda: Model(VARIABLES, layout="sideways"), InputError, "one of visible-hidden, hidden-visible"),
        (lambda: Model([W]), TypeError, "a path or a dictionary"),
        (lambda: Model(VARIABLES).amplitudes(SPINS.T), InputError, "has 5 visible spins"),
        (lambda: Model(VARIABLES).amplitudes(SPINS * 1j), TypeError, "complex128"),
        (lambda: Model(VARIABLES).amplitudes(SPINS, int), TypeError, "not float32"),
        (lambda: audit(log_psi), TypeError, "either a model or a function"),
        (lambda: audit(log_psi, Model(VARIABLES), hidden_sum=True), TypeError, "conventions go with the weights"),
        (lambda: audit(log_psi, VARIABLES, rtol=-1), InputError, "tolerance"),
        (lambda: audit(log_psi, VARIABLES, dtype=int), InputError, "one of bfloat16, float16, float32, float64"),
        (lambda: audit(log_psi, VARIABLES, inputs=SPINS, input_dtype="int8"), TypeError, "these are given"),
        (lambda: audit(lambda s: None, VARIABLES), InputError, "NoneType is not an array"),
        (lambda: audit(lambda s: s, VARIABLES), InputError, "wrong shape"),
        (lambda: audit(log_psi(SPINS), VARIABLES), TypeError, "need their `inputs`"),
        (lambda: audit(np.cosh, function="g", text="let f(x) = x"), InputError, "no `let g"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_right_program_passes_however_it_is_given():
    assert certensor.assert_audit(log_psi, VARIABLES).to_dict()["exhaustive"]
    assert audit(log_psi, Model(VARIABLES["params"]), inputs=SPINS).points == 40
    assert audit(lambda s: np.exp(log_psi(s)) * 2**5, VARIABLES, quantity="amplitude", hidden_sum=True)


def test_a_fault_is_diagnosed():
    findings = audit(lambda s: log_psi(s, W.T), VARIABLES)
    assert (findings.ok, findings.verdict, findings.diagnosis) == (False, "fail", ["transposed-weights"])
    with pytest.raises(AssertionError, match="missing-bias"):
        certensor.assert_audit(lambda s: log_psi(s) - s @ A, VARIABLES)


@pytest.mark.parametrize(("dtype", "name"), [(np.float32, "single"), ("complex64", "single"), ("float16", "half")])
def test_narrow_outputs_pass_only_if_their_type_is_named(dtype, name):
    outputs = log_psi(SPINS).astype(dtype)
    assert audit(outputs, VARIABLES, inputs=SPINS).diagnosis == [f"{name}-precision"]
    assert audit(outputs, VARIABLES, inputs=SPINS, dtype=dtype).verdict == "pass"
    assert audit(outputs + 1, VARIABLES, inputs=SPINS, dtype=dtype).verdict == "fail"


def test_spins_come_as_float64_and_as_int8():
    def through_float16(s):
        return log_psi(s) + np.exp(s[:, 0]) - np.exp(1.0 * s[:, 0])

    batches = audit(through_float16, VARIABLES).to_dict()["batches"]
    assert [(batch["inputs"], batch["failed"]) for batch in batches] == [("float64 spins", 0), ("int8 spins", 32)]
    assert audit(through_float16, VARIABLES, input_dtype=float)
    indexed = audit(lambda s: log_psi(np.array([0.0, 1.0, -1.0])[s]), VARIABLES)
    assert indexed
    assert "float64 spins were left out: with them the program raised IndexError" in repr(indexed)


class SpinOne:
    """A state as NetKet has it, whose `log_value` is wrong by `slip` for each spin of 0."""

    def __init__(self, slip: float, total: int | None = None) -> None:
        constraint = None if total is None else SimpleNamespace(sum_value=total)
        self.hilbert, self.slip = SimpleNamespace(local_states=[2, 0, -2], constraint=constraint), slip

    def log_value(self, s: np.ndarray) -> np.ndarray:
        assert self.hilbert.constraint is None or (s.sum(axis=1) == self.hilbert.constraint.sum_value).all()
        return log_psi(s) + self.slip * (s == 0).sum(axis=1)


def test_a_state_is_given_the_rows_of_its_hilbert_space():
    assert certensor.assert_audit(SpinOne(0).log_value, VARIABLES).points == 3**5
    assert audit(SpinOne(1e-9).log_value, VARIABLES).failed == 3**5 - 2**5
    in_sector = certensor.assert_audit(SpinOne(0, total=6).log_value, VARIABLES).to_dict()
    assert (in_sector["points"], in_sector["exhaustive"]) == (15, True)
    with pytest.raises(InputError, match="the model takes {1, -1}, and the program's Hilbert space"):
        audit(SpinOne(0).log_value, Model(VARIABLES))


def test_a_value_that_is_not_real_is_tried():
    log = {"function": "f", "text": "let f(x) = log(x)"}
    assert audit(np.log, **log).diagnosis == ["real-only"]
    assert audit(np.log, **log, real=True)
    assert not audit(lambda x: np.log(abs(x)), **log, real=True)
    given = [audit([np.log(2), np.nan], **log, inputs=[2, -4.5], real=real).verdict for real in (False, True)]
    assert given == ["fail", "pass"]


@pytest.mark.filterwarnings("error")
def test_functions_meet_hard_arguments():
    assert audit(lambda x: np.log(np.cosh(x)), **LOG_COSH).failed > 0
    assert audit(certensor.log_cosh, **LOG_COSH, real=True)
    difference = {"function": "f", "text": "let f(x, y) = x - y", "inputs": [[1.0, 2.0], [5.0, 3.0]]}
    assert audit(np.subtract, **difference)
    assert not audit(np.add, **difference)


def test_a_value_far_below_the_doubles_is_settled_and_still_judged():
    softplus = {"function": "f", "text": "let f(x) = log(1 + exp(x))", "inputs": [-1e8, -700.0, 1.0]}
    assert audit(lambda x: np.logaddexp(0, x), **softplus).verdict == "pass"
    assert audit([1e-300, 0, np.logaddexp(0, 1)], **softplus).failed == 2


def test_a_program_may_refuse_complex_inputs():
    findings = audit(np.fabs, function="f", text="let f(x) = abs(x)")
    assert findings
    assert "complex inputs were left out: with them the program raised TypeError" in repr(findings)


def test_the_program_runs_on_the_callers_thread_and_its_exceptions_arrive():
    def broken(_):
        raise ZeroDivisionError(threading.current_thread())

    with pytest.raises(ZeroDivisionError) as raised:
        audit(broken, VARIABLES)
    assert raised.value.args == (threading.current_thread(),)


def test_an_interrupt_in_a_later_call_is_not_taken_for_a_refusal():
    def interrupted(x):
        if np.iscomplexobj(x):
            raise KeyboardInterrupt
        return x

    with pytest.raises(KeyboardInterrupt):
        audit(interrupted, function="f", text="let f(x) = x")


class VariationalState:
    """As much of NetKet's as is read."""

    __module__ = "netket.vqs"

    def __init__(self, slip: float) -> None:
        constraint = type("SumConstraint", (), {"__module__": "netket.hilbert", "sum_value": 2})()
        self.hilbert = SimpleNamespace(size=5, states_at_index=lambda site: [2, 0, -2], constrained=True)
        self.hilbert.constraint, self.slip = constraint, slip
        self.model, self.variables = type("RBM", (), {"__module__": "netket.models"})(), VARIABLES

    def log_value(self, s: np.ndarray) -> np.ndarray:
        return log_psi(s) + self.slip * s[:, 0]


def test_a_state_is_its_own_model_and_program():
    assert "NetKet RBM: log-amplitudes, spins in {2, 0, -2}, in the sector" in repr(Model(VariationalState(0)))
    assert certensor.assert_audit(VariationalState(0)).points == 45
    assert audit(VariationalState(1e-9)).verdict == "fail"
    with pytest.raises(InputError, match="`spins` is read from the state"):
        Model(VariationalState(0), spins=[1, -1])


def test_a_tree_of_arrays_is_flattened_as_the_parameters_are():
    hidden = np.tanh(SPINS @ W + B)
    tree = {"visible_bias": SPINS, "Dense": {"kernel": SPINS[:, :, None] * hidden[:, None], "bias": hidden}}
    certensor.assert_audit(tree, VARIABLES, of="log-derivatives", inputs=SPINS)
    tree["visible_bias"] = SPINS * (1 + 1e-12)
    assert audit(tree, VARIABLES, of="log-derivatives", inputs=SPINS).places == ["entries fail only for visible_bias"]


def test_many_rows_pass_on_a_part_of_their_allowance_and_fail_on_the_whole():
    spins = np.tile(SPINS, (500, 1))
    outputs = log_psi(spins)
    allowance = audit(outputs[:1], VARIABLES, inputs=spins[:1]).to_dict()["worst"]["allowance"]
    for share, failed in ((0.9, 0), (1.1, 1)):
        outputs[0] = log_psi(spins[0]) + share * allowance
        found = audit(outputs, VARIABLES, inputs=spins).to_dict()
        assert (found["failed"], found["worst"]["row"], found["worst"]["allowance"]) == (failed, 0, allowance)


def test_the_other_commands(tmp_path):
    tensors = [np.eye(2), np.eye(2)]
    found = certensor.inspect(tensors, axes="plr", hamiltonian="on(kron(X, X), [0, 1])", text='import "std/spin"')
    assert 1 in found.energy and 0 in found.variance and float(found.entropies[0]) == pytest.approx(np.log(2))
    converted = certensor.convert(VARIABLES, "mps", out=tmp_path / "mps.npz")
    np.testing.assert_allclose(np.log(converted.model.amplitudes(SPINS)), log_psi(SPINS), atol=1e-13)
    assert converted.arrays.keys() == np.load(tmp_path / "mps.npz").keys() and converted.text is None
    (tmp_path / "notes.json").write_text("mine")
    with pytest.raises(InputError, match="name another file"):
        certensor.convert(VARIABLES, out=tmp_path / "notes.json")
    model = certensor.fit(["ab", "ba"] * 5, shape="mps", length=2, bond=2).model
    assert set(certensor.sample(model, 20, seed=1)) == {"ab", "ba"}
    assert certensor.sample(model, 2, prefix="b") == ["ba", "ba"]
    with pytest.raises(InputError, match="only an isometric network"):
        certensor.sample(VARIABLES)


def test_results_are_typeset_and_text_stays_text():
    magics = {}
    shell = SimpleNamespace(user_ns={}, register_magic_function=lambda magic, kind, name: magics.update({name: magic}))
    certensor.load_ipython_extension(shell)
    report = magics["claims"]("found", "# <script>\nclaim half for x in Real: x/2 < x/2 + 1")
    assert shell.user_ns["found"] is report and "<mfrac>" in report._repr_html_()
    assert "<msqrt>" in certensor.evaluate("[[sqrt(2), 1], [0, 1]]")._repr_html_()
    findings = audit(lambda s: -log_psi(s), {**VARIABLES, "history": {"<script>": 1}, "step <script>": 3})
    for html in (report._repr_html_(), findings._repr_html_(), findings.to_html(), findings.to_junit()):
        assert "&lt;script&gt;" in html and "<script>" not in html
