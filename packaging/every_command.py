#!/usr/bin/env python3
"""Times every command that only reads, through the CLI, JSON-RPC, LSP and MCP.

    packaging/every_command.py --xc target/release/xc --sources ~/.cargo/registry/src

The large project has 1,000 specs, 10,000 receipts in one of them, and 20,000 files from --sources.
`--scale 0.1` makes a tenth of each, and `--scale 0` the demo alone.
"""

import argparse
import json
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any

from benchmark import DEMO, IDEA, Contender, add_receipts, set_up
from many_specs import REPLIES, renamed, write

SPEC = "spec-0000"
OF_ONE = ["status", "why", "history", "diff", "verify", "check", "trace", "task list", "task next"]
OF_ONE += ["gate", "export", "context", "project history", "qa coverage --no-snapshot", "qa impact"]
OF_ALL = ["status", "verify", "check", "gate --all", "project status", "project list", "context"]
OF_ALL += ["qa coverage --no-snapshot", "qa disputes", "doctor", "template list", "jobs", "locks"]
OF_ALL += ["budget", "trust --show", "watch --list", "daemon status"]
COMMANDS = [f"{it} {SPEC}" for it in OF_ONE] + [f"prompt {SPEC} --phase design"] + OF_ALL
COMMANDS += [f"run {SPEC} --dry-run"]
METHODS = [
    "spec.status",
    "spec.why",
    "spec.trace",
    "task.next",
    "spec.list",
    "spec.check",
    "qa.coverage",
]
QUESTIONS = ["hover", "definition", "references", "documentSymbol", "inlayHint", "codeLens"]
TOOLS = {tool: {"spec": SPEC} for tool in ["status", "check", "trace", "next_task", "coverage"]}
TOOLS |= {"context": {"query": IDEA.decode()}}

Timer = Callable[[], float]


def fill(ours: Contender, sources: Path, scale: float) -> None:
    files = (
        it
        for it in sorted(sources.rglob("*"))
        if it.suffix in {".rs", ".c", ".h", ".md"} and it.is_file()
    )
    for file, _ in zip(files, range(round(20_000 * scale))):
        copy = ours.project / "src" / file.relative_to(sources)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    specs = [f"spec-{number:04}" for number in range(max(1, round(1000 * scale)))]
    state = ours.project / ".xchecker"
    write(state / "config.toml", '[llm]\nprovider = "replay"\nreplay.dir = ".xchecker/replay"\n')
    for spec in specs:
        write(state / "specs" / spec / "problem_statement.txt", IDEA.decode())
        for reply in REPLIES:
            write(state / "replay" / spec / reply.name, renamed(reply.read_text(), spec))
    ours.run("run", "--all")
    add_receipts(state / "specs" / SPEC, round(10_000 * scale))
    listed = "".join(f"- id: {spec}\n  added: 2027-01-01T00:00:00Z\n" for spec in specs)
    write(ours.project / "workspace.yaml", f"version: '1'\nname: many\nspecs:\n{listed}")


class Peer:
    """One side of JSON-RPC: a message a line, or with `has_headers` as LSP frames it."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], has_headers: bool = False) -> None:
        self.reader, self.writer, self.has_headers = reader, writer, has_headers

    def send(self, **message: Any) -> None:
        text = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.writer.write(
            b"Content-Length: %d\r\n\r\n%s" % (len(text), text)
            if self.has_headers
            else text + b"\n"
        )
        self.writer.flush()

    def time(self, method: str, params: Any) -> float:
        started = time.perf_counter()
        self.send(id="timed", method=method, params=params)
        while True:
            text = self.reader.readline()
            if self.has_headers and self.reader.readline():
                text = self.reader.read(int(text.split(b":")[1]))
            elapsed, answer = (time.perf_counter() - started) * 1000, json.loads(text)
            if answer.get("id") == "timed":
                if "error" in answer or b'"isError":true' in text:
                    raise SystemExit(f"{method}: {answer}")
                return elapsed


def server(ours: Contender, verb: str, stack: ExitStack) -> Peer:
    pipe = subprocess.PIPE
    child = stack.enter_context(
        subprocess.Popen(
            [ours.program, verb], cwd=ours.project, env=ours.env, stdin=pipe, stdout=pipe
        )
    )
    assert child.stdout and child.stdin
    peer = Peer(child.stdout, child.stdin, verb == "lsp")
    client = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "timer", "version": "1"}}
    peer.time("initialize", {"capabilities": {}, **client})
    peer.send(method="initialized" if verb == "lsp" else "notifications/initialized", params={})
    return peer


def served(ours: Contender, stack: ExitStack) -> Iterator[tuple[str, Timer]]:
    ours.run("daemon", "start")
    connection = stack.enter_context(socket.socket(socket.AF_UNIX))
    connection.connect(
        json.loads((ours.project / ".xchecker/run/endpoint.json").read_text())["endpoint"]
    )
    daemon = Peer(
        stack.enter_context(connection.makefile("rb")),
        stack.enter_context(connection.makefile("wb")),
    )
    for method in METHODS:
        params = {"spec_id": SPEC, "request": {"snapshot": False}, "caller": {"env": ours.env}}
        yield f"RPC `{method}`", partial(daemon.time, method, params)
    editor = server(ours, "lsp", stack)
    file = ours.project / ".xchecker/specs" / SPEC / "artifacts/00-requirements.md"
    document = {"uri": file.as_uri(), "text": file.read_text()}
    editor.send(method="textDocument/didOpen", params={"textDocument": document})
    line = next(n for n, text in enumerate(document["text"].splitlines()) if text.startswith("1. "))
    place = {"textDocument": {"uri": file.as_uri()}, "position": {"line": line, "character": 0}}
    for question in QUESTIONS:
        yield f"LSP `{question}`", partial(editor.time, f"textDocument/{question}", place)
    agent = server(ours, "mcp", stack)
    for tool, arguments in TOOLS.items():
        yield (
            f"MCP `{tool}`",
            partial(agent.time, "tools/call", {"name": tool, "arguments": arguments}),
        )


def with_no_daemon(ours: Contender, timer: Timer) -> float:
    ours.run("daemon", "stop")
    return timer()


def median(timer: Timer, runs: int) -> str:
    """The first run is not counted, so that no figure depends on what the system has cached."""
    return f"{statistics.median([timer() for _ in range(runs + 1)][1:]):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--xc", type=Path, required=True)
    parser.add_argument("--sources", type=Path, required=True)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--keep", type=Path, help="make the project there, or use the one that is")
    parser.add_argument("--warm-only", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        scratch = args.keep or Path(temporary)
        ours = Contender(
            args.xc.resolve(), scratch / "project", {"HOME": str(scratch), "PATH": "/usr/bin:/bin"}
        )
        stack.callback(ours.run, "daemon", "stop")
        if not ours.project.exists():
            fill(set_up(args.xc, DEMO / "project", scratch), args.sources, args.scale)
        print("| Command | Warm, ms | With --json | Cold |\n|---|---|---|---|")
        for command in COMMANDS:
            timer, cold = partial(ours.run, *command.split()), ""
            if not args.warm_only:
                cold = median(partial(with_no_daemon, ours, timer), 3)
            as_json = median(partial(timer, "--json"), args.runs)
            print(
                f"| `xc {command}` | {median(timer, args.runs)} | {as_json} | {cold} |", flush=True
            )
        for name, asked in served(ours, stack):
            print(f"| {name} | {median(asked, args.runs)} | | |", flush=True)


if __name__ == "__main__":
    main()
