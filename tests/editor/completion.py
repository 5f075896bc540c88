#!/usr/bin/env python3
"""Check that rust-analyzer completes half-typed code the same way with and without the attribute.

It needs `rust-analyzer` on the path, and a toolchain with the standard library's sources.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

WORKSPACE = Path(__file__).resolve().parents[2]
ATTRIBUTE = "#[smartcatch::smartcatch]"
SOURCE = """\
pub struct Port { pub number: u16 }
pub fn port(text: &str) -> std::io::Result<Port> { Err(std::io::Error::other(text)) }
ATTRIBUTE
pub async fn serve(address: &str) -> std::io::Result<u16> {
    let first = port(address)?;
    TYPED
    Ok(first.number)
}
"""
# What has been typed, with `$` at the cursor, and a name that must be offered there.
CASES = {
    "address.$": "trim",
    "address.tr$;": "trim",
    "let n = port(address)?.$": "number",
    "let n = port(address)?.nu$;": "number",
    "port(address).ma$?;": "map_err",
    "port(addr$)?;": "address",
    "let n = fi$;": "first",
    "let n = $": "first",
    "std::fs::$": "read_to_string",
    "std::fs::re$(address)?;": "read_to_string",
    "if let Err(error) = port(address) { error.$ }": "kind",
    "match port(address) { Err(error) => return Err(error.ki$), _ => {} }": "kind",
    "port(address).map_err(|error| error.$)?;": "kind",
    "port(address).or_else(|error| port(error.to_s$))?;": "to_string",
    'println!("{}", port(address)?.nu$);': "number",
    "return Ok(Port { nu$ }.number);": "number",
}


class Server:
    def __init__(self, root: Path) -> None:
        self.process = subprocess.Popen(["rust-analyzer"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.file = {"uri": (root / "lib.rs").as_uri()}
        self.count = 0
        self.ask(
            "initialize",
            rootUri=root.as_uri(),
            capabilities={"experimental": {"serverStatusNotification": True}},
            initializationOptions={"checkOnSave": False, "cachePriming": {"enable": False}},
        )
        self.tell("initialized")
        while not self.receive().get("params", {}).get("quiescent"):
            pass
        self.tell("textDocument/didOpen", textDocument=self.file | {"languageId": "rust", "version": 0, "text": ""})

    def send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> dict[str, Any]:
        length = int(self.process.stdout.readline().partition(b":")[2])
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(length))

    def tell(self, method: str, **params: Any) -> None:
        self.send(method=method, params=params)

    def ask(self, method: str, **params: Any) -> Any:
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        while (answer := self.receive()).get("id") != self.count or "method" in answer:
            pass
        # An edit cancels the requests that are under way.
        is_cancelled = answer.get("error", {}).get("code") == -32801
        return self.ask(method, **params) if is_cancelled else answer["result"]

    def ask_at_cursor(self, method: str, text: str) -> Any:
        change = {"text": text.replace("$", "")}
        self.tell("textDocument/didChange", textDocument=self.file | {"version": self.count}, contentChanges=[change])
        before = text.partition("$")[0].split("\n")
        return self.ask(method, textDocument=self.file, position={"line": len(before) - 1, "character": len(before[-1])})

    def offers(self, typed: str, attribute: str) -> set[str]:
        found = self.ask_at_cursor("textDocument/completion", SOURCE.replace("TYPED", typed).replace("ATTRIBUTE", attribute))
        return {item.get("filterText", item["label"]) for item in (found or {"items": []})["items"]}

    def runs_the_attribute(self) -> bool:
        """Only the attribute itself can take the mark off a statement."""
        text = f"{ATTRIBUTE.replace('::', '::$')} fn marked() {{ #[smartcatch::skip] kept(); }}"
        expansion = (self.ask_at_cursor("rust-analyzer/expandMacro", text) or {}).get("expansion", "")
        return "kept" in expansion and "skip" not in expansion


def holds(server: Server, typed: str, wanted: str) -> bool:
    plain, marked = server.offers(typed, ""), server.offers(typed, ATTRIBUTE)
    is_whole = wanted in marked and plain <= marked and not any(name.startswith("__") for name in marked - plain)
    if not is_whole:
        print(f"{typed}: lost {sorted((plain | {wanted}) - marked)[:8]}, gained {sorted(marked - plain)[:8]}")
    return is_whole


def main() -> int:
    os.environ.setdefault("CARGO_TARGET_DIR", str(WORKSPACE / "target/editor"))
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "lib.rs").touch()
        (root / "Cargo.lock").write_bytes((WORKSPACE / "Cargo.lock").read_bytes())
        (root / "Cargo.toml").write_text(
            f'package = {{ name = "typed", edition = "2024" }}\nlib.path = "lib.rs"\n'
            f"dependencies.smartcatch.path = '{WORKSPACE / 'runtime'}'\n"
        )
        server = Server(root)
        try:
            if not server.runs_the_attribute():
                sys.exit("rust-analyzer does not expand the attribute")
            held = sum(holds(server, typed, wanted) for typed, wanted in CASES.items())
        finally:
            server.process.kill()
    print(f"completion: {held} of {len(CASES)} places lose no name to the attribute, and gain none of its own")
    return int(held < len(CASES))


if __name__ == "__main__":
    sys.exit(main())
