"""`xc mcp`, from the official SDK's client."""

import paths
from demo import PHASES, SPEC, reply
from sandbox import SandboxTest


class McpTest(SandboxTest):
    def test_an_agent_with_no_key_takes_a_spec_from_idea_to_tasks(self):
        self.copy_demo_project()
        agent = paths.CHECKOUT / "tests/e2e/mcp_agent.py"
        done = self.execute(paths.tool("python/bin/python"), "-B", agent, paths.xc())
        self.assertEqual(done.returncode, 0, done.stderr)
        for part in ("next_task prompt run", "# Task 1.1", "Implementation Plan"):
            self.assertIn(part, done.stdout)
        for phase in PHASES[:3]:
            self.assertEqual(self.document(phase).read_text(), reply(phase))
            self.assertEqual(self.receipt(phase)["exit_code"], 0)
        self.xc("gate", SPEC)
