"""A model's API on loopback, which records its requests and answers from a script."""

import json
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

import demo

Json = dict[str, Any]

INPUT_TOKENS = 1200
OUTPUT_TOKENS = 340


class Stop(Enum):
    COMPLETE = auto()
    TOKEN_LIMIT = auto()
    REFUSAL = auto()


@dataclass(frozen=True)
class Reply:
    text: str
    stop: Stop = Stop.COMPLETE


@dataclass(frozen=True)
class HttpError:
    status: int


@dataclass(frozen=True)
class Request:
    """A call to the model, in the terms that both APIs share."""

    model: str
    key: str
    system: str
    user_texts: list[str]
    tools: list[str]
    max_tokens: int | None

    @property
    def prompt(self) -> str:
        return "\n".join(self.user_texts)


def marked(document: str, prompt: str) -> str:
    """The document between markers, if the prompt asks for any."""
    demand = re.search(r"with the line (<<<.+?>>>) and end it with the line (<<<.+?>>>)", prompt)
    return f"{demand[1]}\n{document}{demand[2]}\n" if demand else document


def pieces(text: str) -> list[str]:
    """Short enough to split the markers, as a real stream does."""
    return re.findall(r".{1,17}", text, re.DOTALL)


class MockApi(ThreadingHTTPServer, ABC):
    """Gives the answers in `script`, then `otherwise`, or else the demo's reply for the phase."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: list[Reply | HttpError] = []
        self.otherwise: Reply | HttpError | None = None
        self.requests: list[Request] = []
        self.traffic = ""
        """All that was posted, headers included, whatever the path."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, request: Request) -> Reply | HttpError:
        self.requests.append(request)
        if scripted := self.script.pop(0) if self.script else self.otherwise:
            return scripted
        phase = demo.phase_of(request.prompt)
        return Reply(marked(demo.reply(phase), request.prompt) if phase else "Hello.")

    @abstractmethod
    def parse(self, path: str, headers: dict[str, str], body: Json) -> Request | None:
        """None for anything but a call to the model."""

    @abstractmethod
    def events(self, request: Request, reply: Reply) -> Iterator[str]:
        """The reply as server-sent events."""

    @abstractmethod
    def error(self, status: int) -> Json:
        """The body that goes with an HTTP error."""


class _Handler(BaseHTTPRequestHandler):
    server: MockApi

    def do_POST(self) -> None:
        api = self.server
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        api.traffic += f"{self.path}\n{self.headers}{body}\n"
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = api.parse(self.path, headers, json.loads(body))
        answer = api.answer(request) if request else HttpError(404)
        if isinstance(answer, HttpError):
            self._send(answer.status, "application/json", json.dumps(api.error(answer.status)))
        elif request:
            self._send(200, "text/event-stream", "".join(api.events(request, answer)))

    def _send(self, status: int, content_type: str, text: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
