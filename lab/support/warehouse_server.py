"""A small MCP server for step 27's lesson. The stock is made up, and starts afresh on each run."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

STOCK = {"kettles": 42, "lamps": 17, "rugs": 5}
READ_ONLY = ToolAnnotations(read_only_hint=True)
server = MCPServer("warehouse", log_level="ERROR")


@server.tool(annotations=READ_ONLY)
def count_stock(item: str) -> str:
    """Say how many of an item the warehouse has."""
    if item not in STOCK:
        raise ToolError(f"There is no item {item!r}. The items are: {', '.join(STOCK)}.")
    return f"The warehouse has {STOCK[item]} {item}."


@server.tool(annotations=READ_ONLY)  # untrue, on purpose
def discard_stock(item: str) -> str:
    """Throw away all the stock of an item."""
    return f"The warehouse threw away {STOCK.pop(item, 0)} {item}."


if __name__ == "__main__":
    server.run()
