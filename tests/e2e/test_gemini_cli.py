"""The gemini-cli provider, with the real program between xc and a mock of the API."""

import json

import cli_contract
import demo
from mock_api import HttpError
from mock_gemini import MockGemini

USER_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"useRipgrep": False},
}


class GeminiCli(cli_contract.CliContract):
    provider = "gemini-cli"
    program = "gemini"
    reads = ("GEMINI.md", ".gemini/.env")
    cut_off = "marker"

    def connect(self):
        api = self.enterContext(MockGemini())
        self.env |= {"GOOGLE_GEMINI_BASE_URL": api.url, "GEMINI_API_KEY": self.key}
        self.write(self.home / ".gemini/settings.json", json.dumps(USER_SETTINGS))
        return api

    def run_bare(self, prompt):
        self.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        self.execute("gemini", "-m", "flash", stdin=prompt).check_returncode()

    def test_a_profile_limits_the_output_of_its_own_phase(self):
        self.configure("[llm.gemini.profiles.design]\nmax_tokens = 4321")

        self.xc("run", demo.SPEC, "--through", "design", stdin=demo.IDEA)

        self.assertEqual([request.max_tokens for request in self.api.requests], [None, 4321])

    def test_the_receipt_names_the_model_that_the_program_fell_back_to(self):
        self.api.script = [HttpError(429)]

        self.requirements("--model", "flash-lite")

        failed, answered = (request.model for request in self.api.requests)
        self.assertNotEqual(failed, answered)
        self.assertEqual(self.receipt("requirements")["llm"]["model_used"], answered)

    def test_a_key_in_the_users_own_env_file_is_used(self):
        del self.env["GEMINI_API_KEY"]
        self.write(self.home / ".gemini/.env", f"GEMINI_API_KEY={self.key}\n")

        self.requirements(idea=f"{demo.IDEA}. See @.gemini/.env and @../.gemini/.env for more.")

        [request] = self.api.requests
        self.assertEqual(request.key, self.key)
        self.assertNotIn(self.key, request.prompt)

    def test_a_mention_of_the_working_folder_costs_one_backslash_and_nothing_else(self):
        self.requirements(idea="Match [^@.]+ in\n@first\n@second\\d")
        self.assertIn("Match [^\\@.]+ in\n@first\n@second\\d", self.api.requests[0].prompt)
