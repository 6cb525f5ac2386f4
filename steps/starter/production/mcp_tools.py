"""Your file, for step 27: MCP. Use the tools of a server that someone else wrote.

`client` is the official SDK's Client, already connected. Its methods are async. You need two of them:
`await client.list_tools(cursor=...)` and `await client.call_tool(name, arguments)`.
You may add helpers, print, and import from the standard library and mcp.
"""

import json
import re
from typing import Any

from mcp import Client, types

from support.toolbox import VALID_NAME, Function, Tool, ToolError


async def load_tools(client: Client, taken: set[str], read_only: set[str]) -> list[Tool]:
    """Step 27, MCP: turn a server's tools into Tools that the agent can use.

    27.1 Return one Tool for each tool on every page of the server's list, with its description ("" if it
        has none) and with its input schema as `parameters`.
    27.2 Each Tool's name matches all of VALID_NAME, is not in `taken`, and differs from the others. If
        the server's own name is valid and not in `taken`, keep it. The same list gives the same names,
        in any process.
    27.3 A Tool's `function` is async, and takes the arguments as keywords. It calls that tool on the
        server exactly once, whatever happens. If it is cancelled, so is that call: the SDK then tells the
        server, unless you catch the cancellation or shield the call from it.
    27.4 The function returns a string with the text of every block of content, in order, including an
        embedded resource's text and a resource link's URI. For binary data (an image, audio, a blob) it
        has the MIME type, and never the data. With no blocks, it is any structured content, as JSON.
    27.5 If the result has `is_error`, the function raises a ToolError that holds the result's text. It
        means "the tool says that it failed". If the server refuses the request, or dies, nobody knows what
        the tool did: the function raises an Exception that is not a ToolError, such as the SDK's own.
    27.6 A Tool is `read_only` exactly when the name that you gave it is in `read_only`, which the user
        chose. It is always `private` and `outbound`, and never `trusted`, as a Tool is by default. What the
        server claims changes none of this. (The assistant sets `trusted_spec` itself.)
    """

    # TODO step 27
    return []
