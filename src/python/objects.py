"""Other libraries' objects as plain arrays and text. They are known by their classes, and no library is needed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certensor import InputError

NETKET_MODELS = ("RBM", "RBMSymm", "RBMModPhase", "RBMMultiVal", "Jastrow", "MPSOpen", "MPSPeriodic")
# The functions whose branches are the same in SymPy and in claims.
FUNCTIONS = {name: name for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "re", "im")}
FUNCTIONS |= {"Abs": "abs", "conjugate": "conj"}
INVERSES = ("asin", "acos", "atan", "asinh", "acosh", "atanh")


@dataclass
class State:
    """The arrays of a state, and what its object says of them."""

    library: str | None
    arrays: Mapping[str, Any]
    settled: dict[str, Any] = field(default_factory=dict)
    """Keywords of `Model` that follow from the object."""
    program: Callable[[NDArray[Any]], Any] | None = None
    """The library's own evaluation."""
    most_rows: int | None = None
    """As many as that is quick to evaluate."""


def is_from(library: str, value: object, *names: str) -> bool:
    """Whether a class of the value is the library's, with one of these names if there are any."""
    own = (kind for kind in type(value).__mro__ if kind.__module__.partition(".")[0] == library)
    return any(not names or kind.__name__ in names for kind in own)


def state(value: Any) -> State | None:
    if is_from("netket", value, "VariationalState"):
        return netket_state(value)
    if is_from("quimb", value, "MatrixProductState"):
        return quimb_state(value)
    if is_from("tenpy", value, "MPS"):
        return tenpy_state(value)
    return State(None, numbered(value)) if isinstance(value, list | tuple) and len(value) > 1 else None


def numbered(tensors: list[Any] | tuple[Any, ...]) -> dict[str, Any]:
    """Names that sort as the sites do."""
    return {f"A{site:0{len(str(len(tensors) - 1))}}": tensor for site, tensor in enumerate(tensors)}


def netket_state(vstate: Any) -> State:
    model, hilbert = vstate.model, vstate.hilbert
    kind = type(model)
    if is_from("netket", vstate, "VariationalMixedState"):
        raise InputError("the state is a density matrix, and only pure states are read")
    if not kind.__module__.startswith("netket.") or kind.__name__ not in NETKET_MODELS:
        raise InputError(f"the state's model is {kind.__name__}, and only NetKet's {', '.join(NETKET_MODELS)} are read")
    activation = getattr(model, "activation", None)
    name = f"{getattr(activation, '__module__', '')}.{getattr(activation, '__name__', activation)}"
    if activation is not None and not (name.startswith("netket.") and name.endswith(".log_cosh")):
        raise InputError(f"the state's activation is {name}, not log_cosh")
    values = {tuple(hilbert.states_at_index(site)) for site in range(hilbert.size)}
    if len(values) > 1:
        raise InputError("the sites of the state's Hilbert space have different values")
    settled: dict[str, Any] = {"spins": list(values.pop()), "sites": hilbert.size}
    if hilbert.constrained:
        if not is_from("netket", getattr(hilbert, "constraint", None), "SumConstraint"):
            raise InputError(
                "the state's Hilbert space has a constraint other than one fixed total; to read the model on the "
                "whole space, give `vstate.variables` and `spins`"
            )
        settled["sector"] = hilbert.constraint.sum_value
    if kind.__name__ == "RBMSymm":
        settled["group"] = np.asarray(model.symmetries)
    return State("NetKet", vstate.variables, settled, program=vstate.log_value)


def quimb_state(psi: Any) -> State:
    sites = range(psi.L)
    if psi.num_tensors != psi.L or set(psi.outer_inds()) != {psi.site_ind(site) for site in sites}:
        raise InputError("the state needs one tensor and one open index for each site")
    # The bonds after each site. On a ring of two sites, both join the same pair.
    after = [[name for name in psi[site].inds if name in psi[(site + 1) % psi.L].inds] for site in sites]
    after = [after[0][:1], after[0][1:]] if psi.L == 2 else after if psi.L > 2 else [[]]
    tensors = []
    for site in sites:
        tensor, groups = psi[site], ([psi.site_ind(site)], after[site - 1], after[site])
        if sorted(tensor.inds) != sorted(name for group in groups for name in group):
            raise InputError(f"the tensor of site {site} has a bond to a site that is not beside it")
        shape = [int(np.prod([tensor.ind_size(name) for name in group])) for group in groups]
        tensors.append(np.asarray(tensor.transpose(*(name for group in groups for name in group)).data).reshape(shape))
    arrays = numbered(tensors) | ({"exponent": float(psi.exponent)} if psi.exponent else {})

    def amplitudes(rows: NDArray[Any]) -> list[Any]:
        return [psi.amplitude([int(index) for index in row]) for row in rows]

    return State("quimb", arrays, {"axes": "plr", "sites": psi.L}, program=amplitudes, most_rows=512)


def tenpy_values(site: Any) -> list[float] | None:
    """The particle number or twice Sz of each of a site's states, if that tells them apart."""
    for name, scale in (("N", 1), ("Sz", 2)):
        if name in site.opnames:
            values = (scale * np.diag(site.get_op(name).to_ndarray()).real).round().tolist()
            if len(set(values)) == site.dim:
                return list(values)
    return None


def tenpy_state(psi: Any) -> State:
    if psi.bc != "finite" or set(psi.get_B(0, form=None).get_leg_labels()) != {"vL", "p", "vR"}:
        raise InputError("of TeNPy's states, only a finite MPS with one physical leg is read")
    found = [tenpy_values(site) for site in psi.sites]
    spins = sorted(found[0] or [])
    spins = spins[::-1] if spins and spins[0] < 0 else spins
    has_values = all(values is not None and set(values) == set(spins) for values in found)
    # TeNPy sorts a site's states by their charges. For each of our values, this is its index.
    orders = [
        [values.index(spin) for spin in spins] if has_values and values else np.argsort(site.perm).tolist()
        for site, values in zip(psi.sites, found, strict=True)
    ]
    tensors, right = [], 0.0
    for site, (form, order) in enumerate(zip(psi.form, orders, strict=True)):
        # Each bond needs its singular values once, of which the tensor before it may hold a part.
        tensor = psi.get_B(site, form=None if form is None else (1.0 - right, 1.0 if site == psi.L - 1 else None))
        tensors.append(tensor.transpose(["p", "vL", "vR"]).to_ndarray()[order])
        right = 0.0 if form is None else form[1]

    def amplitude(row: NDArray[Any]) -> Any:
        indices = [order[spins.index(x) if has_values else int(x)] for order, x in zip(orders, row, strict=True)]
        product: Any = psi.get_B(0, form="Th").take_slice(indices[0], "p") if psi.form[0] else None
        for site, index in enumerate(indices):
            if site or product is None:
                matrix = psi.get_B(site, form="B" if psi.form[site] else None).take_slice(index, "p")
                product = matrix if product is None else product.matvec(matrix)
        return psi.norm * product.to_ndarray().item()

    def amplitudes(rows: NDArray[Any]) -> list[Any]:
        return [amplitude(row) for row in rows]

    arrays = numbered(tensors) | {"norm": psi.norm}
    settled = {"axes": "plr", "sites": psi.L} | ({"spins": spins} if has_values else {})
    return State("TeNPy", arrays, settled, amplitudes, most_rows=256)


def leaves(tree: Any) -> list[NDArray[Any]]:
    if not isinstance(tree, Mapping):
        return [np.asarray(tree)]
    return [leaf for key in sorted(tree) for leaf in leaves(tree[key])]


def outputs(value: Any, of: str | None) -> Any:
    """An array for NetKet's statistics, its geometric tensor, or a tree of arrays that is shaped like the parameters."""
    if is_from("netket", value, "Stats") and of in ("energy", "variance"):
        return value.mean if of == "energy" else value.variance
    if is_from("netket", value, "VariationalState") and of == "samples":
        return value.samples
    if is_from("netket", value) and hasattr(value, "to_dense"):
        return value.to_dense()
    if isinstance(value, Mapping) and value:
        rows = 1 if of == "log-derivatives" else 0
        return np.concatenate([leaf.reshape(*leaf.shape[:rows], -1) for leaf in leaves(value)], axis=-1)
    return value


def sparse(value: Any) -> tuple[tuple[int, int], bytes, bytes, NDArray[Any]] | None:
    """The shape, rows, columns and values of a SciPy matrix, or of an operator of NetKet's."""
    matrix = value.to_sparse() if is_from("netket", value) and hasattr(value, "to_sparse") else value
    if not hasattr(matrix, "tocoo"):
        return None
    matrix = matrix.tocoo()
    return matrix.shape, matrix.row.astype("=u4").tobytes(), matrix.col.astype("=u4").tobytes(), matrix.data


def source(value: Any) -> str | None:
    """A SymPy number or array as source text for exactly that value."""
    if not is_from("sympy", value):
        return None
    if hasattr(value, "tolist"):
        return nested(value.tolist())
    if is_from("sympy", value, "BooleanTrue", "BooleanFalse"):
        return str(bool(value)).lower()
    if getattr(value, "free_symbols", None):
        raise InputError(f"{value} has free symbols; give them values with `subs`")
    name, parts = type(value).__name__, (f"({source(part)})" for part in getattr(value, "args", ()))
    if name == "Float":
        sign, mantissa, exponent, _ = value._mpf_
        return f"{(-1) ** sign * mantissa}*2^({exponent})"
    if getattr(value, "is_Rational", False):
        return str(Fraction(int(value.p), int(value.q)))
    if name in ("Add", "Mul", "Pow"):
        return {"Add": " + ", "Mul": "*", "Pow": "^"}[name].join(parts)
    if name in FUNCTIONS or name in INVERSES and value.is_real:
        return f"{FUNCTIONS.get(name, name)}({', '.join(parts)})"
    constants = {"Pi": "pi", "Exp1": "exp(1)", "ImaginaryUnit": "i", "GoldenRatio": "(1 + sqrt(5))/2"}
    if name in constants:
        return constants[name]
    raise InputError(f"SymPy's {value} has no counterpart in claims")


def nested(items: Any) -> str | None:
    return f"[{', '.join(str(nested(item)) for item in items)}]" if isinstance(items, list) else source(items)


def load_magic(ipython: Any, check: Callable[..., Any]) -> None:
    def claims(line: str, cell: str) -> Any:
        """Checks the claims of the cell. A name after `%%claims` is given the report."""
        if line.strip() and not line.strip().isidentifier():
            raise InputError("only a name for the report may follow %%claims")
        report = check(text=cell)
        if line.strip():
            ipython.user_ns[line.strip()] = report
        return report

    ipython.register_magic_function(claims, "cell", "claims")
