"""The package as a guest of the interpreter, its command, and its stub."""

import ctypes
import multiprocessing
import platform
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import certensor

COMMAND = Path(sys.executable).with_name("certensor")
ENDLESS = "claim endless: sum(log(2 + sin(sum(sqrt(k)*s[k] for k in range(50)))) for s in {-1, 1}^50) > 0"
PATIENCE = 60


def run(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, timeout=10 * PATIENCE, check=False, **options)


def test_the_command_prints_what_the_module_shows(tmp_path):
    path = tmp_path / "a.claims"
    path.write_text("claim right: 1 + 1 == 2\nclaim wrong for k in range(3): k^2 == k\n")
    done = run(COMMAND, "check", path)
    assert (done.returncode, done.stdout) == (1, f"{certensor.check(path)!r}\n")
    assert run(COMMAND, "--version").stdout == f"certensor {certensor.__version__}\n"
    assert run(COMMAND, "check", "--no-such-flag").returncode == 2


def test_exceptions_carry_the_commands_messages():
    with pytest.raises(certensor.Error) as raised:
        certensor.evaluate("sinn(1)")
    assert run(COMMAND, "eval", "sinn(1)").stderr == f"error: {raised.value}\n"


def test_ctrl_c_ends_a_call_and_leaves_the_module_usable():
    # The timer can fire only if the call has released the interpreter.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        certensor.check(text=ENDLESS, timeout=float("inf"))
    assert certensor.evaluate("1 + 1") == 2


def test_ctrl_c_ends_the_command(tmp_path):
    (tmp_path / "a.claims").write_text(f"claim first: true\n{ENDLESS}")
    with subprocess.Popen([COMMAND, "check", tmp_path, "--timeout", "inf"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT


def test_the_interpreter_can_end_during_a_call():
    script = f"""
import threading, time, certensor
threading.Thread(target=lambda: certensor.check(text={ENDLESS!r}, timeout=1e99), daemon=True).start()
time.sleep(0.3)"""
    done = run(sys.executable, "-c", script)
    assert (done.returncode, done.stderr) == (0, "")


def work(n):
    model = certensor.Model({"a": [0.0], "b": [0.0], "W": [[0.0]]})
    return int(certensor.evaluate(f"factorial({n})")), model.amplitudes(np.ones((10**n, 1))).sum()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_processes_may_all_call():
    expected = [(2, 100), (24, 10_000), (120, 100_000)]
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(work, [2, 4, 5])) == expected
    with multiprocessing.get_context("fork").Pool(2) as processes:
        assert processes.map_async(work, [2, 4, 5]).get(PATIENCE) == expected


def test_deep_definitions_need_no_stack_of_the_callers():
    text = "let x0 = 1\n" + "".join(f"let x{k + 1} = x{k} + 1\n" for k in range(3000))
    usual = threading.stack_size(256 << 10)
    try:
        with ThreadPoolExecutor(1) as thread:
            assert thread.submit(lambda: int(certensor.evaluate("-" * 150 + "x3000", text=text))).result() == 3001
    finally:
        threading.stack_size(usual)


@pytest.mark.skipif(sys.platform != "linux", reason="reads an ELF file")
def test_malloc_stays_the_interpreters():
    module = certensor.certensor.__file__
    assert " U malloc" in run("nm", "--dynamic", module).stdout
    addresses = [ctypes.cast(ctypes.CDLL(name).malloc, ctypes.c_void_p).value for name in (module, "libc.so.6")]
    assert addresses[0] == addresses[1]


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="sets bits of MXCSR")
@pytest.mark.parametrize(("bits", "cause"), [(0x8000, "subnormal"), (0x40, "subnormal"), (0x4000, "rounding mode")])
def test_nothing_is_certified_under_other_arithmetic(bits, cause):
    libm, usual = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(usual)
    libm.fesetenv((ctypes.c_uint32 * 8)(*usual[:7], usual[7] | bits))
    try:
        with pytest.raises(certensor.InputError, match=cause):
            certensor.check(text="claim one: 1 == 1")
    finally:
        libm.fesetenv(usual)


def test_the_stub_matches_the_module(tmp_path):
    # The package re-exports the compiled module of the same name.
    (tmp_path / "allowed").write_text("certensor.certensor\n")
    done = run(sys.executable, "-m", "mypy.stubtest", "certensor", "--allowlist", "allowed", cwd=tmp_path)
    assert done.returncode == 0, done.stdout


def test_a_file_reaches_only_its_project_and_what_is_allowed(tmp_path, monkeypatch):
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    np.save(tmp_path / "w.npy", [987654321])
    (project / "a.claims").write_text(text := 'claim a: load("../w.npy") == [0]')
    for report in (certensor.check("a.claims"), certensor.check(text=text)):
        assert report[0].verdict == "error" and "987654321" not in repr(report)
    for allow in ("..", tmp_path, [project, tmp_path]):
        assert certensor.check("a.claims", allow=allow)[0].sides == ("[987654321]", "[0]")
    with pytest.raises(certensor.InputError, match="leads out of the project"):
        certensor.evaluate("w", text='let w = load("../w.npy")')
    assert int(certensor.evaluate('load("../w.npy")[0]')) == 987654321


class MallocCounts(ctypes.Structure):
    """glibc's `struct mallinfo2`."""

    _fields_ = [("before", ctypes.c_size_t * 7), ("in_use", ctypes.c_size_t), ("after", ctypes.c_size_t * 2)]


@pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="asks glibc what MPFR holds")
def test_calls_leave_no_constants_behind():
    counts = ctypes.CDLL(None).mallinfo2
    counts.restype = MallocCounts

    def in_use_after(calls):
        for _ in range(calls):
            certensor.evaluate("pi + log(2)", digits=20_000, jobs=1)
        return counts().in_use

    # Each constant takes 8 kB, and the last calls' threads may still be ending.
    before = in_use_after(5)
    assert in_use_after(50) - before < 200_000
