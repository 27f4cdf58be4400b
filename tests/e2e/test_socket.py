"""The daemon's socket, as a program in another language sees it."""

import json

import demo
from sandbox import SandboxTest


class Socket(SandboxTest):
    def test_a_line_of_json_gets_a_specs_status(self):
        self.have_requirements()
        daemon = self.connect_to_daemon()

        line = '{"jsonrpc":"2.0","id":1,"method":"spec.status","params":{"spec_id":"csv-export"}}'
        print(line, file=daemon, flush=True)

        answer = json.loads(daemon.readline())
        self.assertEqual([answer["jsonrpc"], answer["id"]], ["2.0", 1])
        status = answer["result"]
        self.assertEqual(status["spec_path"], str(self.spec_dir))
        self.assertEqual(
            [(phase["phase_id"], phase["status"]) for phase in status["phase_statuses"]],
            [("requirements", "success"), *((phase, "not_started") for phase in demo.PHASES[1:])],
        )
