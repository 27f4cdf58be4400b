"""A real Gitea on loopback, with one user, and a client that records its calls as a HAR."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import paths

USER = "tester"
EMAIL = "tester@example.com"
_NOBODY = 65534
_START_SECONDS = 60
_CONFIG = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
MODE = console
"""


@dataclass
class Gitea:
    port: int
    log: Path
    password: str
    token: str = ""
    entries: list[Any] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def send(self, method: str, path: str, body: object = None) -> Any:
        """Returns the call as an entry of a HAR."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            data = response.read()
        kind = response.getheader("Content-Type", "")
        return {
            "request": {"method": method, "url": self.url + path, "headers": []},
            "response": {
                "status": response.status,
                "headers": [{"name": name, "value": it} for name, it in response.getheaders()],
                "content": {"mimeType": kind, "size": len(data), "text": data.decode()},
            },
        }

    def api(self, method: str, path: str, body: object = None, status: int = 200) -> Any:
        """Adds the call to `entries`, and returns its JSON if it has any."""
        entry = self.send(method, f"/api/v1{path}", body)
        self.entries.append(entry)
        assert entry["response"]["status"] == status, entry
        content = entry["response"]["content"]
        return json.loads(content["text"] or "null") if "json" in content["mimeType"] else None

    def document(self) -> str:
        return str(self.send("GET", "/swagger.v1.json")["response"]["content"]["text"])

    def logins(self) -> int:
        """How often the sign-in form has been sent."""
        return self.log.read_text().count("completed POST /user/login ")


@contextmanager
def running() -> Iterator[Gitea]:
    with tempfile.TemporaryDirectory(prefix="xc-gitea-") as scratch:
        home = Path(scratch)
        with socket.create_server(("127.0.0.1", 0)) as free:
            gitea = Gitea(free.getsockname()[1], home / "gitea.log", secrets.token_hex(12))
        # Another user may not be able to reach the tools' folder.
        program = shutil.copy(paths.tool("gitea/bin/gitea"), home)
        config = home / "app.ini"
        config.write_text(_CONFIG.format(port=gitea.port))
        how: dict[str, Any] = {"cwd": home, "env": {"HOME": scratch, "PATH": "/usr/bin:/bin"}}
        if os.geteuid() == 0:
            how |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            for path in (home, config):
                os.chown(path, _NOBODY, _NOBODY)
        command = [program, "--work-path", scratch, "--config", str(config)]

        def manage(*arguments: str) -> str:
            done = subprocess.run(
                [*command, *arguments], capture_output=True, text=True, check=False, **how
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return str(done.stdout)

        manage("migrate")
        user = ["--username", USER, "--email", EMAIL, "--password", gitea.password]
        manage("admin", "user", "create", *user, "--admin", "--must-change-password=false")
        made = manage("admin", "user", "generate-access-token", "-u", USER, "--scopes", "all")
        gitea.token = made.split()[-1]
        with (
            gitea.log.open("w") as log,
            subprocess.Popen([*command, "web"], stdout=log, stderr=log, **how) as server,
        ):
            try:
                deadline = time.monotonic() + _START_SECONDS
                while not _is_up(gitea):
                    is_starting = server.poll() is None and time.monotonic() < deadline
                    assert is_starting, gitea.log.read_text()
                    time.sleep(0.1)
                yield gitea
            finally:
                server.kill()


def _is_up(gitea: Gitea) -> bool:
    with suppress(ConnectionError):
        return bool(gitea.send("GET", "/api/v1/version")["response"]["status"] == 200)
    return False


def tour(gitea: Gitea) -> list[Any]:
    """Makes a repository, works in it and deletes it. Returns the HAR's entries."""
    api, repo, start = gitea.api, f"/repos/{USER}/tour", len(gitea.entries)
    api("POST", "/user/repos", {"name": "tour", "auto_init": True, "readme": "Default"}, 201)
    label = api("POST", f"{repo}/labels", {"name": "bug", "color": "#ee0701"}, 201)["id"]
    milestone = api("POST", f"{repo}/milestones", {"title": "First"}, 201)["id"]
    issue = {"title": "Full", "labels": [label], "milestone": milestone, "assignees": [USER]}
    api("POST", f"{repo}/issues", issue, 201)
    api("POST", f"{repo}/issues", {"title": "Bare"}, 201)
    api("PATCH", f"{repo}/issues/2", {"state": "closed"}, 201)
    comment = api("POST", f"{repo}/issues/1/comments", {"body": "Seen"}, 201)["id"]
    api("POST", f"{repo}/issues/1/reactions", {"content": "+1"}, 201)
    api("POST", f"{repo}/branches", {"new_branch_name": "topic/guide"}, 201)
    file = {"content": "SGVsbG8K", "branch": "topic/guide"}
    sha = api("POST", f"{repo}/contents/docs/en/guide.md", file, 201)["commit"]["sha"]
    api("POST", f"{repo}/pulls", {"title": "Guide", "head": "topic/guide", "base": "main"}, 201)
    api("POST", f"{repo}/releases", {"tag_name": "v1", "target_commitish": "main"}, 201)
    api("POST", "/orgs", {"username": "guild"}, 201)
    api("PUT", f"{repo}/topics/testing", status=204)
    api("PUT", f"/user/starred/{USER}/tour", status=204)
    general = f"""/version /user /user/emails /user/settings /user/repos /user/starred /user/orgs
        /users/{USER} /users/{USER}/heatmap /users/search?q=test /repos/search?q=tour /orgs/guild
        /orgs/guild/teams /orgs/guild/members /settings/api /settings/ui /notifications
        /admin/users /admin/cron /licenses/MIT /label/templates"""
    own = f"""/issues?state=all /issues/1 /issues/1/comments /issues/1/timeline /issues/1/labels
        /issues/comments/{comment} /labels /milestones /branches /branches/topic/guide /tags
        /commits /git/commits/{sha} /git/commits/{sha}.diff /git/trees/{sha}?recursive=true
        /git/refs/heads/topic/guide /contents/docs/en/guide.md?ref=topic/guide
        /contents/docs/en?ref=topic/guide /raw/docs/en/guide.md?ref=topic/guide /pulls /pulls/3
        /pulls/3.diff /releases /releases/latest /topics /languages /collaborators /hooks
        /issues?labels=bug"""
    for path in (*general.split(), repo, *(repo + rest for rest in own.split())):
        api("GET", path)
    for path in ("/users/absent", f"{repo}/issues/99", f"{repo}/contents/no/such.md", "/absent"):
        api("GET", path, status=404)
    api("POST", "/user/repos", {"name": "tour"}, 409)
    api("POST", f"{repo}/issues", {}, 422)
    api("POST", f"{repo}/branches", {}, 422)
    for path in (
        f"{repo}/issues/comments/{comment}",
        f"{repo}/labels/{label}",
        "/orgs/guild",
        repo,
    ):
        api("DELETE", path, status=204)
    return gitea.entries[start:]
