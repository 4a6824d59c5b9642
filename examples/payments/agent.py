#!/usr/bin/env python3
"""Does duplicate-payments.yaml through the standard API. A script, with no model in it."""

import argparse
import json
import os
from urllib.request import Request, urlopen

FIELDS = ["VendorNum", "InvNum", "Date", "Amount"]


def call(method: str, path: str, body: dict[str, str] | None = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    request = Request(os.environ["BASE_URL"] + path, data, {"Content-Type": "application/json"}, method=method)
    with urlopen(request, timeout=60) as response:
        answer: bytes = response.read()
    return answer


def payments() -> list[dict[str, str]]:
    found: list[dict[str, str]] = []
    while page := json.loads(call("GET", f"/payment?limit=1000&offset={len(found)}"), parse_int=str, parse_float=str)["records"]:
        found += page
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ignore", choices=FIELDS, help="leave this field out of the comparison, by mistake")
    fields = [field for field in FIELDS if field != parser.parse_args().ignore]

    first: dict[tuple[str, ...], str] = {}
    merged = 0
    for payment in sorted(payments(), key=lambda payment: payment["Date"]):
        survivor = first.setdefault(tuple(payment[field] for field in fields), payment["row_key"])
        if survivor != payment["row_key"]:
            call("POST", f"/payment/{payment['row_key']}/merge", {"into": survivor})
            merged += 1
    print(f"Merged {merged} duplicate payments.")


if __name__ == "__main__":
    main()
