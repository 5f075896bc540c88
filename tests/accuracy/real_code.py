#!/usr/bin/env python3
"""Compare traces with the native stack at their raise, over the tests of published crates.

An error can only return through the functions that were running when it was raised. The stack
lists those, and owes nothing to the rules by which a trace is linked.
"""

import argparse
import doctest
import enum
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

WORKSPACE = Path(__file__).resolve().parents[2]
CRATES = {
    "anyhow": "1.0.98",
    "hexyl": "0.16.0",
    "mini-redis": "0.4.1",
    "nom": "7.1.3",
    "regex-syntax": "0.8.5",
    "roxmltree": "0.20.0",
    "rustc-demangle": "0.1.24",
    "semver": "1.0.26",
    "serde_json": "1.0.140",
    "sqlparser": "0.53.0",
    "tempfile": "3.20.0",
    "yaml-rust": "0.3.5",
}

HOP = re.compile(r"( +)[a-z -]+ at (\S+):(\d+):\d+ in (.+) \[SC-\w+\](?: \(link inferred\))?(?: \((\d+) times\))?")
CYCLE = re.compile(r" +these (\d+) hops, (\d+) times:")
FRAME = re.compile(r"^ +\d+: (.+?)(?: \(inlined\))?\n +at (\S+?):(\d+)(?::\d+)?$", re.M)
DOUBT = re.compile(r"\((link )?inferred\)|^ *(inferred|ambiguous):", re.M)


class Verdict(enum.Enum):
    EXACT = "Exact"
    INFERRED = "Inferred"
    MISSING = "Missing a function"
    CONTRADICTED = "Contradicted"


@dataclass(frozen=True)
class Place:
    """The function of a hop or a frame.

    Namesakes in one file are told apart by the line of their `fn`, which is 0 if it is not known.
    """

    file: Path
    name: str
    declared_at: int
    in_closure: bool = False

    def matches(self, other: "Place") -> bool:
        lines = {self.declared_at, other.declared_at} - {0}
        return (self.file, self.name) == (other.file, other.name) and len(lines) < 2


def own_name(path: str) -> str:
    """The name of the function that a symbol or a hop is in.

    >>> own_name("<app::Lexer<F> as core::Iterator>::next::<fn() -> u8>::{{closure}}")
    'next'
    """
    path, count = path.replace("->", ""), 1
    while count:
        path, count = re.subn(r"<[^<>]*>", "", path)
    names = [name for name in path.split("::") if name and not name.startswith("{")]
    return names[-1].removeprefix("r#") if names else ""


@functools.cache
def declarations(file: Path, name: str) -> list[int]:
    pattern = re.compile(rf"\bfn (r#)?{re.escape(name)}\b")
    lines = file.read_text(errors="replace").split("\n")
    return [number for number, line in enumerate(lines, 1) if pattern.search(line)]


def place(crate: Path, file: str, line: str, function: str) -> Place | None:
    """None outside the crate."""
    path, name = (crate / file).resolve(), own_name(function)
    if not path.is_relative_to(crate) or not path.is_file():
        return None
    above = [number for number in declarations(path, name) if number <= int(line)]
    return Place(path, name, max(above, default=0), "{closure" in function)


def spelled_out(report: str) -> list[tuple[str, str, str]]:
    """The file, line and function of each hop, with repeats unfolded.

    >>> hops = spelled_out('''
    ...   raised at a.rs:1:5 in app::f [SC-A] (2 times)
    ...   these 2 hops, 2 times:
    ...     propagated at a.rs:2:5 in app::g [SC-B]
    ...       | caught at a.rs:9:9 in a comment
    ...     re-raised at a.rs:3:5 in app::h [SC-C] (link inferred)
    ...   caught at a.rs:4:5 in app::main [SC-D]''')
    >>> "".join(line for _, line, _ in hops)
    '1123234'
    """
    hops: list[tuple[str, str, str]] = []
    length = rounds = end = 0
    for line in report.split("\n"):
        if cycle := CYCLE.fullmatch(line):
            length, rounds = int(cycle[1]), int(cycle[2])
            end = len(hops) + length
        elif hop := HOP.fullmatch(line):
            hops += [(hop[2], hop[3], hop[4])] * int(hop[5] or 1)
            if len(hops) == end:
                hops += hops[-length:] * (rounds - 1)
    return hops


def follows(hops: Sequence[Place], frames: Sequence[Place], is_cut: bool, may_skip: bool) -> bool:
    """Whether the hops go outward along the frames. A frame may have any number of hops.

    A closure's frame needs none, because its hops bear the name of the function around it.
    """
    reached = {0}  # how many hops the frames so far can account for
    for frame in frames:
        after = set(reached) if may_skip or frame.in_closure else set()
        for count in reached:
            while count < len(hops) and hops[count].matches(frame):
                count += 1
                after.add(count)
        if len(hops) in after:
            return True
        reached = after
    # Hops beyond the end of a stack that was cut short cannot be checked.
    return is_cut and any(reached)


def judge(hops: Sequence[Place], frames: Sequence[Place], is_cut: bool = False) -> Verdict:
    """The verdict on a trace that states no doubt. Frames come innermost first.

    >>> def verdict(hops: str, frames: str, is_cut: bool = False) -> str:
    ...     both = ([Place(Path(), name.lower(), 0, name.isupper()) for name in names] for names in (hops, frames))
    ...     return judge(*both, is_cut).name
    >>> verdict("abbc", "abcd"), verdict("ac", "aBc"), verdict("abz", "ab", is_cut=True)
    ('EXACT', 'EXACT', 'EXACT')
    >>> verdict("ac", "abc"), verdict("bc", "abc"), verdict("abc", "abbc")
    ('MISSING', 'MISSING', 'MISSING')
    >>> verdict("axc", "abc"), verdict("acb", "abc"), verdict("xa", "ab", is_cut=True)
    ('CONTRADICTED', 'CONTRADICTED', 'CONTRADICTED')
    """
    if follows(hops, frames, is_cut, may_skip=False):
        return Verdict.EXACT
    return Verdict.MISSING if follows(hops, frames, is_cut, may_skip=True) else Verdict.CONTRADICTED


def frames_of(crate: Path, stack: str) -> Iterator[Place]:
    for depth, (function, file, line) in enumerate(FRAME.findall(stack)):
        # The innermost is in generated code, whose line may be above the function's `fn`.
        if frame := place(crate, file, line if depth else "0", function):
            yield frame


def verdicts(crate: Path, output: str) -> Iterator[tuple[Verdict | str, str]]:
    """Each distinct trace with its verdict, or with the reason why it has none."""
    seen = set()
    for report in re.split(r"^(?:test .* \.\.\. )?smartcatch: ", output, flags=re.M)[1:]:
        trace, _, stack = report.partition("\nnative stack, innermost first")
        if "error trace, oldest first:" not in trace:
            continue
        spelled, is_doubted = spelled_out(trace), bool(DOUBT.search(trace))
        key = (tuple(spelled), is_doubted)
        if key in seen:
            continue
        seen.add(key)
        # A macro has no frame, and its place of use follows.
        in_functions = [hop for hop in spelled if not hop[2].endswith("!")]
        hops = [place(crate, *hop) or Place(Path(hop[0]), hop[2], 0) for hop in in_functions]
        frames = list(frames_of(crate, stack))
        if is_doubted:
            yield Verdict.INFERRED, report
        elif len(set(hops)) == 1 and all(map(hops[0].matches, frames[:1])):
            yield "never left their function", report
        elif not frames:
            yield "had no stack", report
        else:
            yield judge(hops, frames, "cut short" in stack.partition("\n")[0]), report


def cargo(arguments: Sequence[str], folder: Path) -> str:
    return subprocess.run(["cargo", *arguments], cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def build_command() -> str:
    output = cargo(["build", "--release", "-p", "cargo-smartcatch", "--message-format=json"], WORKSPACE)
    executables = [json.loads(line).get("executable") for line in output.splitlines()]
    return str(next(filter(None, reversed(executables))))


def fetch(name: str, version: str, copy: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "lib.rs").touch()
        Path(scratch, "Cargo.toml").write_text(
            '[package]\nname = "scratch"\nedition = "2021"\n[lib]\npath = "lib.rs"\n'
            f'[dependencies]\n{name} = {{ version = "={version}", default-features = false }}\n'
        )
        packages = json.loads(cargo(["metadata", "--format-version=1"], Path(scratch)))["packages"]
    manifest = next(each["manifest_path"] for each in packages if (each["name"], each["version"]) == (name, version))
    shutil.copytree(Path(manifest).parent, copy, ignore=shutil.ignore_patterns("rust-toolchain*"))


def run_tests(command: str, crate: Path) -> str:
    """All that the tests print. They run one at a time, so that reports stay whole."""
    options = ["--strict", "--stack", "--report=all", "--no-values"]
    tests = ["test", "--no-fail-fast", "--lib", "--tests", "--", "--nocapture", "--test-threads=1"]
    settings = {
        "CARGO_TARGET_DIR": str(crate.parent / "target"),
        "CARGO_INCREMENTAL": "0",
        "CARGO_PROFILE_DEV_OPT_LEVEL": "0",
        "CARGO_PROFILE_TEST_OPT_LEVEL": "0",
        "NO_COLOR": "1",
        "RUST_BACKTRACE": "0",
    }
    return subprocess.run(
        [command, "smartcatch", *options, *tests],
        cwd=crate,
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ).stdout


def row(name: str, counts: Counter[Verdict | str]) -> str:
    total = sum(counts[verdict] for verdict in Verdict)
    *shares, contradicted = (counts[verdict] for verdict in Verdict)
    # The last is a count, so that rounding cannot hide one.
    cells = [name, total, *(f"{share / total:.1%}" if total else "" for share in shares), contradicted]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", metavar="CRATE", help=f"some of: {', '.join(CRATES)}")
    parser.add_argument(
        "--command",
        type=os.path.abspath,
        help="the path of a cargo-smartcatch to use instead of building this workspace's",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(tempfile.gettempdir(), "smartcatch-real-code"),
        help="where to keep sources, builds and the reports of each verdict; outside any workspace",
    )
    options = parser.parse_args()
    if unknown := set(options.crates) - set(CRATES):
        parser.error(f"no version is known for {', '.join(sorted(unknown))}")
    if doctest.testmod().failed:
        return 2
    command, total, failed = options.command or build_command(), Counter[Verdict | str](), False
    print("| Crate | Paths | " + " | ".join(verdict.value for verdict in Verdict) + " |\n|---|--:|--:|--:|--:|--:|")
    for name in options.crates or CRATES:
        crate = options.out.resolve() / f"{name}-{CRATES[name]}"
        if not crate.exists():
            fetch(name, CRATES[name], crate)
        output = run_tests(command, crate)
        log = Path(f"{crate}.log")
        log.write_text(output)
        if "test result: " not in output:
            print(f"{name}: no test ran; see {log}", file=sys.stderr)
            failed = True
            continue
        judged = list(verdicts(crate, output))
        for kind in Verdict:
            reports = (report for verdict, report in judged if verdict == kind)
            Path(f"{crate}.{kind.name.lower()}.txt").write_text("\n".join(reports))
        counts = Counter(verdict for verdict, _ in judged)
        total += counts
        print(row(f"{name} {CRATES[name]}", counts), flush=True)
    print(row("All", total), end="\n\n")
    for reason, count in total.items():
        if isinstance(reason, str):
            print(f"Not counted: {count} paths that {reason}.")
    return int(failed or total[Verdict.CONTRADICTED] > 0 or total[Verdict.EXACT] == 0)


if __name__ == "__main__":
    sys.exit(main())
