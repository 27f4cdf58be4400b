#!/usr/bin/env python3
"""Times `xc context` on a large tree, beside one `rg -c` over it. It needs Linux's /proc.

packaging/context_speed.py --xc target/release/xc --idea "Retry writeback in ext4" TREE...
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

RUNS = 15


def measure(xc: Path, tree: Path, idea: str, scratch: str) -> str:
    env = {"HOME": scratch, "XCHECKER_HOME": f"{scratch}/state", "PATH": os.environ["PATH"]}

    def run(*command: str | Path) -> tuple[float, str]:
        """The wall time in milliseconds, and the output."""
        started = time.perf_counter()
        done = subprocess.run(
            command, input=idea, cwd=tree, env=env, capture_output=True, text=True, check=True
        )
        return (time.perf_counter() - started) * 1000, done.stdout

    context = (xc, "context", "--json")
    search = ("rg", "-c", idea.split()[-1], ".")
    files = run("rg", "--files", ".")[1].count("\n")
    run(*search)
    probe = tree / "xchecker_probe.py"
    try:
        cold = run(*context)[0]
        pairs = [(run(*search)[0], run(*context)[0]) for _ in range(RUNS)]
        after_saves = []
        for n in range(RUNS):
            probe.write_text(f"# {idea}\n" * 20 + f"saves = {n}\n" * n)
            after_saves.append(run(*context)[0])
        idea += f" See {probe.name}."
        assert probe.name in [file["path"] for file in json.loads(run(*context)[1])["files"]]
        pid = json.loads(run(xc, "daemon", "status", "--json")[1])["pid"]
        status = Path(f"/proc/{pid}/status").read_text()
    finally:
        probe.unlink(missing_ok=True)
        run(xc, "daemon", "stop")

    rg, warm = (statistics.median(column) for column in zip(*pairs))
    times = (warm, statistics.median(after_saves), cold)
    cells = " | ".join(f"{ms:,.0f} ms ({ms / rg:.2f})" for ms in times)
    peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return f"| {files:,} | {rg:.0f} ms | {cells} | {peak:.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xc", type=Path, required=True)
    parser.add_argument("--idea", required=True, help="rg looks for its last word")
    parser.add_argument("trees", type=Path, nargs="+")
    args = parser.parse_args()
    print(
        "| Files | `rg -c` | Warm | After a save | Cold | Peak memory |\n|---|---|---|---|---|---|"
    )
    for tree in args.trees:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(args.xc.resolve(), tree, args.idea, scratch))


if __name__ == "__main__":
    main()
