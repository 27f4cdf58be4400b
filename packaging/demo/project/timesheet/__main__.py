"""The command line."""

import argparse
import re
import sys
from pathlib import Path

from timesheet.entries import TimesheetError, load_entries
from timesheet.report import render_table, summarize


def month(text: str) -> str:
    if not re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])", text):
        raise argparse.ArgumentTypeError("expected YYYY-MM")
    return text


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="timesheet")
    parser.add_argument("file", type=Path, help="a JSON list of entries")
    parser.add_argument("--month", type=month, help="only this month, as YYYY-MM")
    args = parser.parse_args(argv)
    try:
        entries = load_entries(args.file)
    except TimesheetError as error:
        print(f"timesheet: {error}", file=sys.stderr)
        return 1
    if args.month:
        entries = [e for e in entries if e.day.isoformat().startswith(args.month)]
    sys.stdout.write(render_table(summarize(entries)))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
