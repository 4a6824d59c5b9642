#!/usr/bin/env python3
"""A network operations team keeps its inventory in Nautobot."""
import secrets
import uuid
from collections.abc import Mapping, Sequence

from recording import AGENTS, CALLERS, INTEGRATION, LEAD, Action, Fields, Json, Query, Workload, basic, main, pick

DEVICES, INTERFACES = "/dcim/devices/", "/dcim/interfaces/"
SITES = {"ams": "Amsterdam", "fra": "Frankfurt", "lis": "Lisbon", "osl": "Oslo", "zrh": "Zürich"}
ROLES = ["access", "core", "edge", "firewall"]
MODELS = {"Norlink": ["NL-2400", "NL-4800"], "Corvex": ["CX-10", "CX-90"], "Tessel": ["T-Gate 5"]}
STATUSES = ["Active", "Active", "Active", "Planned", "Staged", "Offline", "Failed", "Decommissioning"]
TENANTS, TAGS = ["Finance", "Research", "Retail"], ["audit", "monitored", "spare", "warranty"]
REFERENCE = ["/dcim/locations/", "/dcim/location-types/", "/dcim/manufacturers/", "/dcim/device-types/",
             "/tenancy/tenants/", "/extras/roles/", "/extras/statuses/", "/extras/tags/"]


class Nautobot(Workload):
    server = {"name": "Nautobot", "version": "2.4.44", "database": "PostgreSQL"}
    prefix = "/api"
    clock_fields = ["created", "last_updated"]
    # It ends in part of the record's UUID.
    random_fields = ["natural_slug"]

    def authorization(self) -> str:
        return f"Token {self.tokens[self.caller]}"

    def populate(self) -> None:
        self.ids: dict[str, str] = {}
        self.devices: list[str] = []
        self.interfaces: dict[str, dict[str, str]] = {}
        self.serial = 0
        self.add_reference_tables()
        self.add_callers()
        for _ in range(160):
            self.caller = self.one(AGENTS)
            self.create_device()
        for _ in range(90):
            self.create_interface()

    def define(self, path: str, name: str, fields: Fields | None = None) -> None:
        self.ids[name] = self.call("POST", path, {"name": name, **(fields or {})}).text("id")

    def add_reference_tables(self) -> None:
        self.ids |= {str(pick(s, "name")): str(pick(s, "id")) for s in self.get("/extras/statuses/").items("results")}
        on_devices: Fields = {"content_types": ["dcim.device"]}
        self.define("/dcim/location-types/", "Site", on_devices)
        for site in SITES.values():
            self.define("/dcim/locations/", site, {"location_type": self.ids["Site"], "status": self.ids["Active"]})
        for maker, models in MODELS.items():
            self.define("/dcim/manufacturers/", maker)
            for model in models:
                body = {"model": model, "manufacturer": self.ids[maker]}
                self.ids[model] = self.call("POST", "/dcim/device-types/", body).text("id")
        for role in ROLES:
            self.define("/extras/roles/", role, on_devices)
        for tag in TAGS:
            self.define("/extras/tags/", tag, on_devices)
        for tenant in TENANTS:
            self.define("/tenancy/tenants/", tenant)

    def add_callers(self) -> None:
        password = secrets.token_hex(16)
        users = {name: self.call("POST", "/users/users/", {"username": name, "password": password}).text("id")
                 for name in CALLERS}
        worked = ["dcim.device", "dcim.interface"]
        seen = ["dcim.location", "dcim.locationtype", "dcim.manufacturer", "dcim.devicetype", "tenancy.tenant",
                "extras.role", "extras.status", "extras.tag"]
        for name, actions, types, holders in [
            ("read", ["view"], worked + seen, CALLERS), ("work", ["add", "change"], worked, AGENTS),
            ("discover", ["add"], ["dcim.device"], [INTEGRATION]), ("unplug", ["delete"], ["dcim.interface"], AGENTS),
            ("retire", ["delete"], worked, [LEAD]), ("sign-in", ["add", "view"], ["users.token"], CALLERS),
        ]:
            self.define("/users/permissions/", name,
                        {"actions": actions, "object_types": types, "users": [users[h] for h in holders]})
        self.tokens |= {name: self.make_token(name, password) for name in CALLERS}

    def make_token(self, name: str, password: str) -> str:
        credentials = {"Authorization": basic(name, password)}
        return self.client.send("POST", "/api/users/tokens/", {"write_enabled": True}, credentials).text("key")

    def export(self) -> Mapping[str, Sequence[Json]]:
        paths = [DEVICES, INTERFACES, "/users/users/", *REFERENCE]
        return {path.split("/")[2]: self.get(path, {"limit": 1000}).items("results") for path in paths}

    def actions(self) -> Sequence[tuple[float, Action]]:
        return [(7, self.add_device), (14, self.update_device), (1.2, self.delete_device), (7, self.add_interface),
                (5, self.change_interface), (14, self.read_device), (19, self.list_devices),
                (5, self.list_interfaces), (3, self.look_up), (6, self.mistake)]

    def new_device(self) -> Fields:
        self.serial += 1
        site, role = self.one(list(SITES)), self.one(ROLES)
        status = self.one(STATUSES)
        optional: Fields = {"serial": f"SN{self.random.randrange(10**8):08}", "asset_tag": f"A-{self.serial:05}",
                            "tenant": self.ids[self.one(TENANTS)], "comments": self.remark(), "tags": self.tags()}
        return {"name": f"{site}-{role}-{self.serial:03}", "location": self.ids[SITES[site]], "role": self.ids[role],
                "device_type": self.ids[self.one(MODELS[self.one(list(MODELS))])],
                "status": self.ids[status], **self.some(optional, 0.55)}

    def tags(self) -> Json:
        return [self.ids[tag] for tag in self.random.sample(TAGS, self.random.randint(0, 2))]

    def create_device(self) -> str:
        device = self.call("POST", DEVICES, self.new_device()).text("id")
        self.devices.append(device)
        self.interfaces[device] = {}
        return device

    def add_device(self) -> None:
        self.caller = self.one(CALLERS)
        device = self.create_device()
        if self.chance(0.6):
            self.read_device(device)

    def read_device(self, device: str = "") -> None:
        self.get(f"{DEVICES}{device or self.recent(self.devices)}/", self.some({"depth": 1}, 0.3))

    def update_device(self) -> None:
        device = self.recent(self.devices)
        changes: list[Fields] = [
            {"status": self.ids[self.one(STATUSES)]}, {"status": self.one(STATUSES), "comments": self.remark()},
            {"tenant": self.one([None, *(self.ids[t] for t in TENANTS)])}, {"tags": self.tags()},
            {"serial": f"SN{self.random.randrange(10**8):08}"}, {"role": self.ids[self.one(ROLES)]},
            {"location": self.ids[self.one(list(SITES.values()))]}]
        self.call("PATCH", f"{DEVICES}{device}/", self.one(changes))
        if self.chance(0.5):
            self.read_device(device)

    def delete_device(self) -> None:
        self.caller, device = LEAD, self.recent(self.devices)
        self.call("DELETE", f"{DEVICES}{device}/")
        self.devices.remove(device)
        del self.interfaces[device]
        if self.chance(0.3):
            self.read_device(device)

    def create_interface(self) -> str:
        device = self.recent(self.devices)
        name = next(n for n in (f"eth{i}" for i in range(99)) if n not in self.interfaces[device])
        optional: Fields = {"mtu": self.one([1500, 9000]), "enabled": self.chance(0.7),
                            "description": f"to {self.one(list(SITES))}-{self.one(ROLES)}"}
        body: Fields = {"device": device, "name": name, "type": self.one(["1000base-t", "10gbase-x-sfpp", "virtual"]),
                        "status": self.ids["Active"], **self.some(optional, 0.5)}
        self.interfaces[device][name] = self.call("POST", INTERFACES, body).text("id")
        return device

    def add_interface(self) -> None:
        device = self.create_interface()
        if self.chance(0.5):
            self.get(INTERFACES, {"device_id": device})

    def wired_device(self) -> str:
        return self.recent([device for device in self.devices if self.interfaces[device]])

    def change_interface(self) -> None:
        ports = self.interfaces[self.wired_device()]
        name = self.one(list(ports))
        if self.chance(0.25):
            self.call("DELETE", f"{INTERFACES}{ports.pop(name)}/")
            return
        changes: list[Fields] = [{"enabled": self.chance(0.5)}, {"mtu": self.one([1500, 9000, None])},
                                 {"description": f"to {self.one(list(SITES))}-{self.one(ROLES)}"}]
        self.call("PATCH", f"{INTERFACES}{ports[name]}/", self.one(changes))
        if self.chance(0.5):
            self.get(f"{INTERFACES}{ports[name]}/")

    def list_devices(self) -> None:
        self.caller = self.one(CALLERS)
        site, role = self.one(list(SITES)), self.one(ROLES)
        filters: list[Query] = [
            {}, {"status": self.one(STATUSES)}, {"status": ["Offline", "Failed"]}, {"location": self.ids[SITES[site]]},
            {"location": SITES[site], "role": role}, {"name__ic": role}, {"name__isw": site, "status__n": "Active"},
            {"q": f"{site}-{role}"}, {"tenant": self.one(TENANTS)}, {"tenant__isnull": "true"},
            {"tags": self.one(TAGS)}, {"manufacturer": self.one(list(MODELS))}]
        order = self.some({"sort": self.one(["name", "-name", "-created", "-last_updated"])}, 0.4)
        query = {**self.one(filters), **order, "limit": self.one([5, 10, 10, 20]), **self.some({"depth": 1}, 0.15)}
        page = self.get(DEVICES, query)
        while page.text("next") and self.chance(0.3):
            page = self.follow(page.text("next"))

    def list_interfaces(self) -> None:
        queries: list[Query] = [{"device_id": self.wired_device()}, {"device_id": self.wired_device(), "depth": 1},
                                {"enabled": "false", "limit": 10}, {"mtu__gte": 9000, "limit": 10}]
        self.get(INTERFACES, self.one(queries))

    def look_up(self) -> None:
        self.get(self.one(["/dcim/locations/", f"/dcim/locations/{self.ids[self.one(list(SITES.values()))]}/",
                           "/dcim/device-types/", "/tenancy/tenants/", "/extras/tags/"]))

    def mistake(self) -> None:
        device, unknown = self.wired_device(), uuid.UUID(int=self.random.getrandbits(128), version=4)
        path = f"{DEVICES}{device}/"
        incomplete = self.new_device()
        del incomplete[self.one(["role", "status", "location"])]
        twice: Fields = {"device": device, "name": next(iter(self.interfaces[device])), "type": "virtual",
                         "status": self.ids["Active"]}
        mistakes: list[tuple[str, str, str, Json]] = [
            (self.caller, "GET", f"{DEVICES}{unknown}/", None),
            (self.caller, "PATCH", f"{DEVICES}{unknown}/", {"comments": self.remark()}),
            (self.caller, "POST", DEVICES, incomplete), (self.caller, "POST", INTERFACES, twice),
            (self.caller, "POST", INTERFACES, {**twice, "name": "mgmt0", "type": "ethernet"}),
            (self.caller, "PATCH", path, {"tenant": str(unknown)}), ("", "GET", path, None),
            ("priya", "DELETE", path, None), (INTEGRATION, "PATCH", path, {"status": self.ids["Offline"]})]
        self.caller, method, path, body = self.one(mistakes)
        self.call(method, path, body)


if __name__ == "__main__":
    main(Nautobot)
