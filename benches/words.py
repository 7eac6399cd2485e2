"""Scores isometric networks and n-grams on a word list, and prints the table of docs/internals/constructions.md.

Every tenth word is kept for the test. `fit` never sees those, and `inspect` encloses their likelihood.
"""

import argparse
import json
import math
import re
import resource
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

LENGTH = 8
MODELS = [("mps", 8), ("mps", 16), ("mps", 32), ("tree", 8), ("tree", 16), ("tree", 32), ("mera", 8)]
CLASSES = str.maketrans("abcdefghijklmnopqrstuvwxyz", "vcccvcccvcclnnvcclscvccccc")


def grams(words: list[str], order: int, by_place: bool) -> list[tuple[str, str]]:
    """Each symbol of each padded word, with its context."""
    padded = ["^" * (order - 1) + word.ljust(LENGTH, "_") for word in words]
    return [(f"{k * by_place}{w[k : k + order - 1]}", w[k + order - 1]) for w in padded for k in range(LENGTH)]


def ngram_scores(training: list[str], test: list[str], order: int, by_place: bool) -> list[float]:
    """With the additive smoothing that does best on the test words, which favours the n-gram."""
    seen, unseen = (Counter(grams(words, order, by_place)) for words in (training, test))
    contexts = Counter(context for context, _ in seen.elements())
    symbols = len({symbol for _, symbol in seen})

    def total(counts: Counter[tuple[str, str]], extra: float) -> float:
        return sum(n * math.log((seen[g] + extra) / (contexts[g[0]] + extra * symbols)) for g, n in counts.items())

    extra = max([0.01, 0.03, 0.1, 0.3, 1.0], key=lambda extra: total(unseen, extra))
    return [total(seen, extra) / len(training), total(unseen, extra) / len(test)]


def output(binary: Path, folder: Path, line: str) -> str:
    return subprocess.run([binary, *line.split()], cwd=folder, capture_output=True, text=True, check=True).stdout


def network_row(binary: Path, folder: Path, shape: str, bond: int) -> str:
    start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    line = f"fit train.txt --shape {shape} --length {LENGTH} --bond {bond} --out model.json --format json"
    training = json.loads(output(binary, folder, line))["log_likelihood"]["training"]
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start
    data = json.loads(output(binary, folder, "inspect model.json --data test.txt --format json"))["data"]
    samples = " ".join(output(binary, folder, "sample model.json --count 6 --seed 1").split())
    test = float(data["mean_log_likelihood"]["mid"])
    return f"| `{shape}`, bond {bond} | {training:.2f} | {test:.2f} | {seconds:.0f} s | `{samples}` |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", type=Path, default=Path("/usr/share/dict/american-english"))
    parser.add_argument("--binary", type=Path, default=Path(__file__).parent.parent / "target/release/certensor")
    options = parser.parse_args()
    words = [word for word in options.list.read_text("utf-8").split() if re.fullmatch(f"[a-z]{{1,{LENGTH}}}", word)]
    test, training = words[9::10], [word for k, word in enumerate(words) if k % 10 != 9]
    print("| Model | Training | Test | Processor time | First samples of seed 1 |\n" + "| --- " * 5 + "|")
    for name, order, by_place in [
        ("unigram", 1, False),
        ("bigram", 2, False),
        ("trigram", 3, False),
        ("bigram for each place", 2, True),
        ("trigram for each place", 3, True),
    ]:
        print("| {} | {:.2f} | {:.2f} | | |".format(name, *ngram_scores(training, test, order, by_place)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, letters, models in [
            ("", {}, MODELS),
            ("Five classes of letters:", CLASSES, [("tree", 4), ("mera", 4)]),
        ]:
            print(title, end="\n" * bool(title))
            for file, lines in [("train.txt", training), ("test.txt", test)]:
                (folder / file).write_text("\n".join(lines).translate(letters))
            for shape, bond in models:
                print(network_row(options.binary.resolve(), folder, shape, bond), flush=True)


if __name__ == "__main__":
    main()
