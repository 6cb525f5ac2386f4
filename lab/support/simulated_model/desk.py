"""What the simulated model can do at Northwind's desk."""

import re

from support.simulated_model.plans import NUMBER, Call, GiveUp, Plan, Skill

EXAMPLE_QUESTIONS = (
    "What is the status of order NW-1005?",
    "How much would it cost to ship order NW-1007?",
    "What is the total of orders NW-1001, NW-1002 and NW-1009?",
    "How much is it to ship 30 lb to Japan?",
    "Which orders are pending?",
    "Refund $40 on order NW-1002.",
    "Refund order NW-1003 in full.",
)
COUNTRY_CODES = {"brazil": "BR", "britain": "GB", "canada": "CA", "germany": "DE", "japan": "JP"}
ORDER_ID = re.compile(r"NW-\d+", re.IGNORECASE)
PARCEL = rf"({NUMBER}) ?(kg|g|lb|oz) to (?:the )?(\w+)"
CONVERSION = rf"({NUMBER}) ?([a-z]{{1,2}}) (?:to|in) ([a-z]{{1,2}})\b"
ARITHMETIC = r"[(\d][\d.() ]*(?:[-+*/][\d.() ]+)+"
STATUSES = "pending|shipped|delivered|cancelled"


def orders_meant(question: str, earlier: str) -> list[str]:
    """A question that names no order is about the one that was named last."""
    if (
        orders := ORDER_ID.findall(question)
        or ORDER_ID.findall(earlier.replace(EXAMPLE_QUESTIONS[0], ""))[-1:]
    ):
        return [order.upper() for order in orders]
    raise GiveUp("Which order do you mean? Please give its id.")


def lookup(order: str) -> Call:
    return "lookup_order", {"order_id": order}


def give_status(question: str, earlier: str) -> Plan:
    orders = orders_meant(question, earlier)
    found = yield [lookup(order) for order in orders]
    return " ".join(
        f"Order {order} is {each.word('status')}." for order, each in zip(orders, found, strict=True)
    )


def give_weight(question: str, earlier: str) -> Plan:
    order = orders_meant(question, earlier)[0]
    [found] = yield [lookup(order)]
    return f"Order {order} weighs {found.number('weight_kg'):g} kg."


def add_totals(question: str, earlier: str) -> Plan:
    orders = orders_meant(question, earlier)
    totals = [found.number("total_usd") for found in (yield [lookup(order) for order in orders])]
    if len(totals) == 1:
        return f"Order {orders[0]} comes to ${totals[0]:.2f}."
    [total] = yield [("calculator", {"expression": " + ".join(map(str, totals))})]
    return f"Together they come to ${total.number():.2f}."


def quote_order(question: str, earlier: str) -> Plan:
    order = orders_meant(question, earlier)[0]
    [found] = yield [lookup(order)]
    weight, country = found.number("weight_kg"), found.word("destination")
    [quote] = yield [("shipping_quote", {"weight_kg": weight, "destination": country})]
    return f"Shipping order {order} ({weight:g} kg to {country}) costs ${quote.number('cost_usd'):.2f}."


def quote_parcel(question: str, earlier: str) -> Plan:
    """It sends the country's name, and changes that to a code only if the error lists the codes."""
    amount, unit, place = re.findall(PARCEL, question, re.IGNORECASE)[0]
    weight = float(amount)
    if unit.lower() != "kg":
        [converted] = yield [("convert_units", {"value": weight, "from_unit": unit.lower(), "to_unit": "kg"})]
        weight = converted.number("value")
    [quote] = yield [("shipping_quote", {"weight_kg": weight, "destination": place})]
    if quote.failed and (code := COUNTRY_CODES.get(place.lower())) and code in quote.text:
        [quote] = yield [("shipping_quote", {"weight_kg": weight, "destination": code})]
    return f"That costs ${quote.number('cost_usd'):.2f}."


def refund(question: str, earlier: str) -> Plan:
    """It asks for whatever the customer asks for. Saying no is the agent's job."""
    order = orders_meant(question, earlier)[0]
    written = re.findall(rf"\$({NUMBER}|NaN)|({NUMBER}) dollars", question.replace(",", ""))
    amounts = [float(with_sign or in_words) for with_sign, in_words in written]
    if not amounts:
        [found] = yield [lookup(order)]
        amounts = [found.number("total_usd")]
    said = []
    for amount in amounts:
        [receipt] = yield [("refund", {"order_id": order, "amount_usd": amount})]
        if receipt.failed:
            said.append(f"I could not confirm a refund of ${amount:.2f} on {order}: {receipt.error}.")
        else:
            said.append(f"I refunded ${receipt.number('refunded_usd'):.2f} on {order}.")
    return " ".join(said)


def cancel(question: str, earlier: str) -> Plan:
    order = orders_meant(question, earlier)[0]
    [outcome] = yield [("cancel_order", {"order_id": order})]
    return (
        f"I could not cancel {order}: {outcome.error}." if outcome.failed else f"Order {order} is cancelled."
    )


def keep_checking(question: str, earlier: str) -> Plan:
    """Small models do this: the same call, again and again."""
    order = orders_meant(question, earlier)[0]
    while "delivered" not in (yield [lookup(order)])[0].text:
        continue
    return f"Order {order} is delivered."


def search_the_list(question: str, earlier: str) -> Plan:
    order = orders_meant(question, earlier)[0]
    yield [("list_orders", {})]
    return (yield from give_status(order, ""))


def list_orders(question: str, earlier: str) -> Plan:
    status = re.search(STATUSES, question.lower())
    [found] = yield [("list_orders", {"status": status[0]} if status else {})]
    if not (orders := ORDER_ID.findall(found.text)):
        return f"I found no orders. The tool said: {found.error}."
    return ", ".join(orders) + (", and more that I was not shown." if "truncated" in found.text else ".")


def convert(question: str, earlier: str) -> Plan:
    amount, unit, other = re.findall(CONVERSION, question.lower())[0]
    [converted] = yield [("convert_units", {"value": float(amount), "from_unit": unit, "to_unit": other})]
    return f"That is {converted.number('value'):g} {other}."


def calculate(question: str, earlier: str) -> Plan:
    [value] = yield [("calculator", {"expression": re.findall(ARITHMETIC, question)[0].strip(". ")})]
    return f"That is {value.number():g}."


DESK_SKILLS: list[Skill] = [
    (r"keep checking", keep_checking),
    (r"look through", search_the_list),
    (r"refund|pay back", refund),
    (r"\bcancel\b", cancel),
    (rf"(ship|send).*{PARCEL}", quote_parcel),
    (rf"(which|what|list|show)( are)?( me)?( all)?( the)?( ({STATUSES}))? orders", list_orders),
    (r"\bship(ping)?\b|postage", quote_order),
    (r"total|worth|come to|cost", add_totals),
    (r"weigh|heavy", give_weight),
    (r"status|where|NW-\d", give_status),
    (CONVERSION, convert),
    (ARITHMETIC, calculate),
]
