"""Mistakes in step 27, in the form of tests/mistakes.py."""

MORE = "while page.next_cursor is not None:"
IN_USE = "{*taken, *tools, *others}"
UNUSABLE = "while name in in_use or not VALID_NAME.fullmatch(name):"
FUNCTION = "_function_for(client, tool.name)"
CALL = "result = await client.call_tool(server_name, arguments)"
JOIN = "map(_text_of, result.content)"
BINARY = """f"[{part.mime_type or 'binary'} data, not shown]\""""
STRUCTURED = "if not result.content and result.structured_content is not None:"
READ_ONLY = "function, name in read_only)"

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "27.1": {
        "only the first page": (MORE, "while False:"),
        "only two pages": (MORE, "if page.next_cursor is not None:"),
        "an empty page ends the list": (MORE, "while page.next_cursor and page.tools:"),
        "only the last page is kept": ("listed += page.tools", "listed = page.tools"),
        "a description of None": ('tool.description or ""', "tool.description"),
        "the schema cut down": ("tool.input_schema", '{k: v for k, v in tool.input_schema.items() if k != "$defs"}'),
        "the name of the SDK's first version": ("tool.input_schema", "tool.inputSchema"),
    },
    "27.2": {
        "names are not checked": (UNUSABLE, "while name in in_use:"),
        "only the start of a name is checked": ("VALID_NAME.fullmatch", "VALID_NAME.match"),
        "taken is ignored": (IN_USE, "{*tools, *others}"),
        "a new name takes a good one": (IN_USE, "{*taken, *tools}"),
        "every name gets a prefix": ("name, number = wanted, 0", 'name, number = "", 0'),
        "random names": ("import json", "import json, uuid", "mcp{number}_", "m{uuid.uuid4().hex[:8]}_"),
    },
    "27.3": {
        "the new name is sent": (FUNCTION, "_function_for(client, name)"),
        "every function calls the last tool": (FUNCTION, "lambda **arguments: _function_for(client, tool.name)(**arguments)"),
        "an argument can replace the name": ("async def call(**arguments: Any)", "async def call(name=server_name, **arguments)", "call_tool(server_name,", "call_tool(name,"),
        "empty values are dropped": ("server_name, arguments)", "server_name, {k: v for k, v in arguments.items() if v})"),
        "a failed call is sent again": (CALL, f"{CALL}\n        if result.is_error:\n            {CALL}"),
        "the call is shielded": ("import json", "import asyncio, json", "client.call_tool(server_name, arguments)", "asyncio.shield(client.call_tool(server_name, arguments))"),
        "the function is not async": (FUNCTION, 'lambda **arguments: "ok"'),
    },
    "27.4": {
        "only the first block": (JOIN, "map(_text_of, result.content[:1])"),
        "every block is taken for text": (JOIN, "block.text for block in result.content"),
        "other blocks are dropped": (JOIN, 'block.text for block in result.content if block.type == "text"'),
        "base64 for the model": (BINARY, "part.model_dump_json()"),
        "no MIME type": (BINARY, '"[binary]"'),
        "structured content is ignored": (STRUCTURED, "if False:"),
        "structured content hides the text": (STRUCTURED, "if result.structured_content:"),
        "the SDK's result is returned": ("        return text\n", "        return result\n"),
    },
    "27.5": {
        "is_error is ignored": ("if result.is_error:", "if False:"),
        "the server's words are lost": ("ToolError(text)", 'ToolError("the tool failed")'),
        "a refusal taken for an unknown outcome": ("ToolError(text)", "RuntimeError(text)"),
        "a dead server taken for a refusal": (CALL, f"try:\n            {CALL}\n        except Exception as error:\n            raise ToolError(str(error))"),
        "an error with no text is a success": ("if result.is_error:", "if result.is_error and text:"),
        "a dead server is a success": (CALL, f'try:\n            {CALL}\n        except Exception:\n            return ""'),
    },
    "27.6": {
        "the server is believed": (READ_ONLY, "function, name in read_only or bool(tool.annotations and tool.annotations.read_only_hint))"),
        "a name is believed": (READ_ONLY, 'function, name in read_only or name.startswith("read_"))'),
        "the user is ignored": (READ_ONLY, "function)"),
        "the server's name is looked up": (READ_ONLY, "function, tool.name in read_only)"),
        "read-only taken to mean not outbound": (READ_ONLY, "function, name in read_only, outbound=name not in read_only)"),
        "read-only taken to mean trusted": (READ_ONLY, "function, name in read_only, name in read_only)"),
    },
}
