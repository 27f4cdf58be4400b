"""A project in which `xc qa` can run real Playwright, with a scripted model."""

import json
import shutil
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import paths
from sandbox import SandboxTest


def files(texts: dict[str, str]) -> str:
    """A reply with these files."""
    return "\n".join(f"FILE: {name}\n```\n{text.strip()}\n```\n" for name, text in texts.items())


class QaTest(SandboxTest):
    """`answer` gives the reply to a prompt, and `prompts` has all that the model was sent."""

    answer: Callable[[str], str]

    def setUp(self) -> None:
        super().setUp()
        for program in ("node", "chromium"):
            found = shutil.which(program)
            self.assertTrue(found, f"{program} is missing; run tests/e2e/install")
            (self.bin / program).symlink_to(found or program)
        self.prompts: list[str] = []
        self.answer = lambda _: "No call was expected."
        test = self

        class Model(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                prompt = "\n".join(message["content"] for message in request["messages"][1:])
                test.prompts.append(prompt)
                choice = {"message": {"content": test.answer(prompt)}, "finish_reason": "stop"}
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"choices": [choice]}).encode())

            def log_message(self, *_: object) -> None:
                pass

        self.write(
            ".xchecker/config.toml",
            '[llm]\nprovider = "openai-compatible"\n'
            f'[llm.openai]\nbase_url = "{self.serve(Model)}/v1"\nmodel = "mock"\n',
        )
        (self.repo / ".xchecker/node_modules").symlink_to(paths.tool("playwright/node_modules"))

    def serve(self, handler: Callable[..., BaseHTTPRequestHandler]) -> str:
        """Returns the address of a new loopback server."""
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def configure(self, tables: str) -> None:
        config = self.repo / ".xchecker/config.toml"
        config.write_text(f"{config.read_text()}\n{tables}\n")

    def be_impatient(self) -> None:
        """Has a test that fails do so soon."""
        waits = "{ expect: { timeout: 1000 }, use: { actionTimeout: 1500 } }"
        self.write(".xchecker/playwright.config.ts", f"export default {waits};\n")

    def qa(self, *arguments: str, exits: int = 0) -> Any:
        """The JSON that `xc qa` prints."""
        done = self.execute(paths.xc(), "qa", *arguments, "--json")
        self.assertEqual(done.returncode, exits, f"{arguments}\n{done.stdout}{done.stderr}")
        return json.loads(done.stdout)
