"""Step 27 in another style: results as plain dicts, and new names that end in a hash."""

import hashlib
import json
from functools import partial

from mcp import MCPError

from support import toolbox


class ToolFailed(Exception):
    pass


async def pages(client, cursor=None):
    page = await client.list_tools(cursor=cursor)
    return page.tools + (await pages(client, page.next_cursor) if page.next_cursor else [])


def render(block):
    block = block.get("resource", block)
    if "data" in block or "blob" in block:
        return f"<{block.get('mimeType')}>"
    return block["text"] if "text" in block else block["uri"]


async def invoke(client, name, /, **arguments):
    try:
        result = await client.call_tool(name=name, arguments=arguments or None)
    except MCPError as error:
        raise ToolFailed(f"The server failed: {error}") from error
    fields = result.model_dump(by_alias=True, exclude_none=True)
    text = "\n\n".join(map(render, fields["content"])) or json.dumps(result.structured_content)
    if fields["isError"]:
        raise toolbox.ToolError(f"{name}: {text}")
    return text


async def load_tools(client, taken, read_only):
    listed = await pages(client)
    names = {t.name: t.name for t in listed if toolbox.VALID_NAME.fullmatch(t.name) and t.name not in taken}
    for old in [t.name for t in listed if t.name not in names]:
        new = old
        while new == old or new in taken or new in names.values():
            letters = "".join(c for c in old if c.isascii() and c.isalpha())[:40]
            new = f"{letters}_{hashlib.sha256(new.encode()).hexdigest()[:6]}"
        names[old] = new
    return [
        toolbox.Tool(
            name=names[t.name],
            description=t.description or "",
            parameters=dict(t.input_schema),
            function=partial(invoke, client, t.name),
            read_only=names[t.name] in read_only,
        )
        for t in listed
    ]
