"""The page of the manual that needs the libraries."""

import re
import subprocess
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/netket.md"


def test_the_page_runs(tmp_path):
    blocks = re.findall(r"(?ms)^```(\w*)(?: file=(\S+))?\n(.*?)^```$", PAGE.read_text())
    for language, name, text in blocks:
        if name:
            (tmp_path / name).write_text(text)
        else:
            assert language == "sh"
            subprocess.run(["sh", "-ec", text], cwd=tmp_path, check=True)
    tests = tmp_path / "test_state.py"
    tests.write_text(tests.read_text().replace("J=-1.0", "J=1.0"))
    slipped = subprocess.run(["pytest", "-k", "hamiltonian"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert slipped.returncode == 1 and "negated-term" in slipped.stdout
