#!/usr/bin/env python3
"""Times a watch, and the commands that read a spec's past, against a model server on loopback.

packaging/watch_speed.py --xc target/release/xc [--project DIR]
"""

import argparse
import shutil
import statistics
import threading
import time
from pathlib import Path
from queue import Queue

from load import DEMO, Model, Project, Server, project

SETTLE = 0.5
HOOK = """
[hooks.post_phase.design]
command = "echo Built >>README.md"
"""

arrivals: Queue[float] = Queue()


class Reviser(Model):
    """Notes when each request comes, and finds nothing to change."""

    def do_POST(self) -> None:
        arrivals.put(time.perf_counter())
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.send({"delta": {"content": "NO CHANGE"}, "finish_reason": "stop"})
        self.wfile.write(b"data: [DONE]\n\n")


def add_spec(ours: Project) -> Path:
    """Makes a spec of the demo's first two documents, and returns its requirements."""
    ours.add_specs(1)
    artifacts = ours.root / ".xchecker/specs/s0/artifacts"
    artifacts.mkdir()
    for phase, name in [("requirements", "00-requirements.md"), ("design", "10-design.md")]:
        shutil.copy(DEMO / "replies" / name, artifacts)
        ours.xc("resume", "s0", "--phase", phase)
        arrivals.get()
    return artifacts / "00-requirements.md"


def bursts(ours: Project, requirements: Path, count: int) -> None:
    (ours.root / ".xchecker/config.toml").write_text(HOOK)
    ours.xc("watch", "--detach")
    text, delays = requirements.read_text(), []
    for burst in range(count):
        for save in range(50):
            time.sleep(0.038)
            requirements.with_suffix(".tmp").write_text(f"{text}\nSave {burst}.{save}\n")
            requirements.with_suffix(".tmp").rename(requirements)
        settled = time.perf_counter() + SETTLE
        delays.append((arrivals.get(timeout=30) - settled) * 1000)
        time.sleep(4 * SETTLE)
        assert arrivals.empty(), "a burst caused more than one call"
    ours.xc("watch", "--stop")
    print(
        f"{count} bursts of 50 saves, one call each; the request came {min(delays):.0f} to "
        f"{max(delays):.0f} ms after the settle time, {statistics.median(delays):.0f} at the median"
    )


def commands(ours: Project, requirements: Path, revisions: int) -> None:
    text = requirements.read_text()
    for revision in range(revisions):
        requirements.write_text(f"{text}\nRevision {revision}\n")
        ours.xc("resume", "s0", "--phase", "design")
    requirements.write_text(text)
    versions = len(list((requirements.parent.parent / "history").iterdir()))
    for command in ("status", "why", "diff", "history"):
        median = statistics.median(ours.timed(command, "s0") for _ in range(21))
        print(f"{versions} versions, `xc {command}`: {median * 1000:.1f} ms")
    ours.xc("resume", "s0", "--phase", "requirements")
    ours.xc("resume", "s0", "--phase", "design")
    median = statistics.median(ours.timed("verify", "s0") for _ in range(21))
    print(f"{versions} versions, `xc verify`: {median * 1000:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xc", type=Path, required=True)
    parser.add_argument("--project", type=Path, default=DEMO / "project")
    parser.add_argument("--bursts", type=int, default=10)
    args = parser.parse_args()

    server = Server(("127.0.0.1", 0), Reviser)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with project(args.xc, server.server_port, args.project) as ours:
        requirements = add_spec(ours)
        bursts(ours, requirements, args.bursts)
        (ours.root / ".xchecker/config.toml").unlink()
        for revisions in (0, 500):
            commands(ours, requirements, revisions)


if __name__ == "__main__":
    main()
