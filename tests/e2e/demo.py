"""The demo's idea, and its good reply to each phase's prompt."""

from paths import CHECKOUT, DEMO

SPEC = "csv-export"
IDEA = "Export the report as CSV, so that it opens in a spreadsheet"
PHASES = ("requirements", "design", "tasks", "review", "fixup", "final")

_PROMPTS = CHECKOUT / "daemon/src/spec/prompts"
SYSTEM_PROMPT = (_PROMPTS / "system.md").read_text().strip()


def file_name(phase: str) -> str:
    return f"{PHASES.index(phase)}0-{phase}.md"


def reply(phase: str) -> str:
    return (DEMO / "replies" / file_name(phase)).read_text()


def phase_of(prompt: str) -> str | None:
    """The phase whose task the prompt sets."""
    for phase in PHASES:
        if (_PROMPTS / f"{phase}.md").read_text().splitlines()[0] in prompt:
            return phase
    return None
