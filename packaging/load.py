#!/usr/bin/env python3
"""Measures the daemon under load, against a model server on loopback. It needs Linux's /proc.

packaging/load.py --xc target/release/xc
"""

import argparse
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

DEMO = Path(__file__).parent / "demo"
DOCUMENT = (DEMO / "replies/00-requirements.md").read_text()
CALLS_PER_RUN = 5

# Reads from many subscriptions in a process of its own, so that it does not slow the timing.
SUBSCRIBERS = """
import selectors, socket, sys
selector, connections = selectors.DefaultSelector(), []
for n in range(200):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(sys.argv[1])
    call = '{"jsonrpc":"2.0","id":1,"method":"job.subscribe","params":{"job_id":%s}}\\n'
    connection.sendall((call % sys.argv[2]).encode())
    connections.append(connection)
    if n > 0:
        selector.register(connection, selectors.EVENT_READ)
print("ready", flush=True)
while True:
    for key, _ in selector.select():
        key.fileobj.recv(1 << 20)
"""


class Model(BaseHTTPRequestHandler):
    """Streams a document in `pieces`, over `seconds`."""

    seconds = 0.0
    pieces = 1

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        started = time.monotonic()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        lines = DOCUMENT.splitlines(keepends=True)
        for n in range(self.pieces):
            time.sleep(max(0, started + self.seconds * (n + 1) / self.pieces - time.monotonic()))
            self.send({"delta": {"content": DOCUMENT if n == 0 else lines[n % len(lines)]}})
        self.send({"delta": {}, "finish_reason": "stop"})
        self.wfile.write(b"data: [DONE]\n\n")

    def send(self, choice: object) -> None:
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request: object, client_address: object) -> None:
        """A cancelled job hangs up."""


@dataclass
class Project:
    program: Path
    root: Path

    def xc(self, *args: str) -> str:
        command = [str(self.program), *args]
        env = {"HOME": str(self.root.parent)}
        return subprocess.check_output(
            command, cwd=self.root, env=env, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ).decode()

    def timed(self, *args: str) -> float:
        started = time.perf_counter()
        self.xc(*args)
        return time.perf_counter() - started

    def add_specs(self, count: int) -> None:
        for n in range(count):
            spec = self.root / f".xchecker/specs/s{n}"
            spec.mkdir(parents=True)
            (spec / "problem_statement.txt").write_text("Export the report as CSV\n")

    def daemon(self, field: str) -> str:
        return str(json.loads(self.xc("daemon", "start", "--json"))[field])


@contextmanager
def project(program: Path, port: int, source: Path = DEMO / "project") -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(source, Path(scratch, "project"), symlinks=True))
        (root / ".git").mkdir(exist_ok=True)
        config = Path(scratch, ".config/xchecker/config.toml")
        config.parent.mkdir(parents=True)
        config.write_text(
            "daemon.max_jobs = 16\nbudget.daily_calls = 1000000\n"
            f'[llm]\nprovider = "openai-compatible"\n'
            f'openai = {{ model = "m", base_url = "http://127.0.0.1:{port}/v1" }}\n'
        )
        ours = Project(program.resolve(), root)
        try:
            yield ours
        finally:
            ours.xc("daemon", "stop", "--force")


def throughput(ours: Project) -> None:
    Model.seconds, Model.pieces = 1.0, 50
    ours.add_specs(32)
    seconds, ideal = ours.timed("run", "--all"), 32 / 16 * CALLS_PER_RUN
    print(f"32 specs, 16 at once, 1 s a call: {seconds:.2f} s, {seconds / ideal:.2f} of the ideal")


def subscribers(ours: Project) -> None:
    Model.seconds, Model.pieces = 0.0, 1
    ours.add_specs(2)
    ours.xc("run", "s0")

    def status() -> float:
        return statistics.median(ours.timed("status", "s0", "--json") for _ in range(300)) * 1000

    idle = status()
    Model.seconds, Model.pieces = 60.0, 3000
    job = json.loads(ours.xc("run", "s1", "--detach", "--json"))["jobs"][0]["job_id"]
    command = [sys.executable, "-c", SUBSCRIBERS, ours.daemon("endpoint"), str(job)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as readers:
        assert readers.stdout is not None
        readers.stdout.readline()
        time.sleep(15)  # Long enough to fill the socket of the one that never reads.
        busy = status()
        readers.kill()
    print(f"status: {idle:.1f} ms idle, {busy:.1f} ms with 200 subscribers to 50 events a second")


def footprint(pid: str) -> str:
    """Once the threads that served the last jobs have gone."""
    time.sleep(15)

    def switches() -> int:
        lines = (
            line
            for status in Path(f"/proc/{pid}/task").glob("*/status")
            for line in status.read_text().splitlines()
        )
        return sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)

    before = switches()
    time.sleep(5)
    pages = Path(f"/proc/{pid}/statm").read_text().split()[1:3]
    resident, shared = (int(count) * os.sysconf("SC_PAGESIZE") / 1e6 for count in pages)
    descriptors = len(os.listdir(f"/proc/{pid}/fd"))
    wakeups = switches() - before
    memory = f"{resident:.1f} MB ({resident - shared:.1f} of its own)"
    return f"{memory}, {descriptors} descriptors, {wakeups} wake-ups in 5 s"


def endurance(ours: Project) -> None:
    Model.seconds, Model.pieces = 0.0, 20
    ours.add_specs(100)
    pid = ours.daemon("pid")
    ours.xc("status")
    print(f"idle at first: {footprint(pid)}")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(ours.daemon("endpoint"))
        wire = connection.makefile("rw")

        def call(method: str, **params: object) -> object:
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=wire,
                flush=True,
            )
            return json.loads(wire.readline())["result"]

        for done in range(100, 5001, 100):
            for n in range(100):
                call("job.submit", request={"spec_id": f"s{n}", "goal": {"phase": "requirements"}})
            while any(state in json.dumps(call("job.list")) for state in ('"queued"', '"running"')):
                time.sleep(0.05)
            assert '"failed"' not in json.dumps(call("job.list"))
            if done in (500, 2500, 5000):
                print(f"idle after {done} jobs: {footprint(pid)}")


def main() -> None:
    measures = {measure.__name__: measure for measure in (throughput, subscribers, endurance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xc", type=Path, required=True)
    parser.add_argument("--only", choices=measures)
    args = parser.parse_args()

    server = Server(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name in [args.only] if args.only else measures:
        with project(args.xc, server.server_port) as ours:
            measures[name](ours)


if __name__ == "__main__":
    main()
