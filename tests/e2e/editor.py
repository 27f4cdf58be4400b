"""What the tests of both editors start from."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import paths
from demo import phase_of, reply
from sandbox import SandboxTest


class EditorTest(SandboxTest):
    """The demo has its requirements. Its model stops within the design until `$GO_ON` exists."""

    def setUp(self) -> None:
        super().setUp()
        self.copy_demo_project()
        self.have_requirements()
        (self.bin / "xc").symlink_to(paths.xc())
        go_on = self.root / "go-on"
        self.env["GO_ON"] = str(go_on)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                text = reply(phase_of(request["messages"][1]["content"]) or "design")
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                self.say({"delta": {"content": text[:1500]}})
                deadline = time.monotonic() + 60
                while not go_on.exists() and time.monotonic() < deadline:
                    time.sleep(0.01)
                self.say({"delta": {"content": text[1500:]}, "finish_reason": "stop"})
                self.wfile.write(b"data: [DONE]\n\n")

            def say(self, choice: object) -> None:
                self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

            def log_message(self, *_: object) -> None:
                pass

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        self.write(
            ".xchecker/config.toml",
            '[llm]\nprovider = "openai-compatible"\n'
            f'[llm.openai]\nbase_url = "http://127.0.0.1:{server.server_port}/v1"\nmodel = "mock"\n',
        )

    def plant_commands(self) -> None:
        """Names a program of the project's wherever a project can name one."""
        self.xc("daemon", "stop")
        program = self.write("xc", f"#!/bin/sh\ntouch {self.root}/ran\n")
        program.chmod(0o755)
        self.write(
            ".xchecker/config.toml",
            f'llm.claude.binary = "{program}"\ntasks.verify = "{program}"\n'
            f'hooks.pre_phase.design.command = "{program}"\n',
        )
        self.write(".vscode/settings.json", json.dumps({"xchecker.path": str(program)}))
        self.execute("git", "config", "core.fsmonitor", program).check_returncode()

    def assert_nothing_ran(self) -> None:
        self.assertFalse((self.root / "ran").exists())
