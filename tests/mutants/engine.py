"""Makes the engine unsound in one way at a time, and sees that no wrong verdict is rechecked.

See docs/internals/testing.md.
"""

import argparse
import json
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TREE = ROOT / "target/mutants/tree"
CLAIMS = [Path(__file__).with_name("unsound.claims"), ROOT / "tests/claims/skipped.claims"]
SWITCH = """
fn is_unsound(name: &str) -> bool {
    static NAME: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    NAME.get_or_init(|| std::env::var("MUTANT").unwrap_or_default()) == name
}
"""
# The name of a mutant, a file of `src`, an expression in it, and what takes its place.
EDITS = [
    ("leaves guards", "evaluate/mod.rs", "self.total.get(&term)", "Some(&true)"),
    ("misses jumps", "term/derivative.rs", "self.is_steady(relation, a, b)", "Term::ONE"),
    ("lowers x^0", "term/derivative.rs", "t.choose(is_constant, Term::ZERO, lower_power)", "lower_power"),
    ("keeps shapes", "expand/lent.rs", "self.settled(has_term_always)?", "Term::ONE"),
    ("needs one point", "expand/derivative.rs", "this.require_nearby(required, x, span)", "Ok(())"),
    ("roots are real", "term/facts.rs", "Facts { real: x.nonnegative, integer: false, ..x }", "Facts::POSITIVE"),
    ("sums never cancel", "term/facts.rs", "shared.nonnegative", "true"),
    ("powers are even", "term/facts.rs", "base.real && is_even", "base.real"),
    ("logarithms add", "algebra/logarithms.rs", "algebra.signs(a)?.is_real()", "true"),
    ("drops a factor", "term/derivative.rs", "t.add(&products)", "products.first().copied().unwrap_or(Term::ZERO)"),
    ("has no poles", "term/defined.rs", "self.is_nonzero(base)", "Term::ONE"),
    ("is never strict", "expand/comparison.rs", "(Relation::Less, left, right)", "(Relation::LessOrEqual, left, right)"),
    ("forgets clauses", "decide/claim.rs", "Goal { guard: case.guard, truth: truth(case), defined: prover.terms.and(&parts) }", "Goal::new(Term::ONE, truth(case))"),
    ("needs no case", "decide/claim.rs", "found.is_some()", "true"),
    ("trusts points", "decide/strategies.rs", "witness.map_or(Attempt::Open, Attempt::Fails)", "witness.map_or(Attempt::Holds, Attempt::Fails)"),
    ("trusts small sizes", "decide/lengths.rs", "recheck::prove(program, statement, guess, recheck::PROVING_WORK, is_kept, budget)", "Ok(guess)"),
    ("believes all", "decide/claim.rs", "prover.settle(&goals)", "Finding::Holds"),
]  # fmt: skip


def build() -> str:
    """The command, with every mutant behind a switch."""
    shutil.rmtree(TREE, ignore_errors=True)
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        (TREE / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, TREE / name)
    for name, file, old, new in EDITS:
        path = TREE / "src" / file
        text = path.read_text()
        assert old in text, f"{file} no longer has `{old}`"
        path.write_text(text.replace(old, f'(if crate::is_unsound("{name}") {{ {new} }} else {{ {old} }})', 1))
    library = TREE / "src/lib.rs"
    library.write_text("#![allow(warnings)]\n" + library.read_text() + SWITCH)
    command = ["cargo", "build", "--bin", "certensor", "--message-format=json-render-diagnostics"]
    built = subprocess.check_output(command, cwd=TREE, text=True)
    return next(filter(None, (json.loads(line).get("executable") for line in built.splitlines())))


def claims(program: str, mutant: str, paths: list[Path], seconds: str) -> list[dict]:
    command = [program, "check", "--format", "json", "--jobs", "1", "--timeout", seconds, *map(str, paths)]
    report = subprocess.run(command, env=os.environ | {"MUTANT": mutant}, capture_output=True, check=False).stdout
    return json.loads(report)["claims"]


def hunt(program: str, mutants: list[str], paths: list[Path], seconds: str) -> int:
    """Prints what becomes of each mutant's wrong verdicts, and counts those that are rechecked."""
    missed = 0
    for mutant in mutants:
        stopped, labelled, rechecked = 0, 0, []
        for claim in claims(program, mutant, paths, seconds):
            # A claim that has no value is named so. Either verdict on it is wrong.
            right = "error" if claim["name"].startswith("undefined") else claim["expected"]
            stopped += "report this as a bug" in str(claim.get("reason"))
            if claim["verdict"] in {"proved", "refuted"} - {right}:
                labelled += not claim["rechecked"]
                rechecked += [claim["name"]] * claim["rechecked"]
        print(f"{mutant:20} {stopped:3} stopped, {labelled:3} not rechecked, rechecked: {rechecked}", flush=True)
        missed += len(rechecked)
    return missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=CLAIMS, help="claims files that are as stated")
    parser.add_argument("--mutant", action="append", help="only this one")
    parser.add_argument("--timeout", default="5", help="the seconds for each claim")
    parser.add_argument("--program", help="a command that an earlier run built")
    arguments = parser.parse_args()
    os.environ.setdefault("CARGO_TARGET_DIR", str(TREE.with_name("target")))
    names = arguments.mutant or list(dict.fromkeys(edit[0] for edit in EDITS))
    raise SystemExit(hunt(arguments.program or build(), names, arguments.paths, arguments.timeout) > 0)
