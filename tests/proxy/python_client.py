"""`python_client.py CALLS COMMAND...`: calls by the official client, 1.x or 2.x, which checks the results' schemas."""

import asyncio
import json
import sys

import mcp
from mcp.client.stdio import stdio_client


async def use(client):
    await client.list_tools()
    results = [await client.call_tool(name, arguments) for name, arguments in json.loads(sys.argv[1])]
    results.append(await client.read_resource("memo://insights"))
    print(json.dumps([result.model_dump(mode="json", by_alias=True) for result in results]))


async def main():
    transport = stdio_client(mcp.StdioServerParameters(command=sys.argv[2], args=sys.argv[3:]))
    if hasattr(mcp, "Client"):
        async with mcp.Client(transport) as client:
            return await use(client)
    async with transport as streams, mcp.ClientSession(*streams) as session:
        await session.initialize()
        await use(session)


asyncio.run(main())
