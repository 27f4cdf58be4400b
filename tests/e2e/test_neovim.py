"""The Neovim plugin and `xc lsp`, in a real Neovim."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import paths
from demo import reply
from sandbox import SandboxTest


class NeovimTest(SandboxTest):
    def serve_the_design_in_two_parts(self, go_on):
        design = reply("design")

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                self.say({"delta": {"content": design[:1500]}})
                deadline = time.monotonic() + 60
                while not go_on.exists() and time.monotonic() < deadline:
                    time.sleep(0.01)
                self.say({"delta": {"content": design[1500:]}, "finish_reason": "stop"})
                self.wfile.write(b"data: [DONE]\n\n")

            def say(self, choice):
                self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

            def log_message(self, *_):
                pass

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}/v1"

    def test_it_marks_typed_text_and_streams_a_phase(self):
        self.copy_demo_project()
        self.have_requirements()
        go_on = self.root / "go-on"
        address = self.serve_the_design_in_two_parts(go_on)
        self.write(
            ".xchecker/config.toml",
            '[llm]\nprovider = "openai-compatible"\n'
            f'[llm.openai]\nbase_url = "{address}"\nmodel = "mock"\n',
        )
        (self.bin / "xc").symlink_to(paths.xc())
        self.env["GO_ON"] = str(go_on)
        plugin = paths.CHECKOUT / "client/editors/neovim"
        script = paths.CHECKOUT / "tests/e2e/neovim.lua"
        nvim = paths.tool("neovim/bin/nvim")
        done = self.execute(nvim, "--clean", "--cmd", f"set rtp+={plugin}", "-l", script)
        self.assertEqual(done.returncode, 0, done.stderr)

        seen, design = json.loads(done.stdout), reply("design")
        self.assertEqual(seen["completions"], ["csv-export"])
        self.assertEqual((seen["line"], seen["words"]), (17, ["user-friendly"]))
        self.assertEqual(seen["statusline"], "csv-export: design")
        self.assertTrue(design[:1500].startswith(seen["streamed_first"]))
        self.assertEqual(seen["streamed"].strip(), design.strip())
        self.assertEqual(self.document("design").read_text(), design)
        self.assertEqual(seen["hidden"], ["Added elsewhere."])
        self.assertIn("xc doctor", seen["health"])
