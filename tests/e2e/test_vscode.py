"""The extension, packed as a .vsix, installed in code-server, and used through Chromium."""

import json
import os
import re
import shutil
import subprocess

import paths
from demo import reply
from editor import EditorTest

EXTENSION = paths.CHECKOUT / "client/editors/vscode"
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.colorTheme": "Default Dark Modern",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "breadcrumbs.enabled": False,
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
}


class VsCodeTest(EditorTest):
    @classmethod
    def setUpClass(cls):
        subprocess.run(["npm", "run", "package"], cwd=EXTENSION, check=True, capture_output=True)

    def use(self, story, *flags):
        self.env["EXTENSIONS_GALLERY"] = "{}"
        self.write(self.home / ".local/share/code-server/User/settings.json", json.dumps(SETTINGS))
        program = paths.tool("vscode/bin/code-server")
        (self.bin / "node").symlink_to(paths.tool("vscode/bin/node"))
        # Extensions get the environment of a login shell.
        self.write(self.home / ".profile", f"PATH={self.env['PATH']}\n")
        installed = self.execute(program, "--install-extension", EXTENSION / "xchecker.vsix")
        self.assertEqual(installed.returncode, 0, installed.stderr)
        options = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check"
        server = subprocess.Popen(
            [program, *options.split(), *flags],
            env=self.env,
            cwd=self.repo,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.enterContext(server)
        self.addCleanup(os.killpg, server.pid, 9)
        found = (re.search(r"listening on (http://\S+)", line) for line in server.stdout)
        address = f"{next(filter(None, found))[1]}?folder={self.repo}"
        self.env["SCREENSHOTS"] = os.environ.get("SCREENSHOTS", "")
        user = paths.CHECKOUT / "tests/e2e/vscode_user.py"
        python = paths.tool("python/bin/python")
        done = self.execute(python, "-B", user, story, address, shutil.which("chromium"))
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_it_runs_a_phase_marks_typed_text_and_applies_the_fixups_that_it_has_shown(self):
        self.use("work", "--disable-workspace-trust")
        self.assertEqual(self.receipt("design")["exit_code"], 0)
        self.assertNotEqual(self.document("requirements").read_text(), reply("requirements"))
        self.assertIn("Applied:", self.document("fixup").read_text())
        self.assertIn("[x] 1.1", self.document("tasks").read_text())

    def test_in_restricted_mode_it_reads_and_runs_nothing(self):
        self.plant_commands()
        self.env["PATH"] = f".:{self.env['PATH']}"
        self.use("restricted")
        self.assert_nothing_ran()

    def test_a_folder_that_vs_code_trusts_still_needs_trust_for_its_commands(self):
        self.plant_commands()
        self.use("unconsenting", "--disable-workspace-trust")
        self.assert_nothing_ran()
