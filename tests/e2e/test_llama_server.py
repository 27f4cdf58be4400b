"""The HTTP providers, with a real model behind llama.cpp's server.

The model is far too small to write a spec, so these test the protocols. A grammar gives its reply
an end and the shape of a document; the words in the gaps are its own.
"""

import json
import re
import secrets
import subprocess
import tempfile
import threading
import urllib.request

import demo
import paths
from sandbox import PROVIDER_FAILED, SandboxTest

IDEA = "Greet the user by name"
CONTEXT_TOKENS = 2048
GRAMMAR = r"""
root ::= "# Requirements: " words "\n\n## Functional Requirements\n\n" requirement
requirement ::= "### Requirement 1: " words "\n\n#### Acceptance Criteria\n\n" criterion
criterion ::= "1. WHEN " words " THEN the program SHALL " words "\n"
words ::= [A-Za-z] [a-z]{1,9} (" " [a-z]{1,9}){1,2}
"""
DOCUMENT = r"(?s)\A# Requirements: \w.*\n1\. WHEN \w.* THEN the program SHALL [\w ]+\n\Z"


class LlamaTest(SandboxTest):
    """Tests of one class share a server, which reads their common prompt only once."""

    options = ()

    @classmethod
    def setUpClass(cls):
        cls.key = f"dummy-{secrets.token_hex(8)}"
        server = cls.enterClassContext(
            subprocess.Popen(
                [
                    paths.tool("llama/bin/llama-server"),
                    *("--model", paths.tool("model/model.gguf"), "--alias", "smollm2"),
                    *("--host", "127.0.0.1", "--port", "0", "--api-key", cls.key),
                    *("--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1", "--threads", "1"),
                    *("--temp", "0", "--metrics", "--offline", *cls.options),
                ],
                env={"HOME": cls.enterClassContext(tempfile.TemporaryDirectory())},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
        )
        log = threading.Thread(target=server.stdout.read)
        cls.addClassCleanup(lambda: log.ident and log.join())
        cls.addClassCleanup(server.kill)
        said = ""
        for line in server.stdout:
            said += line
            if listening := re.search(r"listening on (http://127\.0\.0\.1:\d+)", line):
                cls.url = listening[1]
                # A full pipe would stall it.
                log.start()
                return
        raise RuntimeError(f"llama-server did not start:\n{said}")

    def setUp(self):
        super().setUp()
        self.write("greet.py", 'print("Hello")\n')
        self.env["LOCAL_KEY"] = self.key

    def configure(self, provider, max_tokens=200):
        table, path = {
            "openai-compatible": ("openai", "/v1"),
            "anthropic": ("anthropic", "/v1/messages"),
        }[provider]
        self.write(
            ".xchecker/config.toml",
            f'[llm]\nprovider = "{provider}"\n[llm.{table}]\nbase_url = "{self.url}{path}"\n'
            f'model = "smollm2"\nmax_tokens = {max_tokens}\napi_key_env = "LOCAL_KEY"\n',
        )

    def tokens_written(self):
        """By the server's own count, since it started."""
        request = urllib.request.Request(
            f"{self.url}/metrics", headers={"authorization": f"Bearer {self.key}"}
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=30) as response:
            metrics = response.read().decode()
        return int(re.search(r"(?m)^llamacpp:tokens_predicted_total (\d+)", metrics)[1])


class WithAGrammar(LlamaTest):
    options = ("--grammar", GRAMMAR)

    def check_a_phase(self, provider):
        self.configure(provider)
        before = self.tokens_written()

        self.requirements(idea=IDEA)

        self.assertRegex(self.document("requirements").read_text(), DOCUMENT)
        llm = self.receipt("requirements")["llm"]
        self.assertEqual(
            [llm["provider"], llm["model_used"], llm["calls"], llm["cost_usd"]],
            [provider, "smollm2", 1, 0],
        )
        self.assertEqual(llm["tokens_output"], self.tokens_written() - before)
        self.assertIn(llm["tokens_input"], range(700, CONTEXT_TOKENS))
        self.assertFalse(llm["estimated"])

    def test_chat_completions_give_a_document_and_its_usage(self):
        self.check_a_phase("openai-compatible")

    def test_messages_give_a_document_and_its_usage(self):
        self.check_a_phase("anthropic")

    def test_the_reply_is_streamed_to_a_subscriber(self):
        self.configure("openai-compatible")
        daemon = self.connect_to_daemon()

        def call(method, **params):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=daemon, flush=True)

        run = {"spec_id": demo.SPEC, "idea": IDEA, "goal": {"through": "requirements"}}
        call("job.submit", request=run, caller={"env": self.env})
        call("job.subscribe", job_id=json.loads(daemon.readline())["result"]["job_id"])
        deltas = []
        for line in daemon:
            event = json.loads(line).get("params", {}).get("result", {})
            if event.get("type") == "text":
                deltas.append(event["delta"])
            if event.get("type") == "finished":
                break

        self.assertGreater(len(deltas), 3)
        self.assertEqual("".join(deltas), self.document("requirements").read_text())


class WithoutAnEnd(LlamaTest):
    options = ("--ignore-eos",)

    def check_a_reply_that_never_ends(self, provider):
        self.configure(provider, max_tokens=16)
        before = self.tokens_written()

        said = self.requirements("--max-turns", "3", idea=IDEA, exits=PROVIDER_FAILED)

        self.assertIn("cut off at the output limit", said)
        self.assertFalse(self.document("requirements").exists())
        receipt = self.receipt("requirements")
        self.assertEqual([receipt["llm"]["calls"], receipt["llm"]["tokens_output"]], [3, 48])
        self.assertEqual(self.tokens_written() - before, 48)
        [kept] = receipt["kept"]
        self.assertTrue((self.spec_dir / kept).read_text().strip())

    def check_an_overflow(self, provider):
        self.configure(provider)
        self.write("greet.py", "".join(f"print('Hello', {n})\n" for n in range(400)))

        said = self.requirements(idea=IDEA, exits=PROVIDER_FAILED)

        self.assertRegex(said, r"(?s)HTTP 400.*context.*--packet-max-bytes")
        self.assertEqual(self.receipt("requirements")["llm"]["calls"], 1)

    def test_chat_completions_are_continued_up_to_max_turns(self):
        self.check_a_reply_that_never_ends("openai-compatible")

    def test_messages_are_continued_up_to_max_turns(self):
        self.check_a_reply_that_never_ends("anthropic")

    def test_chat_completions_beyond_the_context_say_how_to_send_less(self):
        self.check_an_overflow("openai-compatible")

    def test_messages_beyond_the_context_say_how_to_send_less(self):
        self.check_an_overflow("anthropic")
