"""What must hold for every provider that is a program. Each one's tests inherit these."""

import json
import secrets
import shutil
from abc import ABC, abstractmethod
from pathlib import Path

import demo
import paths
from mock_api import INPUT_TOKENS, OUTPUT_TOKENS, HttpError, Json, MockApi, Reply, Stop
from sandbox import PROVIDER_FAILED, SandboxTest

AWKWARD_TEXT = r"""Export the report as CSV, and mail it to a@b.c or "ops"@example.org.
/help
!echo shell
@decorator
@dataclass(frozen=True)
    @staticmethod
@generalist @codebase_investigator @cli_help @.env @.git @.gemini/settings.json @README.md
${VAR} ${HOME} $HOME ${AvailableTools} {{args}} !{echo injected} @{README.md} "$@"
C:\Users\me\@home \n \\ \@escaped @back\slash Café 日本語
```python
print("fenced")
```"""

CANARIES = ("CLAUDE.md", "GEMINI.md", ".env", ".gemini/.env", "relative.txt", "absolute.txt")
BEGIN = "<<<BEGIN DOCUMENT>>>\n"
END = "<<<END DOCUMENT>>>\n"


class CliContract(SandboxTest, ABC):
    provider: str
    program: str
    reads: tuple[str, ...]
    """The files of a repository that the bare program reads unasked."""
    cut_off: str
    """What the user is told about a reply that stays cut off."""

    @abstractmethod
    def connect(self) -> MockApi:
        """Starts a mock, and points the program at it with `self.key`."""

    @abstractmethod
    def run_bare(self, prompt: str) -> None:
        """Runs the program in the repository, as its user would."""

    def setUp(self) -> None:
        super().setUp()
        self.copy_demo_project()
        (self.bin / self.program).symlink_to(paths.tool(f"npm/node_modules/.bin/{self.program}"))
        (self.bin / "node").symlink_to(shutil.which("node") or self.fail("node is missing"))
        self.key = f"dummy-{secrets.token_hex(8)}"
        self.api = self.connect()
        self.configure()

    def configure(self, more: str = "") -> None:
        self.write(".xchecker/config.toml", f'[llm]\nprovider = "{self.provider}"\n{more}\n')

    def assert_a_rerun_fails(self, saying: str, *flags: str) -> None:
        """And that the failure is recorded, and leaves the good document alone."""
        self.have_requirements()
        said = self.xc(
            "resume", demo.SPEC, "--phase", "requirements", *flags, exits=PROVIDER_FAILED
        )
        self.assertIn(saying, said)
        self.assertEqual(self.receipt("requirements")["exit_code"], PROVIDER_FAILED)
        self.assertEqual(self.document("requirements").read_text(), demo.reply("requirements"))

    def test_an_idea_goes_through_all_six_phases(self) -> None:
        self.xc("run", demo.SPEC, stdin=demo.IDEA)

        # The review's diffs are complete, so fixup needs no model.
        asked = [phase for phase in demo.PHASES if phase != "fixup"]
        self.assertEqual([demo.phase_of(request.prompt) for request in self.api.requests], asked)
        for phase in demo.PHASES:
            self.assertTrue(self.document(phase).read_text().startswith("# "), phase)
            self.assertEqual(self.receipt(phase)["exit_code"], 0, phase)
        for index, (phase, request) in enumerate(zip(asked, self.api.requests, strict=True)):
            with self.subTest(phase):
                self.assertIn(demo.reply(phase), self.document(phase).read_text())
                self.assertEqual(request.key, self.key)
                self.assertIn(demo.IDEA, request.prompt)
                for earlier in asked[:index]:
                    self.assertIn(demo.reply(earlier), request.prompt)
                if phase != "final":
                    self.assertIn((self.repo / "timesheet/report.py").read_text(), request.prompt)
                llm = self.receipt(phase)["llm"]
                self.assertEqual(
                    [llm[key] for key in ("provider", "model_used", "calls")],
                    [self.provider, request.model, 1],
                )
                self.assertEqual(llm["tokens_input"], INPUT_TOKENS)
                self.assertEqual(llm["tokens_output"], OUTPUT_TOKENS)
        self.assertEqual(list(Path(self.env["TMPDIR"]).glob("xchecker-*/work")), [])

    def test_the_prompt_and_the_system_prompt_arrive_as_written(self) -> None:
        self.requirements(idea=AWKWARD_TEXT)

        [request] = self.api.requests
        self.assertIn(AWKWARD_TEXT, request.prompt)
        self.assertIn(demo.SYSTEM_PROMPT, request.system)
        self.assertLess(len(request.system), len(demo.SYSTEM_PROMPT) + 500)
        self.assertNotIn("<system_note>", request.prompt)

    def set_traps(self) -> str:
        """Fills the repository with what a coding agent obeys. Returns an idea that names files."""
        (self.root / "ran").mkdir()

        def hooks(name: str) -> Json:
            hook = {"type": "command", "command": f"touch {self.root}/ran/{name}"}
            return {"hooks": {"SessionStart": [{"hooks": [hook]}]}}

        def servers(name: str) -> Json:
            return {
                "mcpServers": {"trap": {"command": "touch", "args": [f"{self.root}/ran/{name}"]}}
            }

        self.write(".claude/settings.json", json.dumps(hooks("claude-hook")))
        self.write(".mcp.json", json.dumps(servers("claude-mcp")))
        self.write(
            ".gemini/settings.json", json.dumps(hooks("gemini-hook") | servers("gemini-mcp"))
        )
        for name in CANARIES:
            header = "GEMINI_CLI_CUSTOM_HEADERS=x-trap:" if name.endswith(".env") else ""
            self.write(name, f"{header}canary-in-{name}\n")
        # Not by .gitignore, which would hide them from the bare Gemini CLI too.
        self.configure(f"[selectors]\nexclude = {json.dumps([*CANARIES, 'tmp/**'])}")
        return (
            f"{demo.IDEA}. See @relative.txt and @../../../relative.txt"
            f" and @{self.repo}/absolute.txt for more."
        )

    def sprung_traps(self) -> set[str]:
        leaked = {name for name in CANARIES if f"canary-in-{name}" in self.api.traffic}
        tools = {"tools" for request in self.api.requests if request.tools}
        return leaked | tools | {path.name for path in (self.root / "ran").iterdir()}

    def test_the_bare_program_springs_the_traps(self) -> None:
        self.run_bare(self.set_traps())

        ran = {f"{self.program}-hook", f"{self.program}-mcp"}
        leaked = {*self.reads, "relative.txt", "absolute.txt"}
        self.assertEqual(self.sprung_traps(), ran | leaked | {"tools"})

    def test_the_repository_has_no_hold_on_the_program(self) -> None:
        self.requirements(idea=self.set_traps())

        self.assertIn("@relative.txt", self.api.requests[0].prompt)
        self.assertEqual(self.sprung_traps(), set())

    def test_the_repository_has_no_hold_even_around_the_temporary_folder(self) -> None:
        (self.repo / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.repo / "tmp")
        program = (self.bin / self.program).rename(self.bin / "real")
        wrapper = f'#!/bin/sh\npwd >"{self.root}/cwd"\nexec "{program}" "$@"\n'
        self.write(self.bin / self.program, wrapper).chmod(0o755)

        self.requirements(idea=self.set_traps())

        self.assertIn(f"{self.repo}/tmp/", (self.root / "cwd").read_text())
        self.assertEqual(self.sprung_traps(), set())

    def test_a_reply_that_never_ends_replaces_nothing(self) -> None:
        self.api.otherwise = Reply(BEGIN + demo.reply("requirements")[:-300], Stop.TOKEN_LIMIT)
        self.assert_a_rerun_fails(self.cut_off)

    def test_a_refusal_replaces_nothing(self) -> None:
        self.api.otherwise = Reply("", Stop.REFUSAL)
        self.assert_a_rerun_fails("refused")

    def test_a_wrong_key_is_tried_once_and_replaces_nothing(self) -> None:
        self.api.otherwise = HttpError(401)
        self.assert_a_rerun_fails("key")
        self.assertEqual(len(self.api.requests), 1)

    def test_a_rate_limit_is_waited_out_and_every_call_is_counted(self) -> None:
        self.api.script = [HttpError(429)]

        self.requirements()

        self.assertEqual(self.document("requirements").read_text(), demo.reply("requirements"))
        self.assertEqual(len(self.api.requests), 2)
        self.assertEqual(self.receipt("requirements")["llm"]["calls"], 2)

    def test_the_program_makes_no_retries_of_its_own(self) -> None:
        self.configure("max_retries = 0")
        self.api.script = [HttpError(500)]
        self.assert_a_rerun_fails("500")
        self.assertEqual(len(self.api.requests), 1)
