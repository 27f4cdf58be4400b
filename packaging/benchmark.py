#!/usr/bin/env python3
"""Times xc beside the xchecker CLI, on the same project and the same instant provider.

    packaging/benchmark.py --xc target/release/xc --peer "$(command -v xchecker)"

The spec `one` has one receipt, and `many` has 10,000. "Cold" includes starting the daemon.
The two take turns, so that a change in the machine's load falls on both. Figures are medians.
"""

import argparse
import json
import os
import pty
import shutil
import statistics
import subprocess
import tempfile
import termios
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DEMO = Path(__file__).parent / "demo"
IDEA = b"Export the report as CSV\n"
WARM = ["status one --json", "status many --json", "resume csv --phase requirements"]
COLD = ["spec new-{}", "clean new-{} --hard", "init empty-{}", "doctor", "benchmark"]
COLD += ["gate one --min-phase requirements", "template list", "template init docs-refactor t-{}"]
COLD += ["project list", "project status", "project history one", "project add-spec t-{}"]
COLD += ["--help", "--version"]


def claude_output(document: str) -> str:
    """One stream that both read: the xchecker CLI wants bare API events, xc the CLI's own."""
    message = {"id": "m", "model": "instant", "content": [{"type": "text", "text": document}]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    events = [
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": document}},
        {"type": "message_stop", "message": {"model": "instant", "usage": usage}},
        {"type": "assistant", "message": message},
        {"type": "result", "is_error": False, "stop_reason": "end_turn", "usage": usage},
    ]
    return "".join(json.dumps(event) + "\n" for event in events)


@dataclass
class Contender:
    program: Path
    project: Path
    env: dict[str, str]

    def run(self, *args: str) -> float:
        """The command's wall time in milliseconds."""
        started = time.perf_counter()
        subprocess.run(
            [self.program, *args],
            input=IDEA,
            cwd=self.project,
            env=self.env,
            capture_output=True,
            check=True,
        )
        return (time.perf_counter() - started) * 1000

    def run_with_no_workspace(self, *args: str) -> float:
        (self.project / "workspace.yaml").unlink(missing_ok=True)
        return self.run(*args)

    def draw(self, *args: str) -> float:
        """The milliseconds until a full-screen command shows the spec `one`."""
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (30, 100))
        started, shown = time.perf_counter(), b""
        with subprocess.Popen(
            [self.program, *args], cwd=self.project, env=self.env, stdin=terminal, stdout=terminal
        ):
            os.close(terminal)
            while b"one" not in shown:
                shown += os.read(screen, 1 << 16)
            elapsed = (time.perf_counter() - started) * 1000
            os.write(screen, b"q")
        os.close(screen)
        return elapsed

    def answer_with(self, reply: str) -> None:
        output = claude_output((DEMO / "replies" / reply).read_text())
        (self.project.parent / "claude.jsonl").write_text(output)


def set_up(program: Path, source: Path, scratch: Path) -> Contender:
    shutil.copytree(source, scratch / "project", symlinks=True)
    (scratch / "project/.git").mkdir(exist_ok=True)
    claude = scratch / "claude"
    # Each reply differs from the last, so that every run has a document to replace.
    claude.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && echo 2.1.358 && exit\n'
        'cat >/dev/null; sed -E "s/# (Requirements|Design)/& $$/" "$0.jsonl"\n'
    )
    claude.chmod(0o755)
    env = {"HOME": str(scratch), "PATH": f"{scratch}:/usr/bin:/bin"}
    contender = Contender(program.resolve(), scratch / "project", env)
    contender.answer_with("00-requirements.md")
    return contender


def add_receipts(spec: Path, count: int) -> None:
    """Makes up the count with copies of its first, from earlier moments."""
    first = min(spec.glob("receipts/requirements-*.json"))
    for number in range(count - 1):
        shutil.copy(first, first.with_name(f"requirements-20260101_000000_{number:06}.json"))


def compare(
    name: str,
    ours: Contender,
    peer: Contender,
    args: list[str],
    runs: int,
    peer_args: list[str] | None = None,
    timer: Callable[..., float] = Contender.run,
) -> None:
    """In an argument, `{}` stands for a number that is new in each run."""
    is_cold = "cold" in name
    times: list[tuple[float, float]] = []
    for run in range(runs):
        ours.run("daemon", "stop" if is_cold else "start")
        mine, theirs = ([it.format(run) for it in side] for side in (args, peer_args or args))
        times.append((timer(ours, *mine), timer(peer, *theirs)))
    median, peer_median = (statistics.median(column) for column in zip(*times))
    print(f"| {name} | {median:.1f} ms | {peer_median:.1f} ms | {peer_median / median:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--xc", type=Path, required=True)
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--project", type=Path, default=DEMO / "project")
    parser.add_argument("--runs", type=int, default=40)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        ours = set_up(args.xc, args.project, Path(scratch, "ours"))
        peer = set_up(args.peer, args.project, Path(scratch, "peer"))

        def time_cold(command: str, timer: Callable[..., float] = Contender.run) -> None:
            compare(f"`{command}`, cold", ours, peer, command.split(), args.runs, timer=timer)

        def time_both(command: str) -> None:
            compare(f"`{command}`", ours, peer, command.split(), args.runs)
            time_cold(command)

        try:
            for contender in (ours, peer):
                for spec in ("csv", "one", "many"):
                    contender.run("spec", spec)
                add_receipts(contender.project / ".xchecker/specs/many", 10_000)
            print("| Command | xc | xchecker | Ratio |\n|---|---|---|---|")
            time_cold("project init all", Contender.run_with_no_workspace)
            for contender in (ours, peer):
                contender.run("project", "add-spec", "one")
            time_cold("project tui", Contender.draw)
            for command in WARM:
                time_both(command)
            for command in COLD:
                time_cold(command)
            for contender in (ours, peer):
                contender.answer_with("10-design.md")
            time_both("resume csv --phase design")
        finally:
            ours.run("daemon", "stop")


if __name__ == "__main__":
    main()
