"""Google's Gemini API."""

import json
import re
from collections.abc import Iterator

from mock_api import INPUT_TOKENS, OUTPUT_TOKENS, Json, MockApi, Reply, Request, Stop, pieces

_STOPS = {Stop.COMPLETE: "STOP", Stop.TOKEN_LIMIT: "MAX_TOKENS", Stop.REFUSAL: "SAFETY"}
_ERRORS = {
    401: ("UNAUTHENTICATED", "Request had invalid authentication credentials."),
    404: ("NOT_FOUND", "Not found."),
    429: ("RESOURCE_EXHAUSTED", "Resource has been exhausted."),
    500: ("INTERNAL", "An internal error has occurred."),
}


class MockGemini(MockApi):
    def parse(self, path: str, headers: dict[str, str], body: Json) -> Request | None:
        called = re.search(r"/models/(.+):streamGenerateContent", path)
        if not called:
            return None
        turns = [turn for turn in body["contents"] if turn["role"] == "user"]
        return Request(
            model=called[1],
            key=headers.get("x-goog-api-key", ""),
            system="\n".join(_texts(body["systemInstruction"])),
            user_texts=[text for turn in turns for text in _texts(turn)],
            tools=[name for tool in body.get("tools", []) for name in _tool_names(tool)],
            max_tokens=body["generationConfig"].get("maxOutputTokens"),
        )

    def events(self, request: Request, reply: Reply) -> Iterator[str]:
        for text in pieces(reply.text):
            yield _event(candidates=[{"content": {"role": "model", "parts": [{"text": text}]}}])
        usage = {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        yield _event(
            candidates=[{"finishReason": _STOPS[reply.stop]}],
            usageMetadata=usage,
            modelVersion=request.model,
        )

    def error(self, status: int) -> Json:
        name, message = _ERRORS[status]
        return {"error": {"code": status, "message": message, "status": name}}


def _texts(content: Json) -> list[str]:
    return [part.get("text", "") for part in content["parts"]]


def _tool_names(tool: Json) -> list[str]:
    """Its functions, and Google's own tools such as `googleSearch`."""
    functions = [function["name"] for function in tool.get("functionDeclarations", [])]
    return functions + [name for name in tool if name != "functionDeclarations"]


def _event(**fields: object) -> str:
    return f"data: {json.dumps(fields)}\n\n"
