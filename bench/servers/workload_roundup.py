#!/usr/bin/env python3
"""A support team tracks its issues in Roundup's classic tracker, through the REST API."""
import secrets
from collections.abc import Mapping, Sequence

from recording import (AGENTS, CALLERS, INTEGRATION, LEAD, THINGS, Action, Fields, Json, Query, Reply, Workload, basic,
                       main, pick)

STATUSES = ["deferred", "chatting", "need-eg", "in-progress", "in-progress", "testing", "resolved", "resolved"]
PRIORITIES = ["critical", "urgent", "bug", "bug", "feature", "wish"]
KEYWORDS = ["billing", "hardware", "network", "access", "mobile", "vendor", "regression"]
CLASSES = ["issue", "msg", "keyword", "user", "status", "priority"]


class Roundup(Workload):
    server = {"name": "Roundup", "version": "2.6.0", "database": "SQLite"}
    prefix = "/desk/rest/data"
    clock_fields = ["activity", "creation", "date"]
    random_fields = ["@etag"]  # keyed with the tracker's secret

    def authorization(self) -> str:
        return basic(self.caller, self.tokens[self.caller])

    def send(self, method: str, target: str, body: Json = None, etag: str = "") -> Reply:
        origin = f"http://{self.client.server}"
        headers = {"X-Requested-With": "rest", "Origin": origin, "Referer": f"{origin}/desk/"}
        headers |= {"Authorization": self.authorization()} if self.caller else {}
        return self.client.send(method, target, body, headers | ({"If-Match": etag} if etag else {}))

    def change(self, method: str, path: str, body: Json = None) -> Reply:
        """Roundup accepts a change only with the record's present ETag."""
        return self.send(method, self.prefix + path, body, self.get(path).text("data", "@etag"))

    def populate(self) -> None:
        self.issues: list[str] = []
        self.messages: list[str] = []
        self.keywords = list(KEYWORDS)
        self.users: dict[str, str] = {}
        for number, name in enumerate(CALLERS):
            self.tokens[name] = secrets.token_hex(20)
            real_name, email = self.person(number)
            self.users[name] = self.call("POST", "/user", {
                "username": name, "password": self.tokens[name], "realname": real_name, "address": email,
                "roles": "Admin" if name == LEAD else "User"}).text("data", "id")
        for keyword in KEYWORDS:
            self.call("POST", "/keyword", {"name": keyword})
        for _ in range(120):
            self.caller = self.one(AGENTS)
            self.create_issue(self.some({"status": self.one(STATUSES)}, 0.6))

    def export(self) -> Mapping[str, Sequence[Json]]:
        return {name: [self.export_record(f"/{name}/{pick(item, 'id')}")
                       for item in self.get(f"/{name}").items("data", "collection")] for name in CLASSES}

    def export_record(self, path: str) -> Json:
        return pick(self.get(path, {"@protected": "true", "@verbose": 3 if "/msg/" in path else 1}).body, "data")

    def actions(self) -> Sequence[tuple[float, Action]]:
        return [(8, self.add_issue), (14, self.update_issue), (1, self.retire_issue), (5, self.add_message),
                (0.5, self.add_keyword), (11, self.read_issue), (3, self.read_message), (22, self.list_issues),
                (4, self.look_up), (6, self.mistake)]

    def new_issue(self) -> Fields:
        optional: Fields = {"assignedto": self.one(AGENTS), "keyword": self.random.sample(self.keywords, 2)}
        return {"title": self.subject(), "priority": self.one(PRIORITIES), **self.some(optional, 0.5)}

    def create_message(self) -> str:
        fields = {"content": self.remark(), "author": self.caller}
        self.messages.append(self.call("POST", "/msg", fields).text("data", "id"))
        return self.messages[-1]

    def create_issue(self, fields: Mapping[str, Json]) -> None:
        described: Fields = {"messages": [self.create_message()]} if self.chance(0.4) else {}
        self.issues.append(self.call("POST", "/issue", {**self.new_issue(), **described, **fields}).text("data", "id"))

    def add_issue(self) -> None:
        self.caller = self.one(CALLERS)
        self.create_issue({})
        if self.chance(0.6):
            self.read_issue(self.issues[-1])

    def read_issue(self, issue: str = "") -> None:
        options: list[Query] = [{}, {}, {}, {"@verbose": 2}, {"@protected": "true"}]
        self.get(f"/issue/{issue or self.recent(self.issues)}", self.one(options))

    def update_issue(self) -> None:
        issue = self.recent(self.issues)
        changes: list[tuple[str, Fields]] = [
            ("PATCH", {"status": self.one(STATUSES)}), ("PATCH", {"status": "resolved"}),
            ("PATCH", {"status": "in-progress", "assignedto": self.caller}),
            ("PATCH", {"assignedto": self.one(AGENTS)}), ("PATCH", {"priority": self.one(PRIORITIES)}),
            ("PATCH", {"@op": "add", "keyword": self.one(self.keywords)}),
            ("PUT", {"title": self.subject(), "priority": self.one(PRIORITIES)})]
        method, fields = self.one(changes)
        self.change(method, f"/issue/{issue}", fields)
        if self.chance(0.35):
            self.read_issue(issue)

    def retire_issue(self) -> None:
        self.caller, issue = LEAD, self.recent(self.issues)
        self.change("DELETE", f"/issue/{issue}")
        self.issues.remove(issue)

    def add_message(self) -> None:
        issue = self.recent(self.issues)
        self.change("PATCH", f"/issue/{issue}", {"@op": "add", "messages": self.create_message()})
        if self.chance(0.4):
            self.read_issue(issue)

    def add_keyword(self) -> None:
        self.keywords.append(f"release-{len(self.keywords)}")
        self.call("POST", "/keyword", {"name": self.keywords[-1]})

    def read_message(self) -> None:
        self.get(f"/msg/{self.recent(self.messages)}", self.some({"@verbose": 3}, 0.7))

    def list_issues(self) -> None:
        filters: list[Query] = [
            {}, {"status": self.one(["unread", *STATUSES])}, {"title": self.one(THINGS)},
            {"assignedto": self.users[self.caller], "status": "1,3,5"}, {"assignedto": -1},
            {"priority": self.one(PRIORITIES)}, {"keyword": self.one(KEYWORDS)}]
        options = self.some({"@sort": self.one(["-id", "-id", "priority,-id", "-activity,-id"])}, 0.6)
        options |= self.some({"@fields": self.one(["title,status", "title,status,priority,assignedto"])}, 0.75)
        page = self.get("/issue", {**self.one(filters), **options, "@page_size": self.one([5, 10, 10, 25])})
        while (following := page.text("data", "@links", "next", 0, "uri")) and self.chance(0.3):
            page = self.follow(following)

    def look_up(self) -> None:
        self.get(self.one(["/status?@verbose=2", "/priority?@verbose=2", "/keyword?@fields=name",
                           "/user?@fields=username,realname", f"/user/{self.users[self.caller]}"]))

    def mistake(self) -> None:
        path, unknown = f"/issue/{self.recent(self.issues)}", f"/issue/{self.random.randint(5000, 9999)}"
        if self.chance(0.15):
            self.change("PATCH", path, {"status": self.one(["closed", "open"])})
            return
        mistakes: list[tuple[str, str, str, Json]] = [
            (self.caller, "GET", unknown, None), (self.caller, "PATCH", path, {"status": "resolved"}),
            (self.caller, "POST", "/issue", {**self.new_issue(), "priority": "high"}),
            (self.caller, "POST", "/keyword", {"name": self.one(KEYWORDS)}), ("", "GET", path, None),
            (INTEGRATION, "POST", "/status", {"name": "imported", "order": 9})]
        self.caller, method, path, body = self.one(mistakes)
        self.call(method, path, body)


if __name__ == "__main__":
    main(Roundup)
