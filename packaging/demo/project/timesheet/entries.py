"""Reads time entries from a JSON file."""

import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path


class TimesheetError(Exception):
    """A problem with the user's file, worded for the user."""


@dataclass(frozen=True)
class Entry:
    day: date
    client: str
    project: str
    minutes: int


def load_entries(path: Path) -> list[Entry]:
    try:
        items = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise TimesheetError(f"cannot read {path}: {error}") from error
    if not isinstance(items, list):
        raise TimesheetError(f"{path}: expected a list of entries")
    return [_parse(item, f"{path}: entry {n}") for n, item in enumerate(items, 1)]


def _parse(item: object, where: str) -> Entry:
    if not isinstance(item, dict):
        raise TimesheetError(f"{where}: expected an object")
    client, project, minutes = (item.get(k) for k in ("client", "project", "minutes"))
    if not isinstance(client, str) or not isinstance(project, str):
        raise TimesheetError(f"{where}: client and project must be text")
    if type(minutes) is not int or minutes <= 0:
        raise TimesheetError(f"{where}: minutes must be a whole number above 0")
    try:
        day = date.fromisoformat(str(item.get("day")))
    except ValueError as error:
        raise TimesheetError(f"{where}: day must be YYYY-MM-DD") from error
    return Entry(day, client, project, minutes)
