"""A project whose specs test the shop."""

import json
import secrets
import socket
from pathlib import Path
from typing import Any, NamedTuple

from qa import QaTest
from shop import OPENAPI, Shop

_LOGINS = Path(__file__).resolve().parents[2] / "daemon/src/qa/scaffold"


class Scenario(NamedTuple):
    """Steps, and statements, are separated by " | "."""

    title: str
    steps: str
    code: str
    tags: str = ""

    def gherkin(self) -> str:
        steps = "".join(f"    {step}\n" for step in self.steps.split(" | "))
        return f"  {f'@AC1 {self.tags}'.strip()}\n  Scenario: {self.title}\n{steps}"

    def test(self) -> str:
        fixtures = [it for it in ("page", "request") if f"{it}." in self.code]
        fixtures += ["page"] * ("(page)" in self.code and "page" not in fixtures)
        fixtures += [it for it in ("pageAs", "requestAs") if it in self.code]
        body = "".join(f"  {statement};\n" for statement in self.code.split(" | "))
        return f'test("{self.title}", async ({{ {", ".join(fixtures)} }}) => {{\n{body}}});\n'


class ShopTest(QaTest):
    def setUp(self) -> None:
        super().setUp()
        self.shop = Shop()
        self.url = self.serve(self.shop.handler())
        self.answer = lambda _: "[]"
        self.be_impatient()
        self.write("openapi.json", json.dumps(OPENAPI))
        for name in ("auth-setup.ts", "http-auth-setup.ts"):
            self.write(f".xchecker/shared/{name}", (_LOGINS / name).read_text())
        self.env |= {
            "XCHECKER_AUTH_KEY": secrets.token_hex(32),
            "TEST_SHOPPER_EMAIL": self.shop.user,
            "TEST_SHOPPER_USER": self.shop.user,
            "TEST_SHOPPER_PWD": self.shop.password,
            "TEST_SHOPPER_TOKEN": self.shop.token,
        }
        self._config = (self.repo / ".xchecker/config.toml").read_text()

    def point_at_shop(self, web: str = "", http: str = "", retries: int = 0) -> None:
        """Replaces what an earlier call has configured."""
        self.write(".xchecker/config.toml", self._config)
        self.configure(
            f'[web]\nbase_url.local = "{self.url}"\n{web}\n'
            f'[http]\nbase_url.local = "{self.url}/api"\nspec = "openapi.json"\n{http}\n'
            f"[run]\nretries = {retries}\n[ai]\nlive_page_snapshot = false"
        )

    def dead_address(self) -> str:
        """It stays bound, so that nobody else can come to listen there."""
        holder = self.enterContext(socket.socket())
        holder.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{holder.getsockname()[1]}"

    def folder(self, spec: str) -> Path:
        return self.repo / ".xchecker/specs" / spec / "qa"

    def write_spec(self, spec: str, *scenarios: Scenario, imports: str = "") -> None:
        folder = self.folder(spec)
        story = "# Shopping\n\n## Acceptance Criteria\n\n- AC1: Shoppers can order and review.\n"
        self.write(folder / "story.md", story)
        feature = "\n".join(it.gherkin() for it in scenarios)
        self.write(folder / "test.feature", f"@area:checkout\nFeature: Shopping\n\n{feature}")
        tests = "\n".join(it.test() for it in scenarios if "@skip" not in it.tags)
        head = f'import {{ expect, test }} from "@xchecker/qa";\n{imports}\n'
        self.write(folder / "tests.spec.ts", head + tests)

    def judged(self, *arguments: str, exits: int = 0) -> dict[str, Any]:
        """Each scenario's judgement, by its title."""
        report = self.qa(*arguments, exits=exits)
        self.assertIn("scenarios", report, report)
        return {it["title"]: it for it in report["scenarios"]}
