"""A repository, a home and an environment that exist for one test."""

import json
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, TextIO

import demo
import paths

PROVIDER_FAILED = 70
_TIMEOUT_SECONDS = 240


class SandboxTest(unittest.TestCase):
    """Programs run in `repo`, and see `env` and nothing of the real environment."""

    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="xc-e2e-"))).resolve()
        self.repo, self.home, self.bin = (self.root / name for name in ("repo", "home", "bin"))
        for folder in (self.repo, self.home, self.bin, self.root / "tmp"):
            folder.mkdir()
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        self.execute("git", "init", "--quiet").check_returncode()
        self.addCleanup(self.xc, "daemon", "stop", "--force")

    def copy_demo_project(self) -> None:
        shutil.copytree(paths.DEMO / "project", self.repo, dirs_exist_ok=True)

    def write(self, name: str | Path, text: str) -> Path:
        """A relative name counts from the repository."""
        path = self.repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def execute(self, *command: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            input=stdin,
            cwd=self.repo,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )

    def xc(self, *arguments: str, stdin: str = "", exits: int = 0) -> str:
        """Checks the exit code. Returns standard output, or on a failure standard error."""
        done = self.execute(paths.xc(), *arguments, stdin=stdin)
        self.assertEqual(done.returncode, exits, f"xc {arguments}\n{done.stdout}{done.stderr}")
        return done.stderr if exits else done.stdout

    def requirements(self, *flags: str, idea: str = demo.IDEA, exits: int = 0) -> str:
        """Runs the first phase."""
        return self.xc(
            "run", demo.SPEC, "--through", "requirements", *flags, stdin=idea, exits=exits
        )

    def have_requirements(self) -> None:
        """Makes the spec, with a good first document, without calling a model."""
        self.xc("prompt", demo.SPEC, "--phase", "requirements", "--idea", demo.IDEA)
        self.xc("submit", demo.SPEC, "--phase", "requirements", stdin=demo.reply("requirements"))

    def connect_to_daemon(self) -> TextIO:
        self.xc("daemon", "start")
        connection = self.enterContext(socket.socket(socket.AF_UNIX))
        connection.settimeout(_TIMEOUT_SECONDS)
        connection.connect(json.loads(self.xc("daemon", "status", "--json"))["endpoint"])
        return self.enterContext(connection.makefile("rw", encoding="utf-8"))

    @property
    def spec_dir(self) -> Path:
        return self.repo / ".xchecker/specs" / demo.SPEC

    def document(self, phase: str) -> Path:
        return self.spec_dir / "artifacts" / demo.file_name(phase)

    def receipt(self, phase: str) -> Any:
        """The phase's latest."""
        receipts = [json.loads(path.read_text()) for path in self.spec_dir.glob("receipts/*.json")]
        of_phase = [receipt for receipt in receipts if receipt["phase"] == phase]
        self.assertTrue(of_phase, f"{phase} has no receipt")
        return max(of_phase, key=lambda receipt: receipt["emitted_at"].rstrip("Z"))
