#!/usr/bin/env python3
"""A sales team keeps companies, contacts, deals and activities in Directus."""
import json
import secrets
from collections.abc import Mapping, Sequence

from recording import (AGENTS, CALLERS, INTEGRATION, LAST_NAMES, LEAD, THINGS, Action, Fields, Json, Query, Workload,
                       main)

DEALS, CONTACTS, ACTIVITIES, COMPANIES = (f"/items/{name}" for name in ("deals", "contacts", "activities", "companies"))
STAGES = ["lead", "qualified", "proposal", "won", "lost"]
TAGS = ["renewal", "upsell", "partner", "tender"]


def field(name: str, kind: str, schema: Fields | None = None, **meta: Json) -> Json:
    return {"field": name, "type": kind, "schema": schema or {}, "meta": meta}


ID = field("id", "integer", {"is_primary_key": True, "has_auto_increment": True})
STAMPS = [field("user_created", "uuid", special=["user-created"]),
          field("date_created", "timestamp", special=["date-created"]),
          field("date_updated", "timestamp", special=["date-updated"])]
COLLECTIONS: Mapping[str, Sequence[Json]] = {
    "companies": [ID, field("name", "string"), field("country", "string"), field("employees", "integer")],
    "contacts": [ID, field("name", "string", {"is_nullable": False}, required=True), field("company", "integer"),
                 field("email", "string", {"is_unique": True}), field("phone", "string")],
    "deals": [ID, *STAMPS, field("title", "string", {"is_nullable": False}, required=True),
              field("stage", "string", {"default_value": "lead"}, validation={"_and": [{"stage": {"_in": STAGES}}]}),
              field("amount", "decimal", {"numeric_precision": 10, "numeric_scale": 2}), field("closes_on", "date"),
              field("company", "integer"), field("contact", "integer"), field("owner", "uuid"),
              field("tags", "json", special=["cast-json"]), field("notes", "text"),
              {"field": "activities", "type": "alias", "meta": {"special": ["o2m"]}}],
    "activities": [ID, *STAMPS, field("deal", "integer"), field("kind", "string", {"default_value": "note"}),
                   field("summary", "text", {"is_nullable": False}, required=True),
                   field("done", "boolean", {"default_value": False})],
}
RELATIONS = [("contacts", "company", "companies"), ("deals", "company", "companies"), ("deals", "contact", "contacts"),
             ("deals", "owner", "directus_users"), ("deals", "user_created", "directus_users"),
             ("activities", "user_created", "directus_users")]
USER_FIELDS = ["id", "first_name", "email"]


class Directus(Workload):
    server = {"name": "Directus", "version": "11.17.4", "database": "PostgreSQL"}
    prefix = ""
    clock_fields = ["date_created", "date_updated"]
    # A refused insert uses up a number.
    sequences = {"contacts": "phone"}

    def authorization(self) -> str:
        return f"Bearer {self.tokens[self.caller]}"

    def populate(self) -> None:
        self.deals: list[int] = []
        self.activities: dict[int, int] = {}
        self.contacts: dict[int, str] = {}
        self.add_schema()
        self.users = {name: self.add_caller(name) for name in CALLERS}
        self.companies = [self.create(COMPANIES, {
            "name": f"{name} {self.one(['GmbH', 'Ltd', '& Sons'])}", "country": self.one(["CH", "DE", "FR", "PT"]),
            "employees": self.random.randint(5, 900)}) for name in LAST_NAMES]
        for _ in range(40):
            self.create_contact()
        self.customers = list(self.contacts)
        for _ in range(200):
            self.caller = self.one(AGENTS)
            self.deals.append(self.create(DEALS, {**self.new_deal(), "stage": self.one(STAGES)}))
        for _ in range(100):
            self.caller = self.one(AGENTS)
            self.create_activity(self.recent(self.deals))

    def add_schema(self) -> None:
        for name, fields in COLLECTIONS.items():
            self.call("POST", "/collections", {"collection": name, "schema": {}, "meta": {}, "fields": fields})
        for collection, name, related in RELATIONS:
            self.call("POST", "/relations", {"collection": collection, "field": name, "related_collection": related})
        self.call("POST", "/relations", {"collection": "activities", "field": "deal", "related_collection": "deals",
                                         "meta": {"one_field": "activities"}, "schema": {"on_delete": "CASCADE"}})

    def add_caller(self, name: str) -> str:
        rights = [(c, "read") for c in COLLECTIONS] + [("deals", "create"), ("contacts", "create")]
        if name != INTEGRATION:
            rights += [("deals", "update"), ("contacts", "update")]
            rights += [("activities", action) for action in ("create", "update", "delete")]
        if name == LEAD:
            rights.append(("deals", "delete"))
        permissions: list[Json] = [{"collection": c, "action": action, "fields": ["*"]} for c, action in rights]
        permissions.append({"collection": "directus_users", "action": "read", "fields": USER_FIELDS})
        policy = self.call("POST", "/policies", {"name": name, "permissions": permissions}).text("data", "id")
        self.tokens[name] = secrets.token_urlsafe(24)
        return self.call("POST", "/users", {"first_name": name.title(), "email": f"{name}@example.com",
                                            "token": self.tokens[name], "policies": [{"policy": policy}]}
                         ).text("data", "id")

    def export(self) -> Mapping[str, Sequence[Json]]:
        tables = {name: self.get(f"/items/{name}", {"limit": -1}).items("data") for name in COLLECTIONS}
        return {**tables, "users": self.get("/users", {"fields": ",".join(USER_FIELDS)}).items("data")}

    def actions(self) -> Sequence[tuple[float, Action]]:
        return [(7, self.add_deal), (14, self.update_deal), (1.2, self.delete_deal), (6, self.add_activity),
                (3, self.change_activity), (3, self.keep_contacts), (15, self.read_deal), (22, self.list_deals),
                (4, self.list_activities), (4, self.look_up), (6, self.mistake)]

    def create(self, path: str, fields: Fields) -> int:
        return int(self.call("POST", path, fields).text("data", "id"))

    def amount(self) -> float:
        return self.random.randint(20, 4000) * 12.5

    def new_deal(self) -> Fields:
        optional: Fields = {"amount": self.amount(), "closes_on": self.day(), "contact": self.one(self.customers),
                            "owner": self.users[self.one(AGENTS)], "notes": self.remark(),
                            "tags": self.random.sample(TAGS, self.random.randint(1, 2))}
        title = f"{self.one(['New', 'Renewed', 'Managed', 'Trial'])} {self.one(THINGS)} {self.one(['service', 'plan'])}"
        return {"title": title, "company": self.one(self.companies), **self.some(optional, 0.65)}

    def add_deal(self) -> None:
        self.caller = self.one(CALLERS)
        self.deals.append(self.create(DEALS, self.new_deal()))
        if self.chance(0.6):
            self.read_deal(self.deals[-1])

    def read_deal(self, deal: int = 0) -> None:
        fields = self.one(["*,company.*", "*,company.name,owner.first_name", "id,title,stage,activities.*"])
        self.get(f"{DEALS}/{deal or self.recent(self.deals)}", self.some({"fields": fields}, 0.45))

    def update_deal(self) -> None:
        deal = self.recent(self.deals)
        changes: list[Fields] = [
            {"stage": self.one(STAGES)}, {"stage": "proposal", "amount": self.amount()}, {"closes_on": self.day()},
            {"owner": self.one([None, *(self.users[a] for a in AGENTS)])}, {"notes": self.remark()},
            {"tags": self.random.sample(TAGS, self.random.randint(0, 2))}, {"contact": self.one(self.customers)}]
        self.call("PATCH", f"{DEALS}/{deal}", self.one(changes))
        if self.chance(0.5):
            self.read_deal(deal)

    def delete_deal(self) -> None:
        self.caller, deal = LEAD, self.recent(self.deals)
        self.call("DELETE", f"{DEALS}/{deal}")
        self.deals.remove(deal)
        self.activities = {activity: of for activity, of in self.activities.items() if of != deal}
        if self.chance(0.3):
            self.read_deal(deal)

    def create_activity(self, deal: int) -> None:
        kind = self.some({"kind": self.one(["call", "mail", "meeting"])}, 0.7)
        self.activities[self.create(ACTIVITIES, {"deal": deal, "summary": self.remark(), **kind})] = deal

    def add_activity(self) -> None:
        deal = self.recent(self.deals)
        self.create_activity(deal)
        if self.chance(0.6):
            self.get(ACTIVITIES, {"filter[deal][_eq]": deal, "sort": "-date_created"})

    def change_activity(self) -> None:
        activity = self.recent(list(self.activities))
        if self.chance(0.3):
            self.call("DELETE", f"{ACTIVITIES}/{activity}")
            self.read_deal(self.activities.pop(activity))
        else:
            self.call("PATCH", f"{ACTIVITIES}/{activity}", {"done": True})

    def phone(self) -> str:
        return f"+41 44 555 {self.random.randrange(10000):04}"

    def create_contact(self) -> None:
        name, email = self.person(len(self.contacts))
        fields: Fields = {"name": name, "email": email, "company": self.one(self.companies)}
        self.contacts[self.create(CONTACTS, fields | self.some({"phone": self.phone()}, 0.5))] = email

    def keep_contacts(self) -> None:
        if self.chance(0.5):
            self.create_contact()
            return
        path = f"{CONTACTS}/{self.recent(list(self.contacts))}"
        self.call("PATCH", path, {"phone": self.phone()})
        if self.chance(0.5):
            self.get(path)

    def list_deals(self) -> None:
        self.caller = self.one(CALLERS)
        filters: list[Query] = [
            {}, {"filter[stage][_eq]": self.one(STAGES)}, {"filter[company][_eq]": self.one(self.companies)},
            {"filter[stage][_nin]": "won,lost", "filter[owner][_eq]": "$CURRENT_USER"},
            {"filter[stage][_in]": "qualified,proposal", "filter[closes_on][_lte]": self.day()},
            {"filter[amount][_gte]": self.one([10000, 25000, 40000])}, {"filter[owner][_null]": "true"},
            {"filter[title][_icontains]": self.one(THINGS)}, {"search": self.one(THINGS)},
            {"filter[company][country][_eq]": self.one(["CH", "DE", "FR"])},
            {"filter": json.dumps({"stage": {"_eq": self.one(STAGES)}}, separators=(",", ":"))}]
        options = self.some({"sort": self.one(["-date_created", "-id", "-amount,id", "closes_on,id"])}, 0.65)
        options |= self.some({"fields": self.one(["id,title,stage,amount", "*,company.name"])}, 0.4)
        options |= self.some({"meta": self.one(["filter_count", "*"])}, 0.5)
        limit = self.one([5, 10, 10, 25])
        query = {**self.one(filters), **options, "limit": limit}
        page, reply = 1, self.get(DEALS, query)
        while len(reply.items("data")) == limit and self.chance(0.3):
            page += 1
            reply = self.get(DEALS, {**query, "page": page})

    def list_activities(self) -> None:
        queries: list[Query] = [
            {"filter[deal][_eq]": self.recent(self.deals), "sort": "-date_created"},
            {"filter[done][_eq]": "false", "fields": "*,deal.title", "sort": "-id", "limit": 10,
             "offset": self.one([0, 0, 10])}]
        self.get(ACTIVITIES, self.one(queries))

    def look_up(self) -> None:
        self.get(self.one([f"{COMPANIES}?sort=name", f"{COMPANIES}/{self.one(self.companies)}", "/users/me",
                           f"{CONTACTS}?filter[company][_eq]={self.one(self.companies)}"]))

    def mistake(self) -> None:
        path, unknown = f"{DEALS}/{self.recent(self.deals)}", self.random.randint(5000, 9999)
        incomplete = self.new_deal()
        del incomplete["title"]
        twice: Fields = {"name": self.person(0)[0], "email": self.one(list(self.contacts.values()))}
        mistakes: list[tuple[str, str, str, Json]] = [
            (self.caller, "GET", f"{DEALS}/{unknown}", None), (self.caller, "POST", DEALS, incomplete),
            (self.caller, "PATCH", path, {"stage": self.one(["closed", "open"])}),
            (self.caller, "PATCH", path, {"company": unknown}), (self.caller, "POST", CONTACTS, twice),
            ("", "GET", path, None), ("priya", "DELETE", path, None), (INTEGRATION, "PATCH", path, {"stage": "won"})]
        self.caller, method, path, body = self.one(mistakes)
        self.call(method, path, body)


if __name__ == "__main__":
    main(Directus)
