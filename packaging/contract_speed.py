#!/usr/bin/env python3
"""Times `xc qa contract` on a HAR file's calls, repeated until there are enough.

packaging/contract_speed.py --xc target/release/xc --openapi openapi.json --har calls.har
"""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmark import DEMO, Contender, set_up


def check(ours: Contender, openapi: Path, har: Path) -> tuple[float, Any]:
    """The wall time in milliseconds, and the report."""
    command: list[str | Path] = [
        ours.program,
        "qa",
        "contract",
        "--openapi",
        openapi,
        har,
        "--json",
    ]
    started = time.perf_counter()
    done = subprocess.run(command, cwd=ours.project, env=ours.env, capture_output=True, check=False)
    elapsed = (time.perf_counter() - started) * 1000
    # Violations make it exit with 1, so the code does not tell whether it worked.
    report = json.loads(done.stdout or "{}")
    if "checked" not in report:
        raise SystemExit(done.stderr.decode() or done.stdout.decode())
    return elapsed, report


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--xc", type=Path, required=True)
    parser.add_argument("--openapi", type=Path, required=True)
    parser.add_argument("--har", type=Path, required=True)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=11)
    args = parser.parse_args()
    log = json.loads(args.har.read_bytes())["log"]
    log["entries"] = list(itertools.islice(itertools.cycle(log["entries"]), args.calls))

    with tempfile.TemporaryDirectory() as scratch:
        ours = set_up(args.xc, DEMO / "project", Path(scratch))
        openapi, har = args.openapi.resolve(), Path(scratch, "calls.har")
        har.write_text(json.dumps({"log": log}))
        try:
            _, report = check(ours, openapi, har)
            print(
                f"{len(log['entries']):,} calls in {har.stat().st_size / 2**20:.1f} MiB: "
                f"{report['checked']:,} checked, {report['violation_count']:,} violations"
            )
            for name, daemon in (("warm", "start"), ("cold", "stop")):
                times = []
                for _ in range(args.runs):
                    ours.run("daemon", daemon)
                    times.append(check(ours, openapi, har)[0])
                print(f"{name}: {statistics.median(times):.0f} ms")
        finally:
            ours.run("daemon", "stop")


if __name__ == "__main__":
    main()
