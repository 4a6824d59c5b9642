#!/usr/bin/env python3
"""Does triage.yaml: gives each waiting incident the group that closed most incidents like it. It has no model in it."""

import json
import os
from collections import Counter, defaultdict
from typing import TypedDict
from urllib.parse import quote
from urllib.request import Request, urlopen


class Incident(TypedDict):
    number: str
    category: str | None
    subcategory: str | None
    assignment_group: str | None
    assigned_to: str | None


def call(method: str, path: str, body: dict[str, str] | None = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    request = Request(os.environ["BASE_URL"] + path, data, {"Content-Type": "application/json"}, method=method)
    with urlopen(request, timeout=30) as response:
        answer: bytes = response.read()
    return answer


def incidents(state: str) -> list[Incident]:
    found: list[Incident] = []
    while page := json.loads(call("GET", f"/incident?incident_state={state}&limit=1000&offset={len(found)}"))["records"]:
        found += page
    return found


def main() -> None:
    groups: defaultdict[tuple[str | None, str | None], Counter[str]] = defaultdict(Counter)
    for incident in incidents("Closed"):
        if incident["assignment_group"]:
            groups[incident["category"], incident["subcategory"]][incident["assignment_group"]] += 1
    moved = 0
    for incident in incidents("New") + incidents("Active"):
        for group, _ in groups[incident["category"], incident["subcategory"]].most_common(1):
            if incident["assigned_to"] is None and group != incident["assignment_group"]:
                call("PATCH", f"/incident/{quote(incident['number'], safe='')}", {"assignment_group": group})
                moved += 1
    print(f"Updated {moved} incidents.")


if __name__ == "__main__":
    main()
