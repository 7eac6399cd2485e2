"""Programs to audit.

usage: evaluate.py netket|numpy [WEIGHTS.npz] INPUTS.npy OUTPUTS.npy

With weights it writes an RBM's log-amplitudes, and without them log(cosh(x)).
"""

import importlib
import sys

import numpy as np


def main(library: str, *paths: str) -> None:
    *weights, inputs, outputs = paths
    x = np.load(inputs)
    if not weights:
        y = importlib.import_module("netket").nn.log_cosh(x) if library == "netket" else np.log(np.cosh(x))
    else:
        a, b, kernel = (np.load(weights[0])[key] for key in ("visible_bias", "bias", "kernel"))
        if library == "netket":
            model = importlib.import_module("netket").models.RBM(alpha=len(b) / len(a), param_dtype=kernel.dtype)
            y = model.apply({"params": {"Dense": {"kernel": kernel, "bias": b}, "visible_bias": a}}, x)
        else:
            y = x @ a + np.log(np.prod(np.cosh(b + x @ kernel), axis=1))
    np.save(outputs, np.asarray(y))


if __name__ == "__main__":
    main(*sys.argv[1:])
