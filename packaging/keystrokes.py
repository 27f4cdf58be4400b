#!/usr/bin/env python3
"""Times `xc lsp` from a keystroke to its diagnostics, among many specs and while jobs run.

packaging/keystrokes.py --xc target/release/xc
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import IO, Any

from benchmark import DEMO, Contender, set_up
from many_specs import fill_ours

TASK = "- [ ] {}. Build it\n  - Files: `README.md`\n  - Test it\n  - _Requirements: 1.1, 2.2_\n"


def send(pipe: IO[bytes], **message: Any) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    pipe.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    length = int(pipe.readline().split()[1])
    pipe.readline()
    return pipe.read(length)


def keystrokes(ours: Contender, document: Path, count: int) -> list[float]:
    """Each one makes a mistake of its own, which the diagnostics must name."""
    text, uri = "".join(TASK.format(task) for task in range(1, 251)), document.as_uri()
    command: list[str | Path] = [ours.program, "lsp"]
    with subprocess.Popen(
        command, cwd=ours.project, env=ours.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        assert server.stdin and server.stdout
        send(server.stdin, id=1, method="initialize", params={"capabilities": {}})
        send(server.stdin, method="initialized", params={})
        opened = {"textDocument": {"uri": uri, "text": text}}
        send(server.stdin, method="textDocument/didOpen", params=opened)
        times = []
        for number in range(count):
            typed = [{"text": f"{text}  - _Requirements: 9.{number}_\n"}]
            changed = {"textDocument": {"uri": uri}, "contentChanges": typed}
            started = time.perf_counter()
            send(server.stdin, method="textDocument/didChange", params=changed)
            while b"no criterion 9.%d," % number not in receive(server.stdout):
                pass
            times.append((time.perf_counter() - started) * 1000)
            time.sleep(0.03)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--xc", type=Path, required=True)
    parser.add_argument("--specs", type=int, default=1000)
    args = parser.parse_args()
    specs = [f"spec-{number:04}" for number in range(args.specs)]
    is_over = threading.Event()

    def keep_running(spec: str) -> None:
        while not is_over.is_set():
            ours.run("resume", spec, "--phase", "requirements", "--fresh")

    with tempfile.TemporaryDirectory() as scratch:
        ours = set_up(args.xc, DEMO / "project", Path(scratch))
        document = ours.project / ".xchecker/specs" / specs[0] / "artifacts/20-tasks.md"
        workers = [threading.Thread(target=keep_running, args=[spec]) for spec in specs[1:3]]
        try:
            fill_ours(ours, specs)
            for name, starting in (("idle", []), ("two jobs at a time", workers)):
                for worker in starting:
                    worker.start()
                times = keystrokes(ours, document, 200)
                slow = statistics.quantiles(times, n=20)[-1]
                print(f"{name}: {statistics.median(times):.1f} ms; 95% within {slow:.1f} ms")
        finally:
            is_over.set()
            for worker in filter(threading.Thread.is_alive, workers):
                worker.join()
            ours.run("daemon", "stop")


if __name__ == "__main__":
    main()
