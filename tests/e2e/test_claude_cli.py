"""The claude-cli provider, with the real program between xc and a mock of the API."""

import cli_contract
import demo
from cli_contract import BEGIN, END
from mock_anthropic import MockAnthropic
from mock_api import OUTPUT_TOKENS, HttpError, Reply, Stop

TEXT = ("--output-format", "text")
DOCUMENT = demo.reply("requirements")
CUT = DOCUMENT.index("Acceptance Criteria") + len("Accept")


class ClaudeCli(cli_contract.CliContract):
    provider = "claude-cli"
    program = "claude"
    reads = ("CLAUDE.md",)
    cut_off = "output token"

    def connect(self):
        api = self.enterContext(MockAnthropic())
        self.env |= {
            "ANTHROPIC_BASE_URL": api.url,
            "ANTHROPIC_API_KEY": self.key,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }
        return api

    def run_bare(self, prompt):
        self.execute("claude", "-p", "--model", "haiku", stdin=prompt).check_returncode()

    def test_a_reply_that_is_cut_off_is_continued_and_joined(self):
        self.api.script = [Reply(DOCUMENT[:CUT], Stop.TOKEN_LIMIT), Reply(DOCUMENT[CUT:])]

        self.requirements()

        self.assertEqual(self.document("requirements").read_text(), DOCUMENT)
        self.assertEqual(self.receipt("requirements")["llm"]["tokens_output"], 2 * OUTPUT_TOKENS)

    def test_a_refused_attempt_is_not_part_of_the_document(self):
        self.api.script = [Reply(DOCUMENT[:CUT], Stop.REFUSAL), Reply(DOCUMENT)]
        self.requirements()
        self.assertEqual(self.document("requirements").read_text(), DOCUMENT)

    def test_text_output_gives_the_document_without_its_markers(self):
        self.requirements(*TEXT)
        self.assertEqual(self.document("requirements").read_text(), DOCUMENT)

    def test_text_output_never_passes_the_last_piece_off_as_the_document(self):
        self.api.script = [
            Reply(BEGIN + DOCUMENT[:CUT], Stop.TOKEN_LIMIT),
            Reply(DOCUMENT[CUT:] + END),
        ]
        self.assert_a_rerun_fails("use --output-format stream-json", *TEXT)

    def test_text_output_reports_a_wrong_key(self):
        self.api.otherwise = HttpError(401)
        self.assert_a_rerun_fails("ANTHROPIC_API_KEY", *TEXT)

    def test_text_output_reports_a_refusal(self):
        self.api.otherwise = Reply("", Stop.REFUSAL)
        self.assert_a_rerun_fails("refused", *TEXT)

    def test_text_output_waits_out_a_rate_limit(self):
        self.api.script = [HttpError(429)]
        self.requirements(*TEXT)
        self.assertEqual(self.document("requirements").read_text(), DOCUMENT)
