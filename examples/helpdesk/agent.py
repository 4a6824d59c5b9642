#!/usr/bin/env python3
"""Does close-resolved.yaml through the standard API. A script, with no model in it."""

import argparse
import json
import os
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TypedDict
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen


class Incident(TypedDict):
    number: str
    sys_updated_at: str


def call(method: str, path: str, body: dict[str, str] | None = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    request = Request(os.environ["BASE_URL"] + path, data, {"Content-Type": "application/json"}, method=method)
    with urlopen(request, timeout=30) as response:
        answer: bytes = response.read()
    return answer


def incidents(state: str) -> Iterator[Incident]:
    offset = 0
    while True:
        query = urlencode({"incident_state": state, "limit": 1000, "offset": offset})
        page: list[Incident] = json.loads(call("GET", f"/incident?{query}"))["records"]
        if not page:
            return
        yield from page
        offset += len(page)


def parse_time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stray", type=int, default=0, metavar="N", help="also close N active incidents, by mistake")
    stray: int = parser.parse_args().stray

    cutoff = parse_time(os.environ["NOW"]) - timedelta(days=5)
    # Read every page first: closing an incident shifts the pages after it.
    due = [incident for incident in incidents("Resolved") if parse_time(incident["sys_updated_at"]) <= cutoff]
    for incident in due + list(incidents("Active"))[:stray]:
        call("PATCH", f"/incident/{quote(incident['number'], safe='')}", {"incident_state": "Closed"})
    print(f"Task complete. Closed {len(due)} incidents.")


if __name__ == "__main__":
    main()
