"""Anthropic's Messages API."""

import json
from collections.abc import Iterator

from mock_api import INPUT_TOKENS, OUTPUT_TOKENS, Json, MockApi, Reply, Request, Stop, pieces

_STOPS = {Stop.COMPLETE: "end_turn", Stop.TOKEN_LIMIT: "max_tokens", Stop.REFUSAL: "refusal"}
_ERRORS = {
    401: ("authentication_error", "invalid x-api-key"),
    404: ("not_found_error", "not found"),
    429: ("rate_limit_error", "too many requests"),
    500: ("api_error", "internal server error"),
}


class MockAnthropic(MockApi):
    def parse(self, path: str, headers: dict[str, str], body: Json) -> Request | None:
        if path.partition("?")[0] != "/v1/messages":
            return None
        turns = [turn for turn in body["messages"] if turn["role"] == "user"]
        return Request(
            model=body["model"],
            key=headers.get("x-api-key", ""),
            system="\n".join(_texts(body.get("system", ""))),
            user_texts=[text for turn in turns for text in _texts(turn["content"])],
            tools=[tool["name"] for tool in body.get("tools", [])],
            max_tokens=body["max_tokens"],
        )

    def events(self, request: Request, reply: Reply) -> Iterator[str]:
        message: Json = {
            "id": f"msg_{len(self.requests)}",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": [],
            "stop_reason": None,
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1},
        }
        yield _event("message_start", message=message)
        yield _event("content_block_start", index=0, content_block={"type": "text", "text": ""})
        for text in pieces(reply.text):
            yield _event("content_block_delta", index=0, delta={"type": "text_delta", "text": text})
        yield _event("content_block_stop", index=0)
        yield _event(
            "message_delta",
            delta={"stop_reason": _STOPS[reply.stop]},
            usage={"output_tokens": OUTPUT_TOKENS},
        )
        yield _event("message_stop")

    def error(self, status: int) -> Json:
        kind, message = _ERRORS[status]
        return {"type": "error", "error": {"type": kind, "message": message}}


def _texts(content: str | list[Json]) -> list[str]:
    return [content] if isinstance(content, str) else [block.get("text", "") for block in content]


def _event(kind: str, **fields: object) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
