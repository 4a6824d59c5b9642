#!/usr/bin/env python3
"""A help desk works its queues in Request Tracker, through REST2."""
from collections.abc import Mapping, Sequence

from recording import AGENTS, CALLERS, INTEGRATION, LEAD, THINGS, Action, Fields, Json, Query, Workload, main, pick

QUEUES = ["Support", "Support", "Billing", "Facilities"]
STATUSES = ["open", "open", "stalled", "resolved", "resolved", "rejected"]
SEVERITIES = ["Low", "Medium", "High"]
HISTORY_FIELDS = "Type,Field,OldValue,NewValue,Creator,Created"


class RequestTracker(Workload):
    server = {"name": "Request Tracker", "version": "5.0.3", "database": "SQLite"}
    prefix = "/REST/2.0"
    clock_fields = ["Created", "LastUpdated", "Resolved", "Started", "Told"]

    def authorization(self) -> str:
        return f"token {self.tokens[self.caller]}"

    def populate(self) -> None:
        self.tokens |= {name: (self.data / f"{name}-token").read_text().strip() for name in CALLERS}
        self.tickets: list[str] = []
        self.customers: list[str] = []
        for number in range(25):
            name, email = self.person(number)
            self.call("POST", "/user", {"Name": email, "RealName": name, "EmailAddress": email})
            self.customers.append(email)
        for _ in range(200):
            self.caller = self.one(AGENTS)
            ticket = self.create_ticket()
            if self.chance(0.55):
                self.call("PUT", f"/ticket/{ticket}", {"Status": self.one(STATUSES)})
            if self.chance(0.25):
                self.write_message(ticket)

    def export(self) -> Mapping[str, Sequence[Json]]:
        queues = [pick(queue, "id") for queue in self.get("/queues/all").items("items")]
        history: Query = {"per_page": 100, "fields": f"{HISTORY_FIELDS},ObjectId"}
        return {"tickets": [self.get(f"/ticket/{ticket}").body for ticket in self.tickets],
                "transactions": [t for ticket in self.tickets
                                 for t in self.get(f"/ticket/{ticket}/history", history).items("items")],
                "queues": [self.get(f"/queue/{queue}").body for queue in queues],
                "users": [self.get(f"/user/{name}").body for name in ["Nobody", *CALLERS, *self.customers]]}

    def actions(self) -> Sequence[tuple[float, Action]]:
        return [(8, self.add_ticket), (16, self.update_ticket), (1, self.delete_ticket), (8, self.add_message),
                (15, self.read_ticket), (21, self.list_tickets), (2, self.read_history), (3, self.look_up),
                (6.5, self.mistake)]

    def new_ticket(self) -> Fields:
        optional: Fields = {"Priority": self.one([0, 50, 100]), "Due": f"{self.day()} 17:00:00",
                            "CustomFields": {"Severity": self.one(SEVERITIES)}}
        if self.caller != INTEGRATION:
            optional["Owner"] = self.one(AGENTS)
        return {"Queue": self.one(QUEUES), "Subject": self.subject(), "Requestor": self.one(self.customers),
                "Content": self.remark(), "ContentType": "text/plain", **self.some(optional, 0.5)}

    def create_ticket(self) -> str:
        self.tickets.append(self.call("POST", "/ticket", self.new_ticket()).text("id"))
        return self.tickets[-1]

    def add_ticket(self) -> None:
        self.caller = self.one(CALLERS)
        ticket = self.create_ticket()
        if self.chance(0.6):
            self.read_ticket(ticket)

    def read_ticket(self, ticket: str = "") -> None:
        self.get(f"/ticket/{ticket or self.recent(self.tickets)}", self.some({"fields[Queue]": "Name"}, 0.2))

    def update_ticket(self) -> None:
        ticket = self.recent(self.tickets)
        changes: list[Fields] = [
            {"Status": self.one(STATUSES)}, {"Status": self.one(STATUSES)}, {"Owner": self.one([*AGENTS, "Nobody"])},
            {"Priority": self.one([0, 50, 100])}, {"Subject": self.subject()}, {"Queue": self.one(QUEUES)},
            {"CustomFields": {"Severity": self.one(SEVERITIES)}},
            {"Due": f"{self.day()} 17:00:00"}]
        self.call("PUT", f"/ticket/{ticket}", self.one(changes))
        if self.chance(0.55):
            self.read_ticket(ticket)

    def delete_ticket(self) -> None:
        self.caller, ticket = LEAD, self.recent(self.tickets)
        self.call("DELETE", f"/ticket/{ticket}")
        self.tickets.remove(ticket)
        if self.chance(0.3):
            self.read_ticket(ticket)

    def write_message(self, ticket: str) -> None:
        self.call("POST", f"/ticket/{ticket}/{self.one(['comment', 'correspond'])}",
                  {"Content": self.remark(), "ContentType": "text/plain"})

    def add_message(self) -> None:
        ticket = self.recent(self.tickets)
        self.write_message(ticket)
        if self.chance(0.5):
            self.one([self.read_ticket, self.read_ticket, self.read_history])(ticket)

    def read_history(self, ticket: str = "") -> None:
        self.get(f"/ticket/{ticket or self.recent(self.tickets)}/history", {"fields": HISTORY_FIELDS})

    def list_tickets(self) -> None:
        queue = f"Queue = '{self.one(QUEUES)}'"
        search = self.one([
            queue, f"{queue} AND Status = '{self.one(['new', *STATUSES])}'", "Status = '__Active__'",
            f"Owner = '{self.caller}' AND (Status = 'new' OR Status = 'open')", "Owner = 'Nobody' AND Status = 'new'",
            f"Subject LIKE '{self.one(THINGS)}'", f"Requestor.EmailAddress = '{self.one(self.customers)}'",
            f"Priority > 0 AND {queue}", f"CF.{{Severity}} = '{self.one(SEVERITIES)}'"])
        order: Query = {"orderby": "id", "order": self.one(["ASC", "DESC", "DESC"])}
        if self.chance(0.25):
            order = {"orderby": ["Priority", "id"], "order": ["DESC", "ASC"]}
        fields = self.some({"fields": self.one(["Subject,Status", "Subject,Status,Owner,Queue,Priority,Created"])}, 0.8)
        page = self.get("/tickets", {"query": search, **order, **fields, "per_page": self.one([5, 10, 10, 20])})
        while page.text("next_page") and self.chance(0.3):
            page = self.follow(page.text("next_page"))

    def look_up(self) -> None:
        self.get(self.one(["/queues/all?fields=Name", f"/queue/{self.one(QUEUES)}", f"/user/{self.caller}"]))

    def mistake(self) -> None:
        path, unknown = f"/ticket/{self.recent(self.tickets)}", f"/ticket/{self.random.randint(5000, 9999)}"
        incomplete = self.new_ticket()
        del incomplete["Queue"]
        note: Fields = {"Content": self.remark(), "ContentType": "text/plain"}
        mistakes: list[tuple[str, str, str, Json]] = [
            (self.caller, "GET", unknown, None), (self.caller, "PUT", unknown, {"Status": "open"}),
            (self.caller, "POST", "/ticket", incomplete), (self.caller, "PUT", path, {"Status": "closed"}),
            (self.caller, "POST", "/ticket", {**incomplete, "Queue": "Sales"}),
            (LEAD, "POST", "/user", {"Name": self.one(self.customers)}),
            ("", "GET", path, None), ("priya", "DELETE", path, None), (INTEGRATION, "POST", f"{path}/comment", note)]
        self.caller, method, path, body = self.one(mistakes)
        self.call(method, path, body)


if __name__ == "__main__":
    main(RequestTracker)
