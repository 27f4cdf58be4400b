"""The page that `xc graph render` writes, used through Chromium."""

import json
import shutil
import sys

import paths
from sandbox import SandboxTest

HOSTILE = '</script><img src=x onerror=alert(1)><!-- "{graph}" /*script*/'


class ViewerTest(SandboxTest):
    def have_project(self, specs, events):
        script = paths.CHECKOUT / "packaging/graph_project.py"
        done = self.execute(sys.executable, "-B", script, ".", str(specs), str(events), paths.xc())
        self.assertEqual(done.returncode, 0, done.stderr)

    def use(self, story):
        page = self.root / "graph.html"
        self.xc("graph", "render", "--out", str(page))
        user = paths.CHECKOUT / "tests/e2e/viewer_user.py"
        python = paths.tool("python/bin/python")
        done = self.execute(python, "-B", user, story, page, shutil.which("chromium"))
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_keyboard_reaches_the_nodes_the_panel_the_tabs_and_the_theme(self):
        self.have_project(12, 800)
        self.use("keyboard")

    def test_each_view_shows_the_project_and_follows_the_filters(self):
        self.have_project(24, 1500)
        self.use("views")

    def test_markup_in_a_title_is_text_and_a_script_is_no_link(self):
        self.have_project(2, 0)
        spec = self.repo / ".xchecker/specs/SHOP-1"
        self.write(spec / "problem_statement.txt", HOSTILE)
        meta = json.loads((spec / "qa/meta.json").read_text())
        meta["ticket"]["url"] = "javascript:alert(1)//https://"
        self.write(spec / "qa/meta.json", json.dumps(meta))
        self.use("hostile")

    def test_twenty_thousand_nodes_are_drawn_and_searched(self):
        self.have_project(1250, 5000)
        self.use("large")

    def test_an_empty_project_says_so_in_each_view(self):
        self.use("empty")
