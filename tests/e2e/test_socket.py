"""The daemon's socket, as a program in another language sees it."""

import json
import subprocess
from pathlib import Path

import demo
from sandbox import SandboxTest

NOBODY = 65534
CLIENT = """
import socket, sys
connection = socket.socket(socket.AF_UNIX)
try:
    connection.connect(sys.argv[1])
    connection.sendall(b'{"jsonrpc":"2.0","id":1,"method":"daemon.hello"}\\n')
    print("answered" if connection.recv(100) else "dropped")
except PermissionError:
    print("denied")
except ConnectionError:
    print("dropped")
"""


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

    def test_another_user_is_refused_even_if_the_socket_is_opened_up(self):
        """It needs root, to be another user."""
        endpoint = Path(json.loads(self.xc("daemon", "start", "--json"))["endpoint"])
        self.assertTrue(endpoint.is_relative_to(self.root))

        def connect_as(user):
            command = ["/usr/bin/python3", "-c", CLIENT, endpoint]
            return subprocess.check_output(command, user=user, env={}, cwd="/", text=True).strip()

        for folder in (self.root, self.root / "tmp"):
            folder.chmod(0o755)
        self.assertEqual([connect_as(None), connect_as(NOBODY)], ["answered", "denied"])
        endpoint.parent.chmod(0o755)
        endpoint.chmod(0o777)
        self.assertEqual(connect_as(NOBODY), "dropped")
        self.assertIn("refused a connection from another user", self.xc("daemon", "logs"))
