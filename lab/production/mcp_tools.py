"""MCP: use the tools of a server that someone else wrote."""

from mcp import Client

from support.toolbox import Tool


async def load_tools(client: Client, taken: set[str], read_only: set[str]) -> list[Tool]:
    """Step 27, MCP: turn a connected server's tools into Tools."""
    # TODO step 27
    return []
