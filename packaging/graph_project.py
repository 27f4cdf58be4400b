"""Writes a made-up project with specs, scenarios and an event log, to time and to draw.

usage: python3 packaging/graph_project.py FOLDER SPECS EVENTS [XC [SEED]]
"""

import json
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Event = dict[str, Any]

AREAS = ["checkout", "cart", "catalog", "search", "accounts", "billing", "shipping", "returns"]
AREAS += ["reviews", "coupons", "inventory", "reports", "orders", "wishlist", "support", "taxes"]
AREAS += ["notifications", "gift-cards", "suppliers", "subscriptions"]
CHANGES = ["Export", "Filter", "Archive", "Share", "Import", "Sort", "Undo changes to", "Audit"]
RULES = [
    ("a customer opens {}", "list the newest first", "The newest comes first"),
    ("{} is empty", "say what to do next", "An empty list explains itself"),
    ("a visitor opens {}", "ask them to sign in", "A visitor must sign in"),
    ("{} cannot be saved", "keep what was typed", "A failed save loses nothing"),
    ("an admin changes {}", "record who did it", "A change is recorded"),
    ("{} has over 50 entries", "show them in pages", "A long list has pages"),
]
FAILURES = ["REAL_BUG", "REAL_BUG", "SELECTOR_DRIFT", "FLAKY", "TEST_BUG", "TEST_OUTDATED"]
CONFIG = """[http]
base_url.staging = "http://127.0.0.1:9"
[coverage]
critical_areas = ["checkout", "billing"]
"""
NOW = datetime.now(UTC)


def criterion(area: str, rule: int) -> str:
    when, then, _ = RULES[rule]
    return f"WHEN {when.format(area)} THE system SHALL {then}"


class Project:
    def __init__(self, root: Path, program: str, seed: int) -> None:
        self.root, self.program, self.random = root, program, random.Random(seed)
        self.ids = 0

    def write(self, name: str, text: str) -> None:
        path = self.root / ".xchecker" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def xc(self, *arguments: str) -> None:
        command = [self.program, "--no-daemon", *arguments]
        subprocess.run(command, cwd=self.root, check=True, capture_output=True)

    def digests(self) -> dict[str, str]:
        """Of each criterion's text. Only xc can work them out."""
        texts = [criterion(area, rule) for area in AREAS for rule in range(len(RULES))]
        listed = "".join(f"- AC{n}: {text}\n" for n, text in enumerate(texts, 1))
        self.write("specs/all/qa/story.md", f"## Acceptance Criteria\n{listed}")
        tags = " ".join(f"@AC{n + 1}" for n in range(len(texts)))
        self.write("specs/all/qa/test.feature", f"Feature: f\n{tags}\nScenario: s\nThen t\n")
        self.xc("qa", "feature", "all")
        meta = json.loads((self.root / ".xchecker/specs/all/qa/meta.json").read_text())
        for folder in ("specs/all", "graph"):
            shutil.rmtree(self.root / ".xchecker" / folder)
        return {text: meta["agreed"]["criteria"][f"AC{n}"] for n, text in enumerate(texts, 1)}

    def spec(self, number: int, areas: list[str]) -> list[str]:
        """Returns the text of each scenario's criterion."""
        key, pick = f"SHOP-{number}", self.random
        area, other = pick.choice(areas), pick.choice(areas)
        rules = pick.sample(range(len(RULES)), pick.randint(4, 6))
        title = f"{pick.choice(CHANGES)} {area.replace('-', ' ')}"
        requirements, tasks, tested = "## Functional Requirements\n", "# Tasks\n", []
        feature = f"@area:{area}\nFeature: {title}\n"
        tests = "import { test, expect } from '@xchecker/qa';\n"
        untested = pick.choice([0, 0, 0, 0, 0, 0, 1, 2, 6])
        for place, rule in enumerate(rules):
            cited = f"{place // 3 + 1}.{place % 3 + 1}"
            if place % 3 == 0:
                requirements += (
                    f"\n### Requirement {cited[0]}: {title}\n\n#### Acceptance Criteria\n\n"
                )
            requirements += f"{place % 3 + 1}. {criterion(area, rule)}\n"
            file = f"src/{area}/{pick.choice(['list', 'form', 'store', 'routes'])}.ts"
            tasks += f"- [{' x'[place >= untested]}] {place + 1}. Make it {RULES[rule][1]}\n"
            tasks += f"  - Files: `{file}` (new)\n  - _Requirements: {cited}_\n"
            if place >= untested:
                name, route = RULES[rule][2], other if pick.random() < 0.08 else area
                feature += (
                    f"  @{cited}\n  Scenario: {name}\n    When {RULES[rule][0].format(area)}\n"
                )
                tests += f"test('{name}', async ({{ request }}) => "
                tests += f"{{ expect((await request.get('/{route}')).ok()).toBe(true); }});\n"
                tested.append(criterion(area, rule))
        links = [{"kind": "relates", "key": f"SHOP-{pick.randint(1, number)}"}]
        ticket = {
            "key": key,
            "url": f"https://tracker.example/browse/{key}",
            "links": links if pick.random() < 0.2 else [],
            "text": "0" * 64,
            "changed_at": (NOW - timedelta(days=pick.expovariate(1 / 40))).isoformat(),
        }
        files = {
            "problem_statement.txt": f"{title}\n",
            "artifacts/00-requirements.md": requirements,
            "artifacts/20-tasks.md": tasks,
            "qa/meta.json": json.dumps({"schema_version": "1", "ticket": ticket, "areas": [area]}),
            **({"qa/test.feature": feature, "qa/tests.spec.ts": tests} if tested else {}),
        }
        for name, text in files.items():
            self.write(f"specs/{key}/{name}", text)
        return tested

    def log(self, at: datetime, spec: str | None, changes: list[tuple[str, Event]]) -> None:
        lines = []
        for kind, payload in changes:
            self.ids += 1
            event = {"schema_version": "1", "id": f"{self.ids:026}", "at": at.isoformat()}
            event |= {"actor": "xchecker", "type": kind}
            lines.append(json.dumps({**event, "spec_id": spec, "payload": payload}) + "\n")
        self.write(f"graph/events/{at:%Y-%m}/{self.ids:026}.jsonl", "".join(lines))

    def events(self) -> Iterator[Event]:
        for file in sorted(self.root.glob(".xchecker/graph/events/*/*.jsonl")):
            yield from map(json.loads, file.read_text().splitlines())

    def run(self, at: datetime, spec: str, scenarios: list[tuple[Event, str]]) -> None:
        run = {"run_id": f"{at:%Y%m%d_%H%M%S_%f}"}
        changes = []
        for scenario, digest in scenarios:
            verdict = run | {"env": "staging", "class": "PASS", "criteria": [digest]}
            verdict |= {"scenario": scenario["scenario"], "steps": scenario["steps"]}
            if self.random.random() < 0.05:
                verdict |= {"class": self.random.choice(FAILURES), "symptom": scenario["steps"]}
                verdict["evidence"] = "Error: expect(received).toBe(expected)\nReceived: false"
            changes.append(("run.classified", verdict))
        self.log(at, spec, [*changes, ("run.completed", run)])

    def trend(self, specs: int, criteria: int) -> None:
        for week in range(10):
            known = criteria * (week + 8) // 18
            verified, broken = known * (week + 6) // 21, known // self.random.randint(12, 25)
            counts = {"verified": verified, "broken": broken, "stale": known // 10}
            counts["gap"] = known - sum(counts.values())
            areas = {"covered": 2 + week // 3, "failing": 0, "stale": 1, "uncovered": 3 - week // 3}
            totals = {
                "specs": specs,
                "complete": specs * week // 20,
                "criteria": counts,
                "areas": areas,
            }
            at = NOW - timedelta(weeks=10 - week)
            self.log(at, None, [("coverage.snapshot", {"env": "staging", "totals": totals})])


def make(root: Path, specs: int, events: int, program: str = "xc", seed: int = 1) -> None:
    """The log gets at least `events` events, in a file for each run."""
    project = Project(root, program, seed)
    project.write("config.toml", CONFIG)
    digests, areas = project.digests(), AREAS[: 3 + specs // 4]
    tested = {f"SHOP-{n}": project.spec(n, areas) for n in range(1, specs + 1)}
    project.xc("qa", "backfill")
    logged = list(project.events())
    scenarios: dict[str, list[tuple[Event, str]]] = {}
    for event in (it for it in logged if it["type"] == "scenario.generated"):
        own = scenarios.setdefault(event["spec_id"], [])
        own.append((event["payload"], digests[tested[event["spec_id"]][len(own)]]))
    project.trend(specs, 5 * specs)
    first, wanted = project.ids, events - len(logged) - project.ids
    while scenarios and project.ids - first < wanted:
        spec = project.random.choice(list(scenarios))
        project.run(
            NOW - timedelta(days=90) * (1 - (project.ids - first) / wanted), spec, scenarios[spec]
        )


if __name__ == "__main__":
    folder, spec_count, event_count, *more = sys.argv[1:]
    xc, seed = more + ["xc", "1"][len(more) :]
    make(Path(folder), int(spec_count), int(event_count), xc, int(seed))
