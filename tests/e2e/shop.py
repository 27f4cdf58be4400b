"""A small shop with pages, a JSON API and logins, whose replies a test can spoil."""

import base64
import json
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from email.message import Message
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, urlsplit

ORDER = {
    "id": 7,
    "status": "paid",
    "total": 42,
    "placed": "2026-03-01T10:00:00Z",
    "items": [{"sku": "mug", "quantity": 2}, {"sku": "tea", "quantity": 1}],
}
_CART = """<h1>Your cart</h1><a href="/help">Shipping details</a>
<ul><li>Mug <button>Remove</button></li><li>Tea <button>Remove</button></li></ul>
<p>Total: <span data-testid="cart-total"></span></p>
<label>Coupon code <input></label>
<button onclick="say('Coupon applied')">Apply coupon</button>
<button onclick="order()">Place order</button><p role="status"></p>
<script>
const say = (text) => { document.querySelector("[role=status]").textContent = text; };
const order = () => fetch("/api/orders" + location.search, {method: "POST", body: '{"quantity":1}'})
  .then((reply) => say(reply.ok ? "Thank you" : "Something went wrong"));
fetch("/api/orders/7" + location.search).then((reply) => reply.json())
  .then(({total}) => { document.querySelector("span").textContent = "$" + total; });
</script>"""
_LOGIN = """<h1>Sign in</h1><form method="post" action="/login">
<label>Email <input name="user"></label>
<label>Password <input name="password" type="password"></label><button>Sign in</button></form>"""


def _object(**properties: object) -> dict[str, object]:
    return {"type": "object", "required": list(properties), "properties": properties}


def _operation(status: int, schema: object, *errors: int) -> dict[str, object]:
    schemas = {status: schema} | {error: _object(error=_TEXT) for error in errors}
    return {
        "responses": {
            str(code): {"description": "A reply", "content": {"application/json": {"schema": it}}}
            for code, it in schemas.items()
        }
    }


_TEXT, _WHOLE = {"type": "string"}, {"type": "integer"}
_ORDER = _object(
    id=_WHOLE,
    status={"type": "string", "enum": ["open", "paid"]},
    total={"type": "number"},
    placed={"type": "string", "format": "date-time"},
    items={"type": "array", "items": _object(sku=_TEXT, quantity=_WHOLE)},
)
_ID = {"name": "id", "in": "path", "required": True, "schema": _WHOLE}
OPENAPI = {
    "openapi": "3.0.3",
    "info": {"title": "Shop", "version": "1"},
    "servers": [{"url": "/api"}],
    "paths": {
        "/orders": {"post": _operation(201, _ORDER, 422, 429)},
        "/orders/{id}": {"parameters": [_ID], "get": _operation(200, _ORDER, 404)},
        "/prices": {"get": _operation(200, {"type": "array", "items": _WHOLE})},
        "/me": {"get": _operation(200, _object(name=_TEXT), 401, 403)},
    },
}


@dataclass(frozen=True)
class Reply:
    """With a status of 0, the connection is closed instead."""

    status: int
    body: str = ""
    headers: tuple[tuple[str, str], ...] = (("Content-Type", "text/html"),)


Fault = Callable[[Reply], Reply]


def data(status: int, value: object) -> Reply:
    return Reply(status, json.dumps(value), (("Content-Type", "application/json"),))


def redirect(path: str, *cookies: str) -> Reply:
    return Reply(303, "", (("Location", path), *(("Set-Cookie", it) for it in cookies)))


def swap(*pairs: str) -> Fault:
    """Replaces the first text with the second, the third with the fourth, and so on."""

    def fault(reply: Reply) -> Reply:
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            reply = replace(reply, body=reply.body.replace(old, new))
        return reply

    return fault


def instead(reply: Reply) -> Fault:
    return lambda _: reply


def once(fault: Fault) -> Fault:
    left = [fault]
    return lambda reply: left.pop()(reply) if left else reply


def jwt(seconds_left: int) -> str:
    claims = {"sub": "shopper", "exp": int(time.time()) + seconds_left}
    parts = (b'{"alg":"HS256"}', json.dumps(claims).encode(), secrets.token_bytes(32))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Shop:
    """`faults` are by path and query, so that one run can meet many."""

    def __init__(self) -> None:
        self.user = "shopper@example.com"
        self.password, self.token, self.key, self.session, self.csrf = (
            secrets.token_hex(12) for _ in range(5)
        )
        self.faults: dict[str, Fault] = {}
        self.requests: list[tuple[str, Message]] = []
        self.issued: list[str] = []
        self.token_seconds = 3600

    def headers_at(self, target: str) -> list[Message]:
        return [headers for path, headers in self.requests if path == target]

    def _knows(self, headers: Message) -> bool:
        bearers = [f"Bearer {token}" for token in (self.token, *self.issued)]
        return (
            headers["Authorization"] in (*bearers, basic(self.user, self.password))
            or headers["X-API-Key"] == self.key
            or f"session={self.session}" in headers.get("Cookie", "")
        )

    def _issue(self, is_right: bool, field: str) -> Reply:
        if not is_right:
            return data(401, {"error": "invalid_client"})
        self.issued.append(secrets.token_hex(12))
        return data(200, {field: self.issued[-1], "expires_in": self.token_seconds})

    def reply(self, method: str, path: str, headers: Message, body: str) -> Reply:
        sent: dict[str, Any] = json.loads(body) if body[:1] == "{" else dict(parse_qsl(body))
        has_password = (sent.get("user"), sent.get("password")) == (self.user, self.password)
        match method, path:
            case "GET", "/" | "/help":
                return Reply(200, "<h1>Help</h1>")
            case "GET", "/cart":
                return Reply(200, _CART)
            case "POST", "/login" if has_password:
                return redirect("/account", f"session={self.session}", f"csrf={self.csrf}")
            case _, "/login":
                return Reply(200, _LOGIN)
            case "GET", "/account":
                known = self._knows(headers)
                return Reply(200, "<h1>Your account</h1>") if known else redirect("/login")
            case "POST", "/api/login":
                return self._issue(has_password, "token")
            case "POST", "/oauth/token":
                in_body = (sent.get("client_id"), sent.get("client_secret")) == ("till", self.key)
                is_client = in_body or headers["Authorization"] == basic("till", self.key)
                is_grant = sent.get("grant_type") == "client_credentials"
                return self._issue(is_client and is_grant, "access_token")
            case "GET", "/api/me" if self._knows(headers):
                return data(200, {"name": "shopper"})
            case "GET", "/api/me":
                return data(401, {"error": "unauthorized"})
            case "GET", "/api/orders/7":
                return data(200, ORDER)
            case "POST", "/api/orders":
                is_valid = sent.get("quantity", 0) > 0
                return data(201, ORDER) if is_valid else data(422, {"error": "bad quantity"})
            case "GET", "/api/prices":
                return data(200, [6, 18, 30])
        return data(404, {"error": "not found"})

    def handler(self) -> type[BaseHTTPRequestHandler]:
        shop = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                shop.requests.append((self.path, self.headers))
                reply = shop.reply(self.command, urlsplit(self.path).path, self.headers, body)
                if fault := shop.faults.get(self.path):
                    reply = fault(reply)
                if reply.status:
                    self.send_response(reply.status)
                    for name, value in reply.headers:
                        self.send_header(name, value)
                    self.send_header("Content-Length", str(len(reply.body.encode())))
                    self.end_headers()
                    self.wfile.write(reply.body.encode())

            do_POST = do_GET

            def log_message(self, *_: object) -> None:
                pass

        return Handler
