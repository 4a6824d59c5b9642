#!/usr/bin/env python3
"""An office looks after its mailing lists, members and bans in GNU Mailman."""
from collections.abc import Mapping, Sequence

from recording import THINGS, Action, Fields, Json, Reply, Workload, basic, main

DOMAINS = ["lists.example.org", "news.example.org"]
APPROVED: Fields = {"pre_verified": True, "pre_confirmed": True, "pre_approved": True}


class Mailman(Workload):
    server = {"name": "GNU Mailman", "version": "3.3.10", "database": "SQLite"}
    prefix = "/3.1"
    clock_fields = ["created_at", "registered_on", "verified_on"]
    # A member's link and "user" hold drawn ids, and http_etag is a hash of the whole answer.
    random_fields = ["http_etag", "member_id", "self_link", "user"]

    def authorization(self) -> str:
        """The server has one password for everybody."""
        return basic("team", self.tokens["admin"])

    def populate(self) -> None:
        self.lists: list[str] = []
        self.members: list[tuple[str, str]] = []  # list, address
        self.bans: list[str] = []
        self.people = {address: name for name, address in map(self.person, range(90))}
        for domain in DOMAINS:
            self.call("POST", "/domains", {"mail_host": domain, "description": f"Lists at {domain}"})
        for count, create in [(12, self.add_list), (130, self.subscribe), (8, self.ban)]:
            for _ in range(count):
                create()

    def export(self) -> Mapping[str, Sequence[Json]]:
        records = {name: self.get(f"/{name}").items("entries")
                   for name in ["domains", "lists", "members", "addresses", "bans"]}
        configs = {name: self.get(f"/lists/{name}/config").body for name in self.lists}
        return {**records, "configs": [{"list_id": name, **c} for name, c in configs.items() if isinstance(c, dict)]}

    def actions(self) -> Sequence[tuple[float, Action]]:
        return [(0.7, self.add_list), (7, self.configure_list), (7, self.add_member), (10, self.update_member),
                (3, self.unsubscribe), (3, self.change_bans), (13, self.read_member), (8, self.read_list),
                (16, self.list_members), (8, self.look_up), (6, self.mistake)]

    def add_list(self) -> None:
        address = f"{self.one(THINGS).lower()}-{len(self.lists) + 1}@{self.one(DOMAINS)}"
        self.call("POST", "/lists", {"fqdn_listname": address})
        self.lists.append(address.replace("@", "."))

    def read_list(self, name: str = "") -> None:
        self.get(f"/lists/{name or self.one(self.lists)}{self.one(['', '', '/config'])}")

    def configure_list(self) -> None:
        name = self.one(self.lists)
        changes: list[Fields] = [
            {"description": self.subject()}, {"info": self.remark()}, {"advertised": self.chance(0.7)},
            {"max_message_size": self.one([40, 100, 500])}, {"archive_policy": self.one(["public", "private"])}]
        self.call("PATCH", f"/lists/{name}/config", self.one(changes))
        if self.chance(0.5):
            self.read_list(name)

    def subscription(self, name: str, address: str) -> Fields:
        return {"list_id": name, "subscriber": address, "display_name": self.people[address], **APPROVED}

    def subscribe(self) -> None:
        member = self.one([(n, a) for n in self.lists for a in self.people if (n, a) not in self.members])
        self.call("POST", "/members", self.subscription(*member))
        self.members.append(member)

    def add_member(self) -> None:
        self.subscribe()
        if self.chance(0.5):
            self.on_member("GET", self.members[-1])

    def on_member(self, method: str, member: tuple[str, str], body: Json = None) -> Reply:
        return self.call(method, f"/lists/{member[0]}/member/{member[1]}", body)

    def read_member(self) -> None:
        self.on_member("GET", self.recent(self.members))

    def update_member(self) -> None:
        member = self.recent(self.members)
        changes: list[Fields] = [{"delivery_mode": self.one(["regular", "plaintext_digests", "mime_digests"])},
                                 {"moderation_action": self.one(["accept", "hold", "defer"])}]
        self.on_member("PATCH", member, self.one(changes))
        if self.chance(0.5):
            self.on_member("GET", member)

    def unsubscribe(self) -> None:
        member = self.recent(self.members)
        self.on_member("DELETE", member, {"pre_confirmed": True, "pre_approved": True})
        self.members.remove(member)
        if self.chance(0.3):
            self.on_member("GET", member)

    def ban(self) -> None:
        self.bans.append(f"offers{self.random.randrange(10**6)}@example.net")
        self.call("POST", "/bans", {"email": self.bans[-1]})

    def change_bans(self) -> None:
        if len(self.bans) > 3 and self.chance(0.35):
            self.call("DELETE", f"/bans/{self.bans.pop(self.random.randrange(len(self.bans)))}")
        else:
            self.ban()
        if self.chance(0.4):
            self.get("/bans")

    def list_members(self) -> None:
        name, address = self.recent(self.members)
        if self.chance(0.3):
            self.get("/members/find", {"subscriber": address})
            return
        path, count, number = f"/lists/{name}/roster/member", self.one([5, 10, 10, 25]), 1
        page = self.get(path, {"count": count, "page": number})
        while int(page.text("total_size")) > count * number and self.chance(0.4):
            number += 1
            page = self.get(path, {"count": count, "page": number})

    def look_up(self) -> None:
        self.get(self.one(["/lists?count=10&page=1", "/lists?advertised=true", "/domains",
                           f"/domains/{self.one(DOMAINS)}/lists", f"/addresses/{self.recent(self.members)[1]}"]))

    def mistake(self) -> None:
        name, address = self.recent(self.members)
        path = f"/lists/{name}/member/{address}"
        mistakes: list[tuple[str, str, str, Json]] = [
            (self.caller, "GET", f"/lists/{self.one(THINGS).lower()}.{DOMAINS[0]}", None), ("", "GET", path, None),
            (self.caller, "POST", "/members", self.subscription(name, address)),
            (self.caller, "POST", "/members", {"list_id": name, **APPROVED}),
            (self.caller, "PATCH", path, {"delivery_mode": "digest"}),
            (self.caller, "POST", "/lists", {"fqdn_listname": f"{self.one(THINGS).lower()}@example.com"}),
            (self.caller, "POST", "/bans", {"email": self.one(self.bans)})]
        self.caller, method, path, body = self.one(mistakes)
        self.call(method, path, body)


if __name__ == "__main__":
    main(Mailman)
