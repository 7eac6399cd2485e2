"""Sparse matrices, as SciPy saves them."""

import numpy as np
import pytest
import scipy.sparse

import certensor


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dia", "bsr"])
@pytest.mark.parametrize("compressed", [True, False])
def test_each_layout_is_read_whole(layout, compressed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matrix = scipy.sparse.csr_array(np.array([[1, 0, 2.5, 0], [0, 0, 3j, 0], [-4, 0, 0, 0]]))
    scipy.sparse.save_npz("h.npz", matrix.asformat(layout), compressed=compressed)
    assert certensor.evaluate('load("h.npz") == [[1, 0, 5/2, 0], [0, 0, 3*i, 0], [-4, 0, 0, 0]]')
    assert not certensor.evaluate('load("h.npz") == [[1, 0, 5/2, 0], [0, 0, 3*i, 0], [0, 0, 0, -4]]')


def test_entries_at_one_position_add_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scipy.sparse.save_npz("h.npz", scipy.sparse.coo_array(([1, 2], ([0, 0], [1, 1])), shape=(1, 2)))
    assert certensor.evaluate('load("h.npz") == [[0, 3]]')


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dia", "bsr"])
def test_each_layout_is_audited(layout):
    formula = {"hamiltonian": "on(kron(X, Y), [0, 1]) + on(Z, 1)/3", "text": 'import "std/spin"'}
    right = np.kron([[0, 1], [1, 0]], [[0, -1j], [1j, 0]]) + np.diag([1, -1, 1, -1]) / 3
    for matrix, failed in [(right, 0), (right + 1e-13 * np.eye(4, k=2), 2), (np.triu(right), 2)]:
        matrix = scipy.sparse.csr_array(matrix).asformat(layout)
        assert certensor.audit(matrix, **formula).failed == failed
