#!/usr/bin/env python3
"""Times xc on many five-phase specs, beside the xchecker CLI and OpenSpec.

    packaging/many_specs.py --xc target/release/xc --peer "$(command -v xchecker)" \\
        --openspec "$(command -v openspec)"

Every spec is the demo's under another name. OpenSpec gets the same requirements in its own form.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmark import DEMO, Contender, claude_output, compare, set_up

PHASES = ["requirements", "design", "tasks", "review", "fixup"]
REPLIES = sorted((DEMO / "replies").iterdir())


def renamed(text: str, spec: str) -> str:
    return text.replace("csv-export", spec).replace("CSV export", f"CSV export {spec}")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def fill_ours(ours: Contender, specs: list[str]) -> None:
    write(
        ours.project / ".xchecker/config.toml",
        '[llm]\nprovider = "replay"\nreplay.dir = ".xchecker/replay"\n',
    )
    for spec in specs:
        for reply in REPLIES:
            recording = ours.project / ".xchecker/replay" / spec / reply.name
            write(recording, renamed(reply.read_text(), spec))
        ours.run("run", spec, "--through", "fixup")


def fill_peer(peer: Contender, specs: list[str]) -> None:
    """It runs one spec, which is then copied."""
    for phase, reply in zip(PHASES, [*REPLIES[:4], REPLIES[3]]):
        # Its fixup phase asks for the diffs again, with paths from the spec's folder.
        document = reply.read_text().replace(".xchecker/specs/csv-export/", "")
        (peer.project.parent / "claude.jsonl").write_text(claude_output(document))
        if phase == "requirements":
            peer.run("spec", "csv-export")
        else:
            peer.run("resume", "csv-export", "--phase", phase)
    first = peer.project / ".xchecker/specs/csv-export"
    files = {file: file.read_text() for file in first.rglob("*") if file.is_file()}
    shutil.rmtree(first)
    for spec in specs:
        for file, text in files.items():
            write(first.with_name(spec) / file.relative_to(first), renamed(text, spec))


def fill_openspec(openspec: Contender, specs: list[str]) -> None:
    """Each is there as a change, which has a design and tasks too, and as a bare spec."""
    requirements, design, tasks = (reply.read_text() for reply in REPLIES[:3])
    introduction, *sections = re.split(
        r"### Requirement \d+: ", requirements.split("\n## Non-Functional")[0]
    )
    purpose, listed = introduction.splitlines()[4], ""
    for section in sections:
        criteria = re.findall(r"^\d+\. (.*)", section, re.MULTILINE)
        listed += f"\n### Requirement: {section.splitlines()[0]}\n\n{criteria[0]}\n"
        for number, criterion in enumerate(criteria, 1):
            listed += f"\n#### Scenario: Case {number}\n\n- **THEN** {criterion}\n"
    files = {
        "changes/add-{0}/proposal.md": f"## Why\n\n{purpose}\n\n## What Changes\n\n- CSV export\n",
        "changes/add-{0}/specs/new-{0}/spec.md": f"## ADDED Requirements\n{listed}",
        "changes/add-{0}/design.md": design,
        "changes/add-{0}/tasks.md": tasks,
        "specs/{0}/spec.md": f"## Purpose\n\n{purpose}\n\n## Requirements\n{listed}",
    }
    for spec in specs:
        for path, text in files.items():
            write(openspec.project / "openspec" / path.format(spec), renamed(text, spec))


def counted(contender: Contender, *args: str) -> dict[str, int]:
    """The summary that the command prints, to show that it has seen every spec."""
    command: list[str | Path] = [contender.program, *args, "--json"]
    output = subprocess.check_output(command, cwd=contender.project, env=contender.env)
    summary: dict[str, int] = json.loads(output)["summary"]
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--xc", type=Path, required=True)
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--openspec", type=Path, required=True)
    parser.add_argument("--specs", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    specs = [f"spec-{number:04}" for number in range(args.specs)]
    workspace = "version: '1'\nname: many\nspecs:\n" + "".join(
        f"- id: {spec}\n  tags: []\n  added: 2027-01-01T00:00:00Z\n" for spec in specs
    )

    with tempfile.TemporaryDirectory() as scratch:
        ours, peer, openspec = (
            set_up(program, DEMO / "project", Path(scratch, name))
            for name, program in [("ours", args.xc), ("peer", args.peer), ("open", args.openspec)]
        )
        openspec.env |= {"OPENSPEC_TELEMETRY": "0", "CI": "true"}
        status = ["project", "status", "--json"]
        try:
            fill_ours(ours, specs)
            fill_peer(peer, specs)
            fill_openspec(openspec, specs)
            for contender in (ours, peer):
                write(contender.project / "workspace.yaml", workspace)
                print(contender.program.name, counted(contender, "project", "status"))
            print(openspec.program.name, counted(openspec, "validate", "--all"))
            print("| Command | xc | Peer | Ratio |\n|---|---|---|---|")
            for start in ("", ", cold"):
                compare(f"`project status --json`{start}", ours, peer, status, args.runs)
                for kind in ("changes", "specs"):
                    name, validate = f"`check`{start}; {kind}", ["validate", f"--{kind}"]
                    compare(name, ours, openspec, ["check"], args.runs, validate)
            quiet = ["check", "--disable", "shared-file,open-question"]
            compare("`check`, no findings; specs", ours, openspec, quiet, args.runs, validate)
        finally:
            ours.run("daemon", "stop")


if __name__ == "__main__":
    main()
