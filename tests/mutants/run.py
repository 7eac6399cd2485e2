"""Tries the tests on the mutants of the code that can produce a verdict. See docs/internals/testing.md."""

import argparse
import json
import os
import re
import resource
import shelve
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import switches

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target/mutants"
TREE = WORK / "tree"
PARTS = ["algebra", "decide", "term", "number", "evaluate", "expand", "spectrum", "sweep", "network", "linalg"]
MOST_MEMORY = 12 << 30


@dataclass
class Check:
    """A test, or one claim alone, with its CPU seconds and the mutants that it reaches."""

    command: list[str]
    seconds: float
    reached: set[int]


def output_of(command: list[str], folder: Path) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def run(command: list[str], setting: dict[str, str], most_seconds: int) -> tuple[bool, float]:
    """Whether the command passes within its CPU seconds, and how many it takes."""
    environment = os.environ | setting | {"INSTA_UPDATE": "no", "INSTA_WORKSPACE_ROOT": str(TREE)}
    limited = ["prlimit", f"--cpu={most_seconds}", f"--as={MOST_MEMORY}", "--core=0"]
    limited += ["timeout", "--signal=KILL", str(30 * most_seconds), *command]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    quiet = subprocess.DEVNULL
    code = subprocess.call(limited, cwd=TREE, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return code == 0, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def commands() -> list[list[str]]:
    targets = ["--package", "certensor", "--lib", "--test", "suite"]
    built = output_of(["cargo", "test", "--no-run", *targets, "--message-format=json"], TREE)
    found = []
    for artifact in map(json.loads, built.splitlines()):
        program = artifact.get("executable")
        if program and artifact["profile"]["test"]:
            names = re.findall(r"^(\S+): test$", output_of([program, "--list"], TREE), re.MULTILINE)
            found += [[program, "--exact", name] for name in names]
        elif program:
            for path in sorted([*TREE.glob("tests/claims/*.claims"), *TREE.glob("proofs/*.claims")]):
                names = re.findall(r"^(?:claim|refute) (\w+)", path.read_text(), re.MULTILINE)
                found += [[program, "check", "-j1", str(path.relative_to(TREE)), "--only", name] for name in names]
    return found


def build() -> None:
    """Builds the mutated copy, and records what each check reaches."""
    shutil.rmtree(TREE, ignore_errors=True)
    for name in output_of(["git", "ls-files"], ROOT).splitlines():
        (TREE / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, TREE / name)
    files = ["--package", "certensor", *(f"-fsrc/{part}/**" for part in PARTS)]
    listed = json.loads(output_of(["cargo", "mutants", "--list", "--json", *files], TREE))
    compiled = switches.install(TREE, listed)
    print(f"{len(compiled)} of {len(listed)} mutants compile", flush=True)
    checks = []
    for command in commands():
        with tempfile.NamedTemporaryFile("r") as reached:
            passed, seconds = run(command, {"REACHED": reached.name}, 10)
            if passed:
                checks.append(Check(command, seconds, set(map(int, reached.read().split()))))
            else:
                print("left out, as it is slow or fails with no mutant:", *command[1:], flush=True)
    with shelve.open(str(WORK / "built"), "n") as built:
        built.update(checks=checks, names={number: listed[number]["name"] for number in sorted(compiled)})
    (WORK / "results").unlink(missing_ok=True)


def hunt(pattern: str, seconds: float) -> None:
    """Spends up to `seconds` more on each mutant not yet caught, on the checks likeliest to catch it for their cost.

    Those are the checks that reach much of its file, and that have caught its neighbours.
    """
    names, checks, tried, catcher = state()
    catches = Counter((place, check) for number, check in catcher.items() for place in places(names[number]))
    files = {number: places(name)[0] for number, name in names.items()}
    covers = [Counter(files[number] for number in check.reached) for check in checks]
    for number, name in names.items():
        if number in catcher or not re.search(pattern, name):
            continue
        file, function = places(name)
        untried = [index for index, check in enumerate(checks) if number in check.reached]
        untried = [index for index in untried if index not in tried[number]]
        promise = {index: 1 + 3 * catches[file, index] + 30 * catches[function, index] for index in untried}
        left = seconds
        for index in sorted(untried, key=lambda k: checks[k].seconds / promise[k] / covers[k][file] ** 3):
            if checks[index].seconds > left:
                continue
            passed, spent = run(checks[index].command, {"MUTANT": str(number)}, int(1.5 + 5 * checks[index].seconds))
            with (WORK / "results").open("a") as results:
                print(number, index, int(passed), file=results)
            left -= spent
            if not passed:
                catches.update([(file, index), (function, index)])
                break


def places(name: str) -> tuple[str, str]:
    """The file of a mutant, and its function."""
    file, *_ = name.split(":")
    function = name.rpartition(" in ")[2] if " in " in name else name.partition("replace ")[2].partition(" -> ")[0]
    return file, f"{file} {function}"


def state() -> tuple[dict[int, str], list[Check], dict[int, set[int]], dict[int, int]]:
    """The mutants, the checks, those tried on each mutant, and the one that caught it."""
    tried, catcher = defaultdict(set), {}
    (WORK / "results").touch()
    for line in (WORK / "results").read_text().splitlines():
        number, index, passed = map(int, line.split())
        tried[number].add(index)
        if not passed:
            catcher[number] = index
    with shelve.open(str(WORK / "built"), "r") as built:
        return built["names"], built["checks"], tried, catcher


def report(pattern: str) -> None:
    names, checks, tried, catcher = state()
    reached = set().union(*(check.reached for check in checks))
    counts = defaultdict(Counter)
    for number, name in names.items():
        if re.search(pattern, name):
            missed = "survived" if tried[number] else "untried" if number in reached else "unreached"
            fate = "caught" if number in catcher else missed
            counts[name.split("/")[1]][fate] += 1
            if fate != "caught":
                print(fate, number, name)
    for part, count in counts.items():
        print(f"{part}: {count.total()} mutants,", ", ".join(f"{n} {fate}" for fate, n in sorted(count.items())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["build", "hunt", "report"])
    parser.add_argument("pattern", nargs="?", default="", help="only the mutants whose names match")
    parser.add_argument("--seconds", type=float, default=0.5, help="CPU time for each mutant")
    arguments = parser.parse_args()
    os.environ["CARGO_TARGET_DIR"] = str(WORK / "target")
    match arguments.step:
        case "build":
            build()
        case "hunt":
            hunt(arguments.pattern, arguments.seconds)
        case "report":
            report(arguments.pattern)
