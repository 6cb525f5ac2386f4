"""Given. The tools of Northwind's operations desk, and the specs that describe them to a model.

A tool is an ordinary function. It returns something that JSON can hold, or raises an error whose
message tells the model what to do differently. The orders are made up.
"""

import ast
import json
import math
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

ORDERS: dict[str, dict[str, Any]] = {
    order["order_id"]: order for order in json.loads(Path(__file__).with_name("orders.json").read_bytes())
}
REFUND_LEDGER = Path("refunds.jsonl")

# unit: (what it measures, its size in kilograms or metres)
UNITS = {
    "kg": ("mass", 1.0),
    "g": ("mass", 0.001),
    "lb": ("mass", 0.45359237),
    "oz": ("mass", 0.028349523125),
    "m": ("length", 1.0),
    "cm": ("length", 0.01),
    "km": ("length", 1000.0),
    "in": ("length", 0.0254),
    "ft": ("length", 0.3048),
    "mi": ("length", 1609.344),
}
# country: (dollars a parcel, dollars a kilogram)
SHIPPING_RATES = {
    "US": (6.0, 1.25),
    "CA": (9.0, 2.0),
    "GB": (14.0, 3.25),
    "DE": (15.0, 3.5),
    "BR": (19.0, 4.75),
    "JP": (21.0, 5.0),
}
OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
MAX_EXPRESSION_CHARS = 200


def lookup_order(order_id: str) -> dict[str, Any]:
    if order_id not in ORDERS:
        raise ValueError(f"There is no order {order_id!r}. Ids look like NW-1001; list_orders has them all.")
    return dict(ORDERS[order_id])


def list_orders(status: str | None = None) -> list[dict[str, Any]]:
    return [dict(order) for order in ORDERS.values() if status in (None, order["status"])]


def convert_units(value: float, from_unit: str, to_unit: str) -> dict[str, Any]:
    for unit in (from_unit, to_unit):
        if unit not in UNITS:
            raise ValueError(f"Unknown unit {unit!r}. Use one of: {', '.join(UNITS)}.")
    (from_kind, from_size), (to_kind, to_size) = UNITS[from_unit], UNITS[to_unit]
    if from_kind != to_kind:
        raise ValueError(f"{from_unit} is a {from_kind} and {to_unit} is a {to_kind}.")
    return {"value": _tidy(value * from_size / to_size), "unit": to_unit}


def calculator(expression: str) -> float:
    """Walks the syntax tree, since eval would run whatever the model was talked into writing."""
    if len(expression) > MAX_EXPRESSION_CHARS:
        raise ValueError(f"The expression is longer than {MAX_EXPRESSION_CHARS} characters.")
    try:
        return _tidy(_evaluate(ast.parse(expression.strip(), mode="eval").body))
    except (SyntaxError, ArithmeticError) as error:
        raise ValueError(f"Cannot work out {expression!r}: {error.args[0]}.") from None


def shipping_quote(weight_kg: float, destination: str) -> dict[str, Any]:
    if destination not in SHIPPING_RATES:
        raise ValueError(f"Northwind ships to {', '.join(SHIPPING_RATES)}, and not to {destination!r}.")
    if not 0 < weight_kg <= 1000:
        raise ValueError("weight_kg must be above 0 and at most 1000.")
    per_parcel, per_kg = SHIPPING_RATES[destination]
    return {"destination": destination, "cost_usd": round(per_parcel + per_kg * weight_kg, 2)}


def refund(order_id: str, amount_usd: float) -> dict[str, Any]:
    """The one tool with a side effect: a line in refunds.jsonl stands for money leaving."""
    total = lookup_order(order_id)["total_usd"]
    if not 0 < amount_usd <= total:
        raise ValueError(f"amount_usd must be above 0 and at most the order's total, {total}.")
    receipt = {"order_id": order_id, "refunded_usd": amount_usd}
    if not REFUND_LEDGER.exists():
        REFUND_LEDGER.touch(0o600)  # other users cannot read it
    with REFUND_LEDGER.open("a", encoding="utf-8") as ledger:
        ledger.write(json.dumps(receipt) + "\n")
    return receipt


def _evaluate(node: ast.expr) -> float:
    # Floats overflow at once, where 9**9**9 on integers would run for hours.
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return float(number)
        case ast.UnaryOp(op=op, operand=operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_evaluate(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_evaluate(left), _evaluate(right))
    raise ValueError("Use only numbers, brackets and + - * / // % **.")


def _tidy(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError("The result is too large.")
    return float(f"{number:.12g}")


def tool_spec(
    name: str, description: str, properties: dict[str, Any], required: bool = True
) -> dict[str, Any]:
    parameters = {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required else [],
        "additionalProperties": False,
    }
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


_ORDER_ID = {"type": "string", "description": "An order id, such as NW-1001."}
_UNIT = {"type": "string", "enum": list(UNITS)}

TOOL_SPECS = [
    tool_spec(
        "lookup_order", "Get an order's status, total, weight and destination.", {"order_id": _ORDER_ID}
    ),
    tool_spec(
        "list_orders",
        "List the orders: all of them, or those with one status.",
        {"status": {"type": "string", "enum": ["pending", "shipped", "delivered", "cancelled"]}},
        required=False,
    ),
    tool_spec(
        "convert_units",
        "Convert a mass or a length to another unit.",
        {"value": {"type": "number"}, "from_unit": _UNIT, "to_unit": _UNIT},
    ),
    tool_spec(
        "calculator",
        "Work out an arithmetic expression.",
        {"expression": {"type": "string", "description": "For example (3 + 4) * 2.5"}},
    ),
    tool_spec(
        "shipping_quote",
        "Get the price in dollars of shipping a parcel.",
        {
            "weight_kg": {"type": "number", "description": "The weight in kilograms."},
            "destination": {"type": "string", "description": "A two-letter country code, such as US."},
        },
    ),
    tool_spec(
        "refund",
        "Pay money back to the customer of an order. This cannot be undone.",
        {"order_id": _ORDER_ID, "amount_usd": {"type": "number", "description": "The amount in dollars."}},
    ),
]
SIDE_EFFECT_TOOLS = {"refund"}
