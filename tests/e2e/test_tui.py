"""`xc tui`, in a real terminal."""

import shutil
import time

import paths
from demo import SPEC
from sandbox import SandboxTest


class TuiTest(SandboxTest):
    def tmux(self, *arguments):
        tmux = paths.tool("tmux/bin/tmux")
        return self.execute(tmux, "-u", "-S", self.root / "tmux", "-f", "/dev/null", *arguments)

    def press(self, keys, expected):
        self.tmux("send-keys", *keys.split())
        deadline = time.monotonic() + 30
        while expected not in (screen := self.tmux("capture-pane", "-p").stdout):
            self.assertLess(time.monotonic(), deadline, f"no {expected!r} in\n{screen}")
            time.sleep(0.02)

    def test_its_keys_run_approve_open_and_compare_and_other_clients_jobs_appear(self):
        self.assertIn("no terminal", self.xc("tui", exits=2))
        self.copy_demo_project()
        self.have_requirements()
        shutil.copytree(paths.DEMO / "replies", self.repo / "replay" / SPEC)
        self.write(".xchecker/config.toml", '[llm]\nprovider = "replay"\nreplay.dir = "replay"\n')
        self.env["EDITOR"] = "sed -i s/freelancer/consultant/"
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", f"{paths.xc()} tui")
        self.addCleanup(self.tmux, "kill-server")

        self.press("", "csv-export  fresh         -")
        self.xc("watch", "--stop")
        self.press("l r", "csv-export: done")
        self.press("a", "design approved")
        self.press("h o", "csv-export  fresh         stale")
        self.press("d", "+**User Story:** As a consultant")
        self.press("x v", "1.1   GAP       no scenario")
        self.press("x c", "csv-export has no job to cancel")
        self.xc("run", SPEC, "--through", "requirements")
        self.press("", "3    csv-export  succeeded")
        for width, height in ((200, 50), (5, 2), (80, 24)):
            self.tmux("resize-window", "-x", str(width), "-y", str(height))
            self.press("x", "Specs" if height > 2 else "")
