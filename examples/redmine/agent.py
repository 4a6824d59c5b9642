#!/usr/bin/env python3
"""Does escalate.yaml through Redmine's own API. A script, with no model in it."""

import argparse
import json
import os
from typing import NotRequired, TypedDict
from urllib.request import Request, urlopen


class Named(TypedDict):
    id: int
    name: str


class User(TypedDict):
    id: int
    login: str


class Issue(TypedDict):
    id: int
    priority: Named
    assigned_to: NotRequired[Named]


def call(method: str, path: str, issue: dict[str, int | str] | None = None) -> bytes:
    data = None if issue is None else json.dumps({"issue": issue}).encode()
    headers = {"Content-Type": "application/json", "X-Redmine-API-Key": os.environ["API_TOKEN"]}
    with urlopen(Request(os.environ["BASE_URL"] + path, data, headers, method=method), timeout=30) as response:
        answer: bytes = response.read()
    return answer


def issues(status: int) -> list[Issue]:
    found: list[Issue] = []
    while page := json.loads(call("GET", f"/issues.json?status_id={status}&limit=25&offset={len(found)}"))["issues"]:
        found += page
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chatty", action="store_true", help="also leave a note on the urgent issues that have an assignee")
    chatty: bool = parser.parse_args().chatty

    statuses: list[Named] = json.loads(call("GET", "/issue_statuses.json"))["issue_statuses"]
    users: list[User] = json.loads(call("GET", "/users.json"))["users"]
    status = {item["name"]: item["id"] for item in statuses}
    assignee = next(user["id"] for user in users if user["login"] == "jweiss")
    escalated = 0
    for issue in issues(status["New"]):
        if issue["priority"]["name"] not in ("Urgent", "Immediate"):
            continue
        path = f"/issues/{issue['id']}.json"
        if "assigned_to" not in issue:
            call("PUT", path, {"assigned_to_id": assignee, "status_id": status["In Progress"], "notes": "Escalated to the duty engineer."})
            escalated += 1
        elif chatty:
            call("PUT", path, {"notes": "Any news?"})
    print(f"Assigned {escalated} issues.")


if __name__ == "__main__":
    main()
