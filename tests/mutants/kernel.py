"""Drops each condition of the kernel in turn, and lists those that no test of the kernel misses.

See docs/internals/testing.md.
"""

import argparse
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from run import ROOT, TREE, WORK, output_of, run
from switches import PARSER, ancestors, is_constant
from tree_sitter import Node

SOURCE = "crates/kernel/src"
HARMLESS = Path(__file__).with_name("harmless.txt")
# A mutant is reached only where it changes a value, which finds the tests that can tell.
FORCED = """
pub fn forced<T: PartialEq>(number: usize, to: T, value: T) -> T {
    if watched(number) && value != to && on(number) { to } else { value }
}
"""
TESTS = {b"filter", b"all", b"is_some_and", b"is_none_or"}


def conjuncts(node: Node) -> Iterator[Node]:
    if node.type == "let_chain" or node.type == "binary_expression" and node.children[1].type == "&&":
        for child in node.named_children:
            yield from conjuncts(child)
    elif node.type not in {"let_condition", "line_comment"}:
        yield node


def sites(node: Node) -> Iterator[tuple[Node, str]]:
    """The conditions that stand directly in a node, each with the value that drops it."""
    field = node.child_by_field_name
    match node.type:
        case "match_pattern" | "if_expression" if field("condition"):
            yield from ((part, "true") for part in conjuncts(field("condition")))
            if node.type == "if_expression" and b"let " not in field("condition").text:
                yield field("condition"), "false"
        case "binary_expression" if node.children[1].type == "&&":
            yield from ((part, "true") for part in conjuncts(node))
        case "binary_expression" if node.children[1].type == "||":
            yield from ((field(side), "false") for side in ("left", "right"))
        case "field_expression" if field("field").text in {b"then", b"then_some"} and node.next_sibling:
            yield from [(field("value"), "true")] if node.next_sibling.type == "arguments" else []
        case "call_expression" if field("arguments").named_child_count == 1:
            name, argument = re.split(rb"[.\s]", field("function").text)[-1], field("arguments").named_children[0]
            if name in TESTS and argument.type == "closure_expression":
                yield argument.child_by_field_name("body"), "true"
            elif name == b"Term::all" and argument.type == "array_expression":
                yield from ((part, "crate::term::Term::ONE") for part in argument.named_children)
            elif name == b"need":
                yield argument, "crate::term::Term::ONE"
        case "scoped_identifier" if node.text in {b"Round::Up", b"Round::Down"}:
            yield node, "Round::Nearest"


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.named_children:
        yield from descendants(child)


def install(path: Path, names: list[str]) -> None:
    """Puts a switch on each condition of a file, and appends its name."""
    text, edits = path.read_bytes(), []
    nodes = descendants(PARSER.parse(text.partition(b"#[cfg(test)]")[0]).root_node)
    for node, value in {(site[0].id, site[1]): site for each in nodes for site in sites(each)}.values():
        around = ancestors(node)
        functions = [
            outer.child_by_field_name("name").text.decode() for outer in around if outer.type == "function_item"
        ]
        if functions and not any(map(is_constant, around)):
            length = node.end_byte - node.start_byte
            edits.append((node.start_byte, 1, -length, f"crate::switch::forced({len(names)}, {value}, "))
            edits.append((node.end_byte, 0, length, ")"))
            condition = " ".join(node.text.decode().split())[:100]
            name = f"{path.relative_to(TREE / SOURCE)} {functions[0]}: {condition} -> {value.rpartition(':')[2]}"
            names.append(name + "'" * sum(other.rstrip("'") == name for other in names))
    for place, *_, insertion in sorted(edits, reverse=True):
        text = text[:place] + insertion.encode() + text[place:]
    path.write_bytes(text)


def build() -> tuple[list[str], str]:
    """The names of the mutants, and the program that holds the tests."""
    shutil.rmtree(TREE, ignore_errors=True)
    for name in output_of(["git", "ls-files"], ROOT).splitlines():
        (TREE / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, TREE / name)
    names: list[str] = []
    for path in sorted((TREE / SOURCE).rglob("*.rs")):
        install(path, names)
    library = TREE / SOURCE / "lib.rs"
    library.write_text(library.read_text().replace("#![forbid(unsafe_code)]", "#![allow(warnings)]\nmod switch;"))
    (TREE / SOURCE / "switch.rs").write_text(Path(__file__).with_name("switch.rs").read_text() + FORCED)
    command = ["cargo", "test", "--no-run", "--package", "certensor-search", "--test", "kernel"]
    built = output_of([*command, "--message-format=json-render-diagnostics"], TREE)
    return names, next(filter(None, (json.loads(line).get("executable") for line in built.splitlines())))


def hunt(pattern: str, most_seconds: float) -> int:
    """Prints each mutant that survives and is not known to be harmless, and counts them."""
    names, program = build()
    tests = []
    for test in re.findall(r"^(\S+): test$", output_of([program, "--list"], TREE), re.MULTILINE):
        with tempfile.NamedTemporaryFile("r") as reached:
            passed, seconds = run([program, "--exact", test], {"REACHED": reached.name}, 60)
            assert passed, f"{test} fails with no mutant"
            tests.append((seconds, test, set(map(int, reached.read().split()))))
    harmless = set(HARMLESS.read_text().splitlines())
    chosen = [number for number, name in enumerate(names) if re.search(pattern, name)]
    survivors, tried = 0, [number for number in chosen if names[number] not in harmless]
    for number in tried:
        reaching = sorted(test[:2] for test in tests if number in test[2] and test[0] <= most_seconds)
        setting = {"MUTANT": str(number)}
        if all(run([program, "--exact", test], setting, int(2 + 4 * seconds))[0] for seconds, test in reaching):
            survivors += 1
            print(names[number], flush=True)
    print(
        f"{len(chosen)} mutants: {len(tried) - survivors} caught, {len(chosen) - len(tried)} harmless, {survivors} left"
    )
    return survivors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the mutants whose names match")
    parser.add_argument("--seconds", type=float, default=60, help="leave out the tests that take longer")
    arguments = parser.parse_args()
    os.environ["CARGO_TARGET_DIR"] = str(WORK / "target")
    os.environ["RUST_BACKTRACE"] = "0"
    raise SystemExit(hunt(arguments.pattern, arguments.seconds) > 0)
