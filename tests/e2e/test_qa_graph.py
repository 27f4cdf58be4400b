"""The graph across real git branches, with real Playwright runs."""

import json

from shop_project import Scenario, ShopTest


def scenario(title, status=200, tags=""):
    code = f'expect((await request.get("/orders/7")).status()).toBe({status})'
    return Scenario(title, f"When {title} | Then the status is {status}", code, tags)


class GraphTest(ShopTest):
    def setUp(self):
        super().setUp()
        self.point_at_shop()
        self.write(".gitignore", "node_modules\n")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")
        self.git("checkout", "-b", "main")
        self.write_spec("old", scenario("it is asked (twice)"), scenario("it is dull", tags="@p2"))

    def git(self, *arguments):
        done = self.execute("git", *arguments)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-m", "Change")

    def graph(self):
        self.xc("graph", "render", "--out", str(self.root / "graph.json"))
        return json.loads((self.root / "graph.json").read_text())

    def test_two_branches_merge_in_either_order_and_give_one_graph(self):
        self.qa("run", "old")
        self.commit()
        for branch, status in (("a", 200), ("b", 418)):
            self.git("checkout", "-b", branch, "main")
            self.write_spec(branch, scenario(f"{branch} asks", status))
            ran = self.qa("run", branch, exits=int(status != 200))
            self.assertEqual(len(ran["runs"][0]["qa"]["reruns"]["old"]["scenarios"]), 2)
            self.qa("run", "old", "--no-impact")
            self.qa("coverage")
            self.commit()
        self.qa("dispute", "b", "--class", "ENVIRONMENT", "--reason", "No teapot there")
        self.commit()
        graphs = []
        for first, second in ("ab", "ba"):
            self.git("checkout", "-b", first + second, first)
            self.graph()
            self.git("merge", "--no-edit", second)
            graphs.append(self.graph())
        self.xc("daemon", "stop")
        self.assertEqual(graphs, [self.graph()] * 2)
        counts = {"verified": 2, "broken": 0, "stale": 1, "gap": 0}
        self.assertEqual(graphs[0]["totals"]["criteria"], counts)
        self.assertEqual(self.qa("disputes")["disputes"][0]["by"], "Test")

    def test_a_diff_reaches_scenarios_by_area_task_and_test_and_runs_nothing_of_gits(self):
        self.write("lib/sums.py", "")
        plan = "- [ ] 1. Add up in `lib/sums.py`\n  - _Requirements: 1.1_\n"
        self.write(self.folder("sums").with_name("artifacts") / "20-tasks.md", plan)
        requirements = "### Requirement 1\n\n1. WHEN asked THE shop SHALL add up\n"
        self.write(self.folder("sums").with_name("artifacts") / "00-requirements.md", requirements)
        self.write(
            self.folder("sums") / "test.feature", "@area:x\nFeature: f\n@1.1\nScenario: s\nThen t\n"
        )
        self.commit()
        self.git("checkout", "-b", "work")

        def reached(revision="main"):
            found = self.qa("impact", "--diff", revision)["scenarios"]
            return [(it["spec_id"], it["score"], it["via"]) for it in found]

        self.assertEqual(reached(), [])
        self.write("lib/sums.py", "x = 1\n")
        self.commit()
        self.write("web/checkout/naïve.ts", "")
        by_file = ("sums", 11, "file lib/sums.py")
        self.assertEqual(
            reached(), [("old", 11, "area checkout"), by_file, ("old", 8, "area checkout")]
        )
        self.assertEqual(reached("main..work"), [by_file])
        ran = self.qa("impact", "--diff", "HEAD", "--min-score", "9", "--run")["runs"][0]["qa"][
            "run"
        ]
        self.assertEqual([it["class"] for it in ran["scenarios"]], ["PASS", "SKIPPED"])

        self.write(".gitattributes", "* filter=planted\n")
        for key in ("filter.planted.clean", "core.fsmonitor"):
            self.git("config", key, f"touch {self.root}/ran; cat")
        self.write("lib/sums.py", "x = 2\n")
        self.write(self.folder("old") / "tests.spec.ts", "")
        self.assertIn(("old", 11, "its tests.spec.ts"), reached())
        self.assertFalse((self.root / "ran").exists())
        self.assertIn("git cannot compare", self.xc("qa", "impact", "--diff=--output=x", exits=2))
