"""Writes every mutant that `cargo mutants` lists into one copy of the source, each behind a switch.

One build then serves them all, where `cargo mutants` would build once for each.
"""

import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

PARSER = Parser(Language(tree_sitter_rust.language()))
COMPARISONS = {"<", "<=", ">", ">=", "==", "!="}


@dataclass
class Site:
    """A piece of source, and the mutants of it, as their numbers and replacements."""

    genre: str
    node: Node
    mutants: dict[int, str] = field(default_factory=dict)


@dataclass
class Edit:
    """Text in place of the bytes from `start` to `end`. Edits at one place go by `order`."""

    start: int
    end: int
    order: tuple[int, int]
    text: str
    mutant: int | None = None


def offset(lines: list[bytes], place: dict[str, int]) -> int:
    before = sum(map(len, lines[: place["line"] - 1]))
    return before + len(lines[place["line"] - 1].decode()[: place["column"] - 1].encode())


def ancestors(node: Node | None) -> list[Node]:
    return [node, *ancestors(node.parent)] if node else []


def is_constant(node: Node) -> bool:
    modifiers = [child.text for child in node.children if child.type == "function_modifiers"]
    return node.type in {"const_item", "static_item", "const_block", "array_type"} or b"const" in modifiers


def site_of(genre: str, node: Node) -> Node | None:
    """The node that the switch wraps, unless the mutant cannot be chosen while the program runs."""
    around = ancestors(node)
    if any(map(is_constant, around)):
        return None
    match genre:
        case "FnValue":
            function = next(node for node in around if node.type == "function_item")
            result = function.child_by_field_name("return_type")
            return None if result and b"impl " in result.text else function.child_by_field_name("body")
        case "MatchArm":
            arm = next(node for node in around if node.type == "match_arm")
            patterns = [other.child_by_field_name("pattern") for other in arm.parent.named_children]
            has_wildcard = any(pattern and pattern.text == b"_" for pattern in patterns)
            return arm.child_by_field_name("pattern") if has_wildcard else None
        case "MatchArmGuard":
            return node
        case "BinaryOperator" | "UnaryOperator" if node.parent.type != "let_chain":
            return node.parent
    return None


def edits_of(site: Site) -> list[Edit]:
    node, length = site.node, site.node.end_byte - site.node.start_byte

    def before(text: str, mutant: int | None = None, skip: int = 0) -> Edit:
        outermost = site.genre == "MatchArmGuard"
        return Edit(node.start_byte + skip, node.start_byte + skip, (1 - skip, -length - outermost), text, mutant)

    def after(text: str, mutant: int | None = None) -> Edit:
        return Edit(node.end_byte, node.end_byte, (0, length + (site.genre == "MatchArmGuard")), text, mutant)

    def compared(opening: str, plain: str, mutated: str) -> list[Edit]:
        """A truth is reached by a mutant only where the mutant changes it, which finds the tests that can tell."""
        flip = " ^ (crate::switch::watched({0}) && ({1}) != truth_ && crate::switch::on({0}))"
        flips = [after(flip.format(number, mutated.format(new)), number) for number, new in site.mutants.items()]
        return [before(opening), after(f"{plain}; truth_"), *flips]

    mutants = site.mutants.items()
    if site.genre == "FnValue":
        return [before(f"if crate::switch::on({number}) {{ return {new}; }}", number, 1) for number, new in mutants]
    if site.genre == "MatchArm":
        return [after(f" if !crate::switch::on({number})", number) for number in site.mutants]
    if site.genre == "MatchArmGuard":
        return [*compared("({ let truth_ = ", "", "{}"), after("})")]
    operator = node.child_by_field_name("operator") or node.children[0]
    if operator.type in COMPARISONS:
        plain = f")) {{ (left_, right_) => {{ let truth_ = *left_ {operator.type} *right_"
        comma = Edit(operator.start_byte, operator.end_byte, (2, 0), "), &(")
        return [*compared("(match (&(", plain, "*left_ {} *right_"), comma, after("} })")]
    left = node.text[: operator.start_byte - node.start_byte].decode()
    right = node.text[operator.end_byte - node.start_byte :].decode()
    branches = [
        before(f"if crate::switch::on({number}) {{ ({left}{new}{right}) }} else ", number) for number, new in mutants
    ]
    return [before("("), *branches, before("{ "), after(" })")]


class Source:
    """One file, with the mutants of it that are still thought to compile."""

    def __init__(self, path: Path, mutants: dict[int, dict]):
        self.path, self.text = path, path.read_bytes()
        root, lines = PARSER.parse(self.text).root_node, self.text.splitlines(keepends=True)
        sites: dict[tuple[str, int], Site] = {}
        for number, mutant in mutants.items():
            start, end = (offset(lines, mutant["span"][side]) for side in ("start", "end"))
            if node := site_of(mutant["genre"], root.descendant_for_byte_range(start, end)):
                site = sites.setdefault((mutant["genre"], node.id), Site(mutant["genre"], node))
                site.mutants[number] = mutant["replacement"]
        self.sites = list(sites.values())

    def write(self) -> None:
        edits = [(edit, site) for site in self.sites if site.mutants for edit in edits_of(site)]
        output, done = bytearray(), 0
        self.written: list[tuple[range, Site, int | None]] = []
        for edit, site in sorted(edits, key=lambda pair: (pair[0].start, pair[0].order)):
            output += self.text[done : edit.start]
            start, done = len(output), edit.end
            output += edit.text.encode()
            self.written.append((range(start, len(output)), site, edit.mutant))
        self.path.write_bytes(output + self.text[done:])

    def drop_cause(self, offsets: list[int]) -> None:
        """Drops the mutant whose text an error points at, or else those of the nearest site around or before it."""
        for place, site, mutant in self.written:
            if mutant is not None and any(offset in place for offset in offsets):
                site.mutants.pop(mutant, None)
                return
        opened = [site for place, site, _ in self.written if place.start <= offsets[0]]
        unclosed = {id(site) for place, site, _ in self.written if place.stop > offsets[0]}
        nearest = [site for site in opened if id(site) in unclosed] or opened
        if nearest:
            nearest[-1].mutants.clear()


def install(tree: Path, listed: list[dict]) -> list[int]:
    """Puts the switches into the copy `tree`, and gives the numbers of the mutants that compile."""
    by_file = defaultdict(dict)
    for number, mutant in enumerate(listed):
        by_file[mutant["file"]][number] = mutant
    sources = {name: Source(tree / name, mutants) for name, mutants in by_file.items()}
    library = tree / "src/lib.rs"
    lints = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\nmod switch;"
    library.write_text(library.read_text().replace("#![deny(unsafe_code)]", lints))
    (tree / "src/switch.rs").write_text((Path(__file__).parent / "switch.rs").read_text())
    while True:
        for source in sources.values():
            source.write()
        command = ["cargo", "check", "--package", "certensor", "--lib", "--message-format=json"]
        check = subprocess.run(command, cwd=tree, capture_output=True, text=True, check=False)
        if check.returncode == 0:
            return remaining(sources)
        messages = [json.loads(line).get("message", {}) for line in check.stdout.splitlines()]
        errors = [message for message in messages if message.get("level") == "error" and message["spans"]]
        print(f"{len(errors)} errors from mutants that do not compile", flush=True)
        before = remaining(sources)
        for error in errors:
            drop_cause(sources, error)
        if remaining(sources) == before:
            raise SystemExit("".join(error["rendered"] for error in errors) or check.stderr)


def remaining(sources: dict[str, Source]) -> list[int]:
    return [number for source in sources.values() for site in source.sites for number in site.mutants]


def drop_cause(sources: dict[str, Source], error: dict) -> None:
    spans = sorted(map(outside_macros, error["spans"]), key=lambda span: not span["is_primary"])
    name = spans[0]["file_name"]
    if name in sources:
        sources[name].drop_cause([span["byte_start"] for span in spans if span["file_name"] == name])


def outside_macros(span: dict) -> dict:
    return outside_macros(span["expansion"]["span"]) if span["expansion"] else span
