"""Where the binaries under test and the installed programs are."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
DEMO = CHECKOUT / "packaging/demo"

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_TOOLS = Path(os.environ.get("XCHECKER_E2E_TOOLS") or _CACHE / "xchecker-e2e").resolve()
_BINARIES = Path(os.environ.get("XCHECKER_E2E_BINARIES") or CHECKOUT / "target/debug")


def xc() -> Path:
    return _existing(_BINARIES / "xc", "cargo build")


def tool(name: str) -> Path:
    return _existing(_TOOLS / name, "tests/e2e/install")


def _existing(path: Path, remedy: str) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing; run {remedy}")
    return path
