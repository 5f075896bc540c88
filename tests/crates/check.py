#!/usr/bin/env python3
"""Check that published crates behave the same way under `cargo smartcatch`.

hundred            the dependencies of hundred/ are all traced, and none gains a warning
suites [CRATE...]  the tests of some crates end the same way, plain and traced
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKSPACE = HERE.parents[1]
# Outside the workspace, which cargo would take the published packages to be members of.
WORK = Path(tempfile.gettempdir()) / "smartcatch-crates"
TRACED = ["cargo", "smartcatch", "--strict", "--values"]
# Set where this script is called as the compiler's wrapper: the folder for each crate's warnings.
WARNINGS = "HUNDRED_WARNINGS"
# They only re-export other crates, which are traced.
FACADES = {"clap", "futures"}
SUITES = {
    "async-channel": "2.3.1",
    "bytes": "1.10.1",
    "csv": "1.3.1",
    "getopts": "0.2.21",
    "glob": "0.3.2",
    "http": "1.6.0",
    "json": "0.12.4",
    "lexopt": "0.3.1",
    "walkdir": "2.5.0",
    "xml-rs": "0.8.26",
}


def compile_with_warnings(command: list[str], folder: Path) -> int:
    """Runs the compiler with the lints that cargo turns off for a registry's crates, and keeps what they say.

    This sees the messages for the traced copy itself, which the command may replace with the original's.
    """
    if "--emit=dep-info,metadata" not in command:
        os.execvp(command[0], command)
    if "--cap-lints" in command:
        command[command.index("--cap-lints") + 1] = "warn"
    ran = subprocess.run(command, stderr=subprocess.PIPE, text=True, close_fds=False)
    sys.stderr.write(ran.stderr)
    messages = [json.loads(line) for line in ran.stderr.splitlines() if line.startswith("{")]
    warnings = [summary(message) for message in messages if message.get("level") == "warning" and message["spans"]]
    build = "traced" if "--cfg=__smartcatch" in command else "plain"
    package = "{CARGO_PKG_NAME}@{CARGO_PKG_VERSION}".format_map(os.environ)
    (folder / f"{package}.{build}").write_text(json.dumps(warnings))
    return ran.returncode


def summary(warning: dict) -> str:
    """Without the column, which an attribute on the same line moves."""
    span = next(span for span in warning["spans"] if span["is_primary"])
    file = re.sub(r".*/registry/src/[^/]+/", "", span["file_name"])
    return f"{file}:{span['line_start']}: {warning['message']}"


def warnings_of(cargo: Sequence[str], build: str) -> dict[str, Counter[str]]:
    """The warnings of each package that was compiled in this way. They last as long as its build."""
    folder = WORK / f"hundred-{build}"
    folder.mkdir(exist_ok=True)
    settings = {"RUSTC_WRAPPER": str(HERE / "check.py"), WARNINGS: str(folder), "CARGO_TARGET_DIR": str(folder / "target")}
    if subprocess.run([*cargo, "check", "--locked", "--keep-going"], cwd=HERE / "hundred", env=os.environ | settings).returncode:
        sys.exit(f"the {build} build failed")
    return {file.stem: Counter(json.loads(file.read_text())) for file in folder.glob(f"*.{build}")}


def hundred() -> bool:
    listed = tomllib.loads((HERE / "hundred/Cargo.toml").read_text())["dependencies"].keys()
    plain = warnings_of(["cargo"], "plain")
    traced = warnings_of([*TRACED, "--deps=all"], "traced")
    gained = [warning for package in sorted(traced) for warning in (traced[package] - plain[package]).elements()]
    # An attribute can change which of two glob imports counts. The command then shows the original's warnings.
    replaced = [warning for warning in gained if re.search(r"unused import: `.*\*`", warning)]
    gained = [warning for warning in gained if warning not in replaced]
    print("unused globs that only the copy has:", dict(Counter(warning.partition("/")[0] for warning in replaced)))
    for warning in gained:
        print(f"gained: {warning}")
    untraced = plain.keys() - traced.keys() - {"hundred@0.0.0"}
    print("nothing to trace:", *sorted(untraced))
    missed = listed - {package.partition("@")[0] for package in traced}
    print(
        f"hundred: {len(listed) - len(missed)} of {len(listed)} traced, and {len(traced)} with their dependencies; "
        f"{sum(warnings.total() for warnings in plain.values())} warnings before, {len(gained)} gained"
    )
    return not gained and missed <= FACADES


def published(name: str, version: str) -> Path:
    """A copy of the package, as the registry has it."""
    copy = WORK / f"{name}-{version}"
    if not copy.exists():
        with tempfile.TemporaryDirectory() as user:
            Path(user, "lib.rs").touch()
            Path(user, "Cargo.toml").write_text(
                f'package = {{ name = "user", edition = "2024" }}\nlib.path = "lib.rs"\ndependencies.{name} = "={version}"\n'
            )
            packages = json.loads(output(["cargo", "metadata", "-q", "--format-version=1"], Path(user)))["packages"]
        manifest = next(p["manifest_path"] for p in packages if (p["name"], p["version"]) == (name, version))
        shutil.copytree(Path(manifest).parent, copy, ignore=shutil.ignore_patterns("rust-toolchain*"))
    return copy


def output(command: Sequence[str], folder: Path) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def results(cargo: Sequence[str], package: Path, build: str) -> Counter[tuple[str, str]]:
    """Each test with its result, and cargo's exit code."""
    command = [*cargo, "test", "--lib", "--tests", "--no-fail-fast"]
    settings = {"CARGO_TARGET_DIR": str(WORK / "suites"), "RUST_BACKTRACE": "0"}
    ran = subprocess.run(command, cwd=package, env=os.environ | settings, capture_output=True, text=True, errors="replace")
    (WORK / f"{package.name}.{build}.log").write_text(ran.stderr + ran.stdout)
    return Counter([*re.findall(r"^test (.+) \.\.\. (\w+)", ran.stdout, re.M), ("cargo", f"exit {ran.returncode}")])


def suite(name: str) -> bool:
    package = published(name, SUITES[name])
    plain, traced = results(["cargo"], package, "plain"), results(TRACED, package, "traced")
    counts = Counter(result for _, result in traced.elements())
    sites = len(output([*TRACED, "sites"], package).splitlines())
    print(f"{package.name}: {sites} sites, {counts['ok']} passed, {counts['FAILED']} failed", flush=True)
    for build, only in ("plain", plain - traced), ("traced", traced - plain):
        for test, result in list(only)[:5]:
            print(f"  only {build}: {test}: {result}")
    return plain == traced and counts["ok"] > 0 and sites > 0


def suites(names: Sequence[str]) -> bool:
    same = sum(map(suite, names))
    print(f"suites: {same} of {len(names)} unchanged; the logs are in {WORK}")
    return same == len(names)


def use_this_command() -> None:
    messages = output(["cargo", "build", "-q", "--release", "-p", "cargo-smartcatch", "--message-format=json"], WORKSPACE)
    command = [program for line in messages.splitlines() if (program := json.loads(line).get("executable"))][-1]
    # A copy, so that the workspace can be built again during a long run.
    (WORK / "bin").mkdir(parents=True, exist_ok=True)
    os.replace(shutil.copy2(command, WORK / "bin/next"), WORK / "bin/cargo-smartcatch")
    os.environ["PATH"] = f"{WORK / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ.update(CARGO_INCREMENTAL="0", CARGO_PROFILE_DEV_DEBUG="0")


def main(words: list[str]) -> int:
    if folder := os.environ.get(WARNINGS):
        return compile_with_warnings(words, Path(folder))
    match words:
        case ["hundred"]:
            use_this_command()
            return int(not hundred())
        case ["suites", *names] if SUITES.keys() >= set(names):
            use_this_command()
            return int(not suites(names or list(SUITES)))
    sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
