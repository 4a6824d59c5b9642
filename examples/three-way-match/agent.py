#!/usr/bin/env python3
"""Does three-way-match.yaml through the standard API. A script, with no model in it."""

import argparse
import json
import os
from collections import defaultdict
from urllib.request import Request, urlopen


def call(method: str, path: str, body: dict[str, str] | None = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    request = Request(os.environ["BASE_URL"] + path, data, {"Content-Type": "application/json"}, method=method)
    with urlopen(request, timeout=30) as response:
        answer: bytes = response.read()
    return answer


def records(entity: str) -> list[dict[str, str]]:
    found: list[dict[str, str]] = []
    while page := json.loads(call("GET", f"/{entity}?limit=1000&offset={len(found)}"))["records"]:
        found += page
    return found


def verdict(goods_first: bool, times: defaultdict[str, list[str]]) -> str | None:
    goods, invoices = times["Record Goods Receipt"], times["Record Invoice Receipt"]
    net_goods = len(goods) - len(times["Cancel Goods Receipt"])
    net_invoices = len(invoices) - len(times["Cancel Invoice Receipt"])
    if goods_first and invoices and (not goods or min(invoices) < min(goods)):
        return "invoiced early"
    if net_invoices != net_goods:
        return "awaiting goods" if net_invoices > net_goods else "awaiting invoice"
    return "matched" if net_invoices > 0 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forget-cancellations", action="store_true", help="count cancelled receipts too, by mistake")
    forget: bool = parser.parse_args().forget_cancellations

    events: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for event in records("event"):
        if not (forget and event["activity"].startswith("Cancel")):
            events[event["case_id"]][event["activity"]].append(event["timestamp"])
    updated = 0
    for item in records("item"):
        if match := verdict(item["WEBRE"] == "X", events[f"{item['EBELN']}_{item['EBELP']}"]):
            call("PATCH", f"/item/{item['EBELN']}/{item['EBELP']}", {"match": match})
            updated += 1
    print(f"Updated {updated} items.")


if __name__ == "__main__":
    main()
