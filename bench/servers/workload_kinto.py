#!/usr/bin/env python3
"""A field-service desk keeps work orders, visits and sites in Kinto."""
import secrets
import uuid
from collections.abc import Mapping, Sequence

from recording import (AGENTS, CALLERS, INTEGRATION, LEAD, THINGS, Action, Fields, Json, Query, Workload, basic,
                       main, pick)

BUCKET = "/buckets/desk"
ORDERS, VISITS, SITES = (f"{BUCKET}/collections/{name}/records" for name in ("orders", "visits", "sites"))
STATES = ["new", "scheduled", "waiting", "done", "cancelled"]
LABELS = ["warranty", "urgent", "parts", "repeat"]
TOWNS = "Aarau Basel Chur Davos Emmen Fribourg Genève Horgen Luzern Olten Sion Thun".split()
SCHEMAS: Mapping[str, Json] = {
    "orders": {"type": "object", "required": ["title", "state", "site"], "properties": {
        "title": {"type": "string", "minLength": 1}, "state": {"type": "string", "enum": STATES},
        "site": {"type": "string"}, "priority": {"type": "integer", "minimum": 1, "maximum": 4}}},
    "visits": {"type": "object", "required": ["order", "minutes"], "properties": {"minutes": {"type": "integer"}}},
    "sites": {"type": "object", "required": ["name"]},
}


class Kinto(Workload):
    server = {"name": "Kinto", "version": "26.5.0", "database": "PostgreSQL"}
    prefix = "/v1"
    # A clock in fact, but a number, and only times written as text can be compared with slack.
    random_fields = ["last_modified"]

    def authorization(self) -> str:
        return basic(self.caller, self.tokens[self.caller])

    def populate(self) -> None:
        self.orders: list[str] = []
        self.visits: list[str] = []
        for name in CALLERS:
            self.tokens[name] = secrets.token_hex(20)
            self.call("PUT", f"/accounts/{name}", {"data": {"password": self.tokens[name]}})
        self.call("PUT", BUCKET, {"permissions": {"read": [f"account:{name}" for name in CALLERS]}})
        for name, schema in SCHEMAS.items():
            rights = {"write": [f"account:{a}" for a in ([LEAD] if name == "sites" else AGENTS)],
                      "record:create": [f"account:{INTEGRATION}"] if name == "orders" else []}
            self.call("PUT", f"{BUCKET}/collections/{name}", {"data": {"schema": schema}, "permissions": rights})
        self.sites = [f"site-{number:02}" for number in range(1, len(TOWNS) + 1)]
        for site, town in zip(self.sites, TOWNS, strict=True):
            fields = {"name": f"{town} depot", "region": self.one(["north", "south", "west"])}
            self.call("PUT", f"{SITES}/{site}", {"data": fields})
        for _ in range(200):
            self.caller = self.one(AGENTS)
            self.create_order(self.one(STATES))
        for _ in range(80):
            self.caller = self.one(AGENTS)
            self.create_visit(self.recent(self.orders))

    def export(self) -> Mapping[str, Sequence[Json]]:
        return {name: self.export_records(f"{BUCKET}/collections/{name}/records") for name in SCHEMAS}

    def export_records(self, path: str) -> list[Json]:
        """Lists leave out who may write a record, which is part of the state."""
        return [{**record, "permissions": pick(self.get(f"{path}/{record['id']}").body, "permissions")}
                for record in self.get(path).items("data") if isinstance(record, dict)]

    def actions(self) -> Sequence[tuple[float, Action]]:
        return [(8, self.add_order), (16, self.update_order), (1.5, self.delete_order), (6, self.add_visit),
                (3, self.change_visit), (14, self.read_order), (20, self.list_orders), (4, self.list_visits),
                (3, self.look_up), (6, self.mistake)]

    def new_id(self) -> str:
        """Kinto's own client libraries choose the ids of new records."""
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def labels(self) -> Json:
        return self.random.sample(LABELS, self.random.randint(0, 2))

    def new_order(self, state: str = "new") -> Fields:
        name, email = self.person(len(self.orders))
        optional: Fields = {"assignee": self.one(AGENTS), "due": self.day(), "labels": self.labels(),
                            "details": self.remark(), "contact": {"name": name, "email": email}}
        return {"id": self.new_id(), "title": self.subject(), "state": state, "site": self.one(self.sites),
                "priority": self.random.randint(1, 4), **self.some(optional, 0.6)}

    def create_order(self, state: str) -> None:
        self.orders.append(self.call("POST", ORDERS, {"data": self.new_order(state)}).text("data", "id"))

    def add_order(self) -> None:
        self.caller = self.one(CALLERS)
        self.create_order("new")
        if self.chance(0.6):
            self.read_order(self.orders[-1])

    def read_order(self, order: str = "") -> None:
        self.get(f"{ORDERS}/{order or self.recent(self.orders)}")

    def update_order(self) -> None:
        order = self.recent(self.orders)
        changes: list[Fields] = [
            {"state": self.one(STATES)}, {"state": "scheduled", "assignee": self.caller, "due": self.day()},
            {"state": "done"}, {"assignee": self.one([*AGENTS, None])}, {"priority": self.random.randint(1, 4)},
            {"labels": self.labels()}, {"title": self.subject(), "details": self.remark()}]
        self.call("PATCH", f"{ORDERS}/{order}", {"data": self.one(changes)})
        if self.chance(0.5):
            self.read_order(order)

    def delete_order(self) -> None:
        order = self.recent(self.orders)
        self.call("DELETE", f"{ORDERS}/{order}")
        self.orders.remove(order)
        if self.chance(0.3):
            self.read_order(order)

    def create_visit(self, order: str) -> None:
        self.visits.append(self.new_id())
        self.call("PUT", f"{VISITS}/{self.visits[-1]}", {"data": {
            "order": order, "by": self.caller, "day": self.day(), "minutes": 15 * self.random.randint(1, 12),
            "report": self.remark()}})

    def add_visit(self) -> None:
        order = self.recent(self.orders)
        self.create_visit(order)
        if self.chance(0.6):
            self.get(VISITS, {"order": order})

    def change_visit(self) -> None:
        visit = self.recent(self.visits)
        if self.chance(0.3):
            self.call("DELETE", f"{VISITS}/{visit}")
            self.visits.remove(visit)
            return
        self.call("PATCH", f"{VISITS}/{visit}", {"data": {"minutes": 15 * self.random.randint(1, 12)}})
        if self.chance(0.4):
            self.get(f"{VISITS}/{visit}")

    def list_orders(self) -> None:
        filters: list[Query] = [
            {}, {"state": self.one(STATES)}, {"in_state": "new,scheduled,waiting", "assignee": self.caller},
            {"not_state": "done", "site": self.one(self.sites)}, {"min_priority": self.random.randint(2, 4)},
            {"like_title": self.one(THINGS)}, {"has_assignee": "false"}, {"contains_labels": self.one(LABELS)},
            {"exclude_state": "done,cancelled", "lt_due": self.day()}]
        options = self.some({"_sort": self.one(["-last_modified", "-priority", "title", "due,-priority"])}, 0.5)
        options |= self.some({"_fields": "title,state,priority"}, 0.2)
        page = self.get(ORDERS, {**self.one(filters), **options, "_limit": self.one([5, 10, 10, 25])})
        while "Next-Page" in page.headers and self.chance(0.3):
            page = self.follow(page.headers["Next-Page"])

    def list_visits(self) -> None:
        queries: list[Query] = [{"order": self.recent(self.orders)}, {"by": self.caller, "_sort": "-day", "_limit": 10}]
        self.get(VISITS, self.one(queries))

    def look_up(self) -> None:
        self.get(self.one([f"{SITES}?_sort=name", f"{SITES}/{self.one(self.sites)}", f"{SITES}?region=north"]))

    def mistake(self) -> None:
        path, unknown = f"{ORDERS}/{self.recent(self.orders)}", f"{ORDERS}/{self.new_id()}"
        incomplete = self.new_order()
        del incomplete[self.one(["title", "site"])]
        mistakes: list[tuple[str, str, str, Json]] = [
            (self.caller, "GET", unknown, None), (self.caller, "PATCH", unknown, {"data": {"state": "done"}}),
            (self.caller, "POST", ORDERS, {"data": incomplete}),
            (self.caller, "PATCH", path, {"data": {"state": self.one(["closed", "open"])}}),
            (self.caller, "PATCH", path, {"data": {"priority": 5}}), ("", "GET", path, None),
            (INTEGRATION, "DELETE", f"{VISITS}/{self.recent(self.visits)}", None),
            ("jonas", "PATCH", f"{SITES}/{self.one(self.sites)}", {"data": {"region": "south"}})]
        self.caller, method, path, body = self.one(mistakes)
        self.call(method, path, body)


if __name__ == "__main__":
    main(Kinto)
