"""Turns entries into a report."""

from collections import Counter
from dataclasses import dataclass

from timesheet.entries import Entry

HEADER = ("Client", "Project", "Hours")


@dataclass(frozen=True)
class Row:
    client: str
    project: str
    minutes: int


def summarize(entries: list[Entry]) -> list[Row]:
    """One row for each project, sorted by client and then by project."""
    totals: Counter[tuple[str, str]] = Counter()
    for entry in entries:
        totals[entry.client, entry.project] += entry.minutes
    return [Row(*names, minutes) for names, minutes in sorted(totals.items())]


def format_hours(minutes: int) -> str:
    return f"{minutes / 60:.2f}"


def render_table(rows: list[Row]) -> str:
    if not rows:
        return "No entries.\n"
    lines = [HEADER, *((r.client, r.project, format_hours(r.minutes)) for r in rows)]
    lines.append(("Total", "", format_hours(sum(r.minutes for r in rows))))
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "".join(
        f"{client:<{widths[0]}}  {project:<{widths[1]}}  {hours:>{widths[2]}}\n"
        for client, project, hours in lines
    )
