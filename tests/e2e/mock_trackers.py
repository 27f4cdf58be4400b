"""Jira Cloud and GitHub Enterprise, each with one ticket, as their documentation describes them."""

import base64
import json
import secrets
import ssl
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

# It is less than clients ask for, so they have to page.
PAGE = 2
Answer = tuple[int, Any]


def node(kind: str, *content: Any) -> Any:
    """Of ADF, in which a string stands for a text node."""
    children = [{"type": "text", "text": it} if isinstance(it, str) else it for it in content]
    return {"type": kind, "content": children} | ({"version": 1} if kind == "doc" else {})


class Tracker:
    """`comments` has the bodies, each of whose id is its index plus `first_id`."""

    first_id = 2**33

    def __init__(self) -> None:
        self.url = ""
        self.token = secrets.token_hex(20)
        self.authorization = ""
        self.comments: list[Any] = []
        self.writes: list[tuple[str, int]] = []
        self.agents: set[str] = set()

    def answer(self, method: str, path: str, query: dict[str, str], body: Any) -> Answer:
        raise NotImplementedError

    def next_page(self, path: str, query: dict[str, str]) -> str | None:
        return None

    def keep(self, comment: Any, number: str | None = None) -> Answer:
        if number is None:
            self.comments.append(comment)
            return 201, {"body": comment}
        self.comments[int(number) - self.first_id] = comment
        return 200, {"body": comment}

    @contextmanager
    def serving(self, tls: ssl.SSLContext | None = None) -> Iterator[None]:
        tracker = self

        class Handler(BaseHTTPRequestHandler):
            def read_body(self) -> bytes:
                if self.headers["Transfer-Encoding"] != "chunked":
                    return self.rfile.read(int(self.headers["Content-Length"] or 0))
                data = b""
                while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
                    data += chunk
                return data

            def do_GET(self) -> None:
                url, body = urlsplit(self.path), json.loads(self.read_body() or "null")
                query = dict(parse_qsl(url.query))
                status, answer = 401, None
                if self.headers["Authorization"] == tracker.authorization:
                    status, answer = tracker.answer(self.command, url.path, query, body)
                tracker.agents.add(self.headers["User-Agent"] or "")
                self.send_response(status)
                if self.command != "GET":
                    tracker.writes.append((self.command, status))
                elif following := tracker.next_page(url.path, query):
                    self.send_header("Link", f'<{following}>; rel="next"')
                data = b"" if answer is None else json.dumps(answer).encode()
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_POST = do_PUT = do_PATCH = do_GET

            def log_message(self, *_: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            self.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever).start()
            try:
                yield
            finally:
                server.shutdown()


class Jira(Tracker):
    email = "qa@example.com"

    def __init__(self, key: str, fields: dict[str, Any]) -> None:
        super().__init__()
        self.key, self.fields, self.status = key, fields, "In Review"
        pair = f"{self.email}:{self.token}"
        self.authorization = f"Basic {base64.b64encode(pair.encode()).decode()}"
        self.comments = [node("doc", node("paragraph", f"Remark {it}")) for it in range(3)]

    def answer(self, method: str, path: str, query: dict[str, str], body: Any) -> Answer:
        match method, *path.removeprefix(f"/rest/api/3/issue/{self.key}").split("/"):
            case "GET", "":
                fields = self.fields | {"status": {"name": self.status}}
                asked = {name: fields.get(name) for name in query["fields"].split(",")}
                return 200, {"key": self.key, "fields": asked}
            case "GET", "", "comment":
                start = int(query.get("startAt", 0))
                numbered = enumerate(self.comments, self.first_id)
                listed = [{"id": str(number), "body": it} for number, it in numbered]
                paging = {"startAt": start, "maxResults": PAGE, "total": len(listed)}
                return 200, {"comments": listed[start : start + PAGE], **paging}
            case ("POST", "", "comment") | ("PUT", "", "comment", _) if not _is_adf(body["body"]):
                return 400, {"errorMessages": ["INVALID_INPUT"], "errors": {}}
            case "POST", "", "comment":
                return self.keep(body["body"])
            case "PUT", "", "comment", number:
                return self.keep(body["body"], number)
            case "GET", "", "transitions":
                accept = {"id": "31", "name": "Accept", "to": {"name": "Done"}}
                reopen = {"id": "11", "name": "Reopen", "to": {"name": "To Do"}}
                return 200, {"transitions": [reopen] if self.status == "Done" else [reopen, accept]}
            case "POST", "", "transitions":
                self.status = {"11": "To Do", "31": "Done"}[body["transition"]["id"]]
                return 204, None
        return 404, {"errorMessages": ["Issue does not exist"], "errors": {}}


def _is_adf(given: Any, parent: str = "") -> bool:
    if not parent and (given["type"], given.get("version")) != ("doc", 1):
        return False
    if given["type"] != "text":
        return all(_is_adf(child, given["type"]) for child in given.get("content", []))
    marks = {mark["type"] for mark in given.get("marks", [])}
    return (
        bool(given["text"])
        and parent in ("paragraph", "heading", "codeBlock")
        and not (marks and parent == "codeBlock")
        and not ("code" in marks and marks & {"strong", "em"})
    )


class GitHub(Tracker):
    repo = "example/forge"

    def __init__(self, number: int, title: str, body: str) -> None:
        super().__init__()
        self.number, self.issue = str(number), {"number": number, "title": title, "body": body}
        self.authorization = f"token {self.token}"
        self.comments = [f"Remark {it}" for it in range(3)]

    def answer(self, method: str, path: str, query: dict[str, str], body: Any) -> Answer:
        match method, *path.removeprefix(f"/api/v3/repos/{self.repo}/issues/").split("/"):
            case "GET", self.number:
                page = f"{self.url}/{self.repo}/issues/{self.number}"
                return 200, {**self.issue, "html_url": page, "labels": [], "assignee": None}
            case "GET", self.number, "comments":
                end = int(query.get("page", 1)) * PAGE
                numbered = enumerate(self.comments, self.first_id)
                return 200, [{"id": number, "body": it} for number, it in numbered][
                    end - PAGE : end
                ]
            case "POST", self.number, "comments":
                return self.keep(body["body"])
            case "PATCH", "comments", number:
                return self.keep(body["body"], number)
        return 404, {"message": "Not Found"}

    def next_page(self, path: str, query: dict[str, str]) -> str | None:
        page = int(query.get("page", 1))
        has_more = path.endswith("/comments") and page * PAGE < len(self.comments)
        return f"{self.url}{path}?page={page + 1}" if has_more else None


def self_signed(certificate: Path) -> ssl.SSLContext:
    """Writes a certificate for loopback there, and its key beside it."""
    key = certificate.with_suffix(".key")
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=mock -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *options.split(), "-keyout", key, "-out", certificate],
        env={"PATH": "/usr/bin:/bin"},
        capture_output=True,
        check=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context
