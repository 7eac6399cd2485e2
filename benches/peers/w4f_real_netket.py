"""Real log-amplitudes by NetKet's RBM, compiled beforehand and run in chunks that fit the cache."""

import sys
import time

import jax  # type: ignore
import netket  # type: ignore
import numpy as np
from w4f_model import CHUNK, HIDDEN, HIDDEN_BIAS, REAL_WEIGHTS, VISIBLE, VISIBLE_BIAS, report, spins, words

model = netket.models.RBM(alpha=HIDDEN // VISIBLE, param_dtype=np.float64)
dense = {"kernel": REAL_WEIGHTS, "bias": HIDDEN_BIAS}
variables = jax.device_put({"params": {"Dense": dense, "visible_bias": VISIBLE_BIAS}})
rows = jax.device_put(spins(words(int(sys.argv[1])), VISIBLE).reshape(-1, CHUNK, VISIBLE))
evaluate = jax.jit(lambda variables, rows: jax.lax.map(lambda chunk: model.apply(variables, chunk), rows))
evaluate(variables, rows).block_until_ready()

start = time.process_time()
logs = evaluate(variables, rows).block_until_ready()
seconds = time.process_time() - start
report(np.ravel(logs) + HIDDEN * np.log(2), seconds)
