"""The manual's examples, run by a real shell."""

import re
import shutil

import demo
import paths
from qa import QaTest

# These need a terminal, a tracker, a browser's report or other programs, and have tests of their own.
ELSEWHERE = re.compile(
    r"xc (watch( --mark-only)? *(#|$)|qa (?!coverage|disputes)|doctor --strict)"
    r"|cargo |npm |socat |\| claude"
)
OTHER_PAGES = ("tutorial.md", "installing.md", "ci.md", "protocol.md")


def blocks(page):
    return re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)


class Manual(QaTest):
    def setUp(self):
        super().setUp()
        for program in ("xc", "xcheckerd"):
            (self.bin / program).symlink_to(paths.xc().with_name(program))

    def shell(self, script, exits=0):
        done = self.execute("bash", "-e", "-o", "pipefail", "-c", script)
        self.assertEqual(done.returncode, exits, f"{script}\n{done.stdout}{done.stderr}")
        return done.stdout

    def test_the_tutorial_ends_in_a_verified_pull_request(self):
        for folder in (".git", ".xchecker"):
            shutil.rmtree(self.repo / folder)
        self.write(self.home / ".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
        installed = paths.tool("playwright/node_modules")
        self.write(self.bin / "npm", f"#!/bin/sh\nln -s '{installed}' .\n").chmod(0o755)
        self.env["CHECKOUT"] = str(paths.CHECKOUT)
        steps = "".join(blocks(paths.CHECKOUT / "docs/tutorial.md"))
        printed = self.shell("trap 'kill $! 2>/dev/null || true' EXIT\n" + steps)
        self.assertIn("**1.2** VERIFIED", printed)

        requirements = self.repo / ".xchecker/specs/greeting/artifacts/00-requirements.md"
        requirements.write_text(requirements.read_text().replace("answer 400", "answer 422"))
        self.assertIn("1 verified", self.xc("trace", "greeting"))

    def test_every_other_example_runs(self):
        self.answer = answer
        self.copy_demo_project()
        self.xc("run", demo.SPEC, "--idea", demo.IDEA)
        self.write("reply.md", "```diff\n--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+new\n```\n")
        self.write("requirements.md", demo.reply("requirements"))
        self.xc("daemon", "stop")
        shutil.copytree(self.repo, self.root / "start", symlinks=True)
        pages = [paths.CHECKOUT / "README.md", *sorted(paths.CHECKOUT.glob("docs/*.md"))]
        for page in pages:
            for block in [] if page.name in OTHER_PAGES else blocks(page):
                with self.subTest(page=page.name, block=block):
                    self.xc("daemon", "stop", "--force")
                    shutil.rmtree(self.repo)
                    shutil.copytree(self.root / "start", self.repo, symlinks=True)
                    for line in block.splitlines():
                        self.try_line(line)

    def try_line(self, line):
        if not ELSEWHERE.search(line):
            self.shell(line, exits=int("--require-verified" in line))
            return
        for command in re.findall(r"\bxc [^|&#[]*", line):
            self.shell(f"{command} --help")


def answer(prompt):
    if "NO QUESTIONS" in prompt:
        return "1. Which?\n   - One\n   - Two\n2. How much?\n   - All\n   - Some\n"
    if "NO CHANGE" in prompt:
        return "NO CHANGE"
    return demo.reply(demo.phase_of(prompt))
