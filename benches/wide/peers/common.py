"""What the peers share. Each runs in the folder that holds the data, and prints a result and a time."""

import time


def report(work):
    """Runs `work` once, and prints its result and its processor time."""
    start = time.process_time()
    result = work()
    seconds = time.process_time() - start
    print("result", result)
    print("time", seconds)


def enclose(work, digits, bits):
    """The ball that `work` gives at that precision, which must have that many digits."""
    from flint import ctx

    ctx.prec = bits
    ball = work()
    assert ball.rel_accuracy_bits() >= digits * 3.33, f"{ball} is too wide"
    return ball.str(digits + 2, radius=False, more=True)
