"""Planted bugs: each is caught, most are named, and none is given a name that does not fit."""

import numpy as np
import pytest

from certensor import audit

N, M = 6, 6
random = np.random.default_rng(1)
A, B, W = ((random.normal(size=shape) + 1j * random.normal(size=shape)) / 4 for shape in [N, M, (N, M)])
RBM = {"a": A, "b": B, "W": W}
TENSORS = list(random.normal(size=(N, 2, 3, 3)))
ALL = 1 - 2 * np.array(list(np.ndindex(*[2] * N)))
ISING = {"hamiltonian": "ising_ring(0.7, 6)", "text": 'import "std/chains"'}
SOFTMAX = {
    "function": "f",
    "text": "let f(x) = [exp(y) for y in x]/sum(exp(z) for z in x)",
    "inputs": random.normal(size=(8, 4)),
}


def log_psi(s, a=A, b=B, w=W, f=lambda x: np.log(np.cosh(x))):
    return s @ a + f(s @ w + b).sum(axis=-1)


def chain(s, change=lambda site, matrix: matrix):
    return [np.trace(np.linalg.multi_dot([change(k, TENSORS[k][int(x)]) for k, x in enumerate(row)])) for row in s]


def slopes(s, t=np.tanh, order="Wab", axes="rjk", b=B):
    hidden = t(s @ W + b)
    parts = {"W": np.einsum(f"rj,rk->{axes}", s, hidden).reshape(len(s), -1), "a": s, "b": hidden}
    return np.concatenate([parts[name] for name in order], axis=1)


def local(s, g=0.7, bonds=N, j=1, ratio=np.exp, sites=N):
    flips = (log_psi(s * (1 - 2 * np.eye(N)[k])) - log_psi(s) for k in range(sites))
    return -j * (s * np.roll(s, -1, axis=1))[:, :bonds].sum(axis=1) - g * sum(map(ratio, flips))


def matrix(g=0.7, bonds=N):
    flips = (ALL[:, None] != ALL).sum(axis=2) == 1
    return np.diag(-(ALL * np.roll(ALL, -1, axis=1))[:, :bonds].sum(axis=1)) - g * flips


def covariance(x, y, power=2, conjugate=np.conj, centres=True):
    p = np.exp(power * log_psi(ALL).real)
    p /= p.sum()
    return conjugate(x - centres * (p @ x)).T @ (p[:, None] * y)


def gradient(**slips):
    return 2 * covariance(slopes(ALL), local(ALL)[:, None], **slips).ravel()


def softmax(x):
    return np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)


def of(quantity, **more):
    return {"model": RBM, "of": quantity, **more}


STATE, MPS, SLOPES = {"model": RBM}, {"model": TENSORS, "axes": "plr"}, of("log-derivatives")
LOCAL, RATIOS = of("local-energy", **ISING), of("ratios")
ENERGY, GRADIENT, METRIC = of("energy", **ISING), of("energy-gradient", **ISING), of("geometric-tensor")
ONES = np.ones((len(ALL), 1))
RIGHT = [
    (log_psi, STATE),
    (chain, MPS),
    (slopes, SLOPES),
    (local, LOCAL),
    (lambda before, after: np.exp(log_psi(after) - log_psi(before)), RATIOS),
    (lambda before, after: log_psi(after) - log_psi(before), of("log-ratios")),
    (covariance(ONES, local(ALL)[:, None], centres=False), ENERGY),
    (covariance(local(ALL)[:, None], local(ALL)[:, None]), of("variance", **ISING)),
    (gradient(), GRADIENT),
    (covariance(slopes(ALL), slopes(ALL)), METRIC),
    (matrix(), ISING),
    (softmax, SOFTMAX),
]
# The last item is a name and some words of the cause, or None for a bug that no single change of the search describes.
BUGS = [
    (lambda s: log_psi(s, a=-A), STATE, ("negated-part", "the visible bias")),
    (lambda s: log_psi(s, b=2 * B), STATE, ("scaled-part", "the hidden bias is doubled")),
    (lambda s: log_psi(s, w=W.conj()), STATE, ("conjugated-part", "the weight matrix")),
    (lambda s: log_psi(s, w=W.real), STATE, ("real-weights", "the weight matrix")),
    (lambda s: log_psi(s, b=B[:-1], w=W[:, :-1]), STATE, ("dropped-part", "the last hidden spin")),
    (lambda s: log_psi(s / 2), STATE, ("scaled-spins", "halved")),
    (lambda s: log_psi(s, f=lambda x: np.log(1 + np.exp(x))), STATE, ("other-hidden-spins", "exchanged")),
    (lambda s: log_psi(s).real, STATE, ("real-part", "real parts")),
    (lambda s: 2 * log_psi(s).real, STATE, ("real-part", "multiplied by 2")),
    (lambda s: log_psi(s) / 2, STATE, ("scaled-output", "1/2")),
    (lambda s: np.exp(log_psi(s)), STATE, ("exponential", "exponentials")),
    (lambda s: log_psi(np.roll(s, 1, axis=1)), STATE, ("shifted-sites", "right")),
    (lambda s: log_psi(s, f=np.cosh), STATE, None),
    (lambda s: log_psi(s) + (s[:, 2] == 1) * 1e-6, STATE, None),
    (lambda s: log_psi(s, f=lambda x: np.log(np.cosh(x) + 1e-8)), STATE, None),
    (lambda s: chain(s, lambda site, matrix: matrix.T), MPS, ("transposed-weights", "each square tensor")),
    (
        lambda s: chain(s, lambda site, matrix: matrix.T if site == 3 else matrix),
        MPS,
        ("transposed-weights", "tensor 3"),
    ),
    (lambda s: np.log(np.array(chain(s), complex)), MPS, ("logarithm", "logarithms")),
    (lambda s: np.square(chain(s)), MPS, ("squared", "squares")),
    (lambda s: slopes(s).conj(), SLOPES, ("conjugated", "conjugates")),
    (lambda s: slopes(s, axes="rkj"), SLOPES, ("transposed-output", "W is flattened by columns")),
    (lambda s: slopes(s, order="abW"), SLOPES, ("reordered-parameters", "a, b, W")),
    (lambda s: slopes(s, t=lambda x: -np.tanh(x)), SLOPES, ("negated-output", "for W and for b")),
    (lambda s: slopes(s, b=0), SLOPES, ("missing-bias", "the hidden bias")),
    (lambda s: slopes(s) - slopes(s).mean(axis=0), SLOPES, ("centred", "mean")),
    (lambda s: slopes(s, t=np.sinh), SLOPES, None),
    (lambda s: local(s, g=-0.7), LOCAL, ("negated-term", "off the diagonal")),
    (lambda s: local(s, g=1), LOCAL, ("scaled-term", "10/7")),
    (lambda s: local(s, bonds=N - 1), LOCAL, ("dropped-term", "[0, 5]")),
    (lambda s: local(s, sites=N - 1), LOCAL, ("dropped-term", "[5]")),
    (lambda s: local(s, j=2), LOCAL, ("scaled-term", "on the diagonal is multiplied by 2")),
    (lambda s: local(s, ratio=lambda x: np.exp(-x)), LOCAL, ("inverted-ratios", "upside down")),
    (lambda s: local(s) / N, LOCAL, ("scaled-output", "1/6")),
    (lambda s: local(s, ratio=lambda x: x), LOCAL, None),
    (lambda before, after: np.exp(log_psi(before) - log_psi(after)), RATIOS, ("reciprocal", "reciprocals")),
    (lambda before, after: abs(np.exp(log_psi(after) - log_psi(before))) ** 2, RATIOS, ("squared-modulus", "moduli")),
    (lambda before, after: np.exp(log_psi(after, a=0 * A) - log_psi(before, a=0 * A)), RATIOS, ("missing-bias", "vis")),
    (covariance(ONES, local(ALL)[:, None], centres=False) / N, ENERGY, ("scaled-output", "1/6")),
    (covariance(ONES, local(ALL)[:, None], centres=False, power=1), ENERGY, None),
    (gradient() / 2, GRADIENT, ("scaled-output", "1/2")),
    (gradient(centres=False), GRADIENT, ("uncentred", "means")),
    (gradient(conjugate=np.positive), GRADIENT, None),
    (covariance(slopes(ALL), slopes(ALL)).T, METRIC, ("conjugated", "conjugates")),
    (covariance(slopes(ALL), slopes(ALL)) + 0.01 * np.eye(48), METRIC, ("constant-offset", "on the diagonal")),
    (matrix(bonds=N - 1), ISING, ("dropped-term", "[0, 5]")),
    (matrix(g=0.35), ISING, ("scaled-term", "1/2")),
    (matrix() + 1.5 * np.eye(64), ISING, ("constant-offset", "1.5")),
    (np.triu(matrix()), ISING, None),
    (lambda x: softmax(-x), SOFTMAX, ("flipped-spins", "every input")),
    (lambda x: np.log(softmax(x)), SOFTMAX, ("logarithm", "logarithms")),
    (lambda x: np.exp(x) / np.exp(2 * x).sum(axis=1, keepdims=True), SOFTMAX, ("scaled-part", "`z` is doubled")),
]


@pytest.mark.parametrize(("outputs", "keywords"), RIGHT)
def test_the_programs_are_right_without_their_bugs(outputs, keywords):
    findings = audit(outputs, **keywords)
    assert findings.verdict == "pass", findings


@pytest.mark.parametrize(("outputs", "keywords", "cause"), BUGS)
def test_a_bug_gets_its_own_name_or_none(outputs, keywords, cause):
    findings = audit(outputs, **keywords)
    named = dict(zip(findings.diagnosis, findings.to_dict()["details"], strict=True))
    assert findings.verdict == "fail", findings
    assert findings.diagnosis[:1] == list(cause or [])[:1], findings
    assert cause is None or cause[1] in named[cause[0]], findings


def test_failures_are_located():
    assert audit(lambda s: log_psi(s) + (s[:, 2] == 1) * 1e-6, RBM).places == ["rows fail just where site 2 is 1"]
    assert audit(lambda s: slopes(s, t=np.sinh), **SLOPES).places == ["entries fail only for W and for b"]
    assert audit(matrix(bonds=N - 1), **ISING).places == ["entries fail only on the diagonal"]
    scattered = random.random(64) < 0.3
    assert audit(log_psi(ALL) + scattered, RBM, inputs=ALL).places == []
