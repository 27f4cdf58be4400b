#!/usr/bin/env python3
"""Times the graph's commands on a made-up project with a long event log.

packaging/graph_speed.py --xc target/release/xc
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import graph_project
from benchmark import Contender

COMMANDS = [
    "qa coverage",
    "qa coverage --json",
    "qa impact SHOP-7",
    "qa impact SHOP-7 --json",
    "trace SHOP-7",
    "graph render",
]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--xc", type=Path, required=True)
    parser.add_argument("--specs", type=int, default=1000)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=21)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        ours = Contender(args.xc.resolve(), Path(scratch, "project"), {"HOME": scratch})
        (ours.project / ".git").mkdir(parents=True)
        graph_project.make(ours.project, args.specs, args.events, str(ours.program), args.seed)
        print(len(list(ours.project.glob(".xchecker/graph/events/*/*"))), "files of events")
        print("| Command | Warm | Cold |\n|---|---|---|")
        for command in COMMANDS:
            cold = []
            for _ in range(5):
                ours.run("daemon", "stop")
                cold.append(ours.run(*command.split()))
            warm = [ours.run(*command.split()) for _ in range(args.runs)]
            print(
                f"| `{command}` | {statistics.median(warm):.0f} ms | {statistics.median(cold):.0f} ms |"
            )
        ours.run("daemon", "stop")


if __name__ == "__main__":
    main()
