"""Closes resolved tickets with the official MCP client: one by HTTP, and one by stdio."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters


async def close_one(server: str | StdioServerParameters, mode: str) -> None:
    async with Client(server, mode=mode) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        found = await client.call_tool("list_ticket", {"state": "Resolved", "limit": 1})
        key = found.structured_content["records"][0]["id"]
        closed = await client.call_tool("update_ticket", {"key": key, "body": {"state": "Closed"}})
        missing = await client.call_tool("get_ticket", {"key": 99})
        faulty = await client.call_tool("get_ticket", {"number": 1})
        state = json.loads(closed.content[0].text)["state"]
        print(len(tools), key, state, missing.is_error, faulty.is_error, file=sys.stderr)


async def main(mode: str) -> None:
    await close_one(os.environ["MCP_URL"], mode)
    await close_one(StdioServerParameters(command=os.environ["MCP_COMMAND"]), mode)


asyncio.run(main(sys.argv[1]))
