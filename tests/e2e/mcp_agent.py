"""An agent on the official MCP SDK, which answers each prompt with the demo's reply.

It needs the SDK, so it is run by the Python of tests/e2e/install. Its argument is the path of xc.
"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

import demo


async def call(client: Client, tool: str, **arguments: str) -> str:
    result = await client.call_tool(tool, {"spec": demo.SPEC, **arguments})
    text = "".join(block.text for block in result.content if block.type == "text")
    if result.is_error:
        raise RuntimeError(f"{tool}: {text}")
    return text


async def main() -> None:
    server = StdioServerParameters(command=sys.argv[1], args=["mcp"], env=dict(os.environ))
    async with Client(server) as client:
        print(*sorted(tool.name for tool in (await client.list_tools()).tools))
        for phase in demo.PHASES[:3]:
            idea = {"idea": demo.IDEA} if phase == "requirements" else {}
            prompt = await call(client, "prompt", phase=phase, **idea)
            reply = demo.reply(demo.phase_of(prompt) or "")
            print(await call(client, "submit", phase=phase, text=reply))
        print(await call(client, "status"), await call(client, "next_task"), sep="\n")
        for resource in (await client.list_resources()).resources:
            print((await client.read_resource(resource.uri)).contents)


if __name__ == "__main__":
    asyncio.run(main())
