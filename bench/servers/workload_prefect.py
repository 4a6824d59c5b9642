#!/usr/bin/env python3
"""A data team looks after its flows, deployments, variables and reports in Prefect."""
import uuid
from collections.abc import Mapping, Sequence

from recording import THINGS, Action, Fields, Json, Workload, basic, main

VERBS = ["sync", "archive", "reconcile", "report"]
TAGS = ["finance", "support", "nightly", "hourly", "critical"]
STAGES = ["prod", "staging", "dev"]
ENTITIES = ["flows", "deployments", "variables", "artifacts"]


class Prefect(Workload):
    server = {"name": "Prefect", "version": "3.9.8", "database": "SQLite"}
    prefix = "/api"
    clock_fields = ["created", "updated"]

    def authorization(self) -> str:
        """The server has one password for everybody."""
        return basic("team", self.tokens["admin"])

    def populate(self) -> None:
        self.flows: list[str] = []
        self.deployments: list[str] = []
        self.artifacts: list[str] = []
        self.variables: dict[str, str] = {}  # name -> id
        self.made = 0
        for count, create in [(20, self.add_flow), (70, self.create_deployment), (40, self.add_variable),
                              (50, self.add_artifact)]:
            for _ in range(count):
                create()

    def export(self) -> Mapping[str, Sequence[Json]]:
        return {name: self.call("POST", f"/{name}/filter", {"limit": 200}).items() for name in ENTITIES}

    def actions(self) -> Sequence[tuple[float, Action]]:
        return [(1, self.add_flow), (1.5, self.tag_flow), (5, self.add_deployment), (12, self.update_deployment),
                (1.2, self.delete_deployment), (13, self.read_deployment), (15, self.list_deployments),
                (2, self.add_variable), (5, self.change_variable), (6, self.read_variable), (4, self.add_artifact),
                (5, self.read_artifacts), (5, self.look_up), (6, self.mistake)]

    def name(self, *words: str, joint: str = "-") -> str:
        self.made += 1
        return joint.join([*words, str(self.made)]).lower()

    def tags(self) -> Json:
        return self.random.sample(TAGS, self.random.randint(0, 2))

    def value(self) -> Json:
        values: list[Json] = [self.random.randint(1, 500), self.day(), self.chance(0.5), {"stage": self.one(STAGES)}]
        return self.one(values)

    def parameters(self) -> Json:
        return {"batch_size": self.one([50, 100, 500]), "since": self.day()}

    def version(self) -> str:
        return f"1.{self.random.randint(0, 9)}.{self.random.randint(0, 4)}"

    def add_flow(self) -> None:
        fields = {"name": self.name(self.one(VERBS), self.one(THINGS)), "tags": self.tags()}
        self.flows.append(self.call("POST", "/flows/", fields).text("id"))

    def tag_flow(self) -> None:
        self.call("PATCH", f"/flows/{self.one(self.flows)}", {"tags": self.tags()})

    def create_deployment(self) -> None:
        optional: Fields = {"description": self.remark(), "tags": self.tags(), "parameters": self.parameters(),
                            "version": self.version()}
        fields = {"name": self.name(self.one(STAGES)), "flow_id": self.one(self.flows),
                  "entrypoint": f"flows/{self.one(VERBS)}.py:main", **self.some(optional, 0.6)}
        self.deployments.append(self.call("POST", "/deployments/", fields).text("id"))

    def add_deployment(self) -> None:
        self.create_deployment()
        if self.chance(0.5):
            self.read_deployment(self.deployments[-1])

    def read_deployment(self, deployment: str = "") -> None:
        self.get(f"/deployments/{deployment or self.recent(self.deployments)}")

    def update_deployment(self) -> None:
        deployment = self.recent(self.deployments)
        changes: list[Fields] = [{"version": self.version()}, {"description": self.remark()}, {"tags": self.tags()},
                                 {"version": self.version(), "parameters": self.parameters()}]
        if self.chance(0.3):
            self.call("POST", f"/deployments/{deployment}/{self.one(['pause', 'resume'])}_deployment")
        else:
            self.call("PATCH", f"/deployments/{deployment}", self.one(changes))
        if self.chance(0.5):
            self.read_deployment(deployment)

    def delete_deployment(self) -> None:
        deployment = self.recent(self.deployments)
        self.call("DELETE", f"/deployments/{deployment}")
        self.deployments.remove(deployment)
        if self.chance(0.3):
            self.read_deployment(deployment)

    def list_deployments(self) -> None:
        filters: list[Fields] = [
            {}, {"deployments": {"tags": {"all_": [self.one(TAGS)]}}}, {"deployments": {"paused": {"eq_": True}}},
            {"deployments": {"name": {"like_": self.one(STAGES)}}}, {"flows": {"id": {"any_": [self.one(self.flows)]}}}]
        wanted, limit, offset = self.one(filters), self.one([5, 10, 10, 25]), 0
        if self.chance(0.2):
            self.call("POST", "/deployments/count", wanted)
        body = {**wanted, "sort": self.one(["NAME_ASC", "CREATED_DESC", "UPDATED_DESC"]), "limit": limit}
        page = self.call("POST", "/deployments/filter", {**body, "offset": offset})
        while len(page.items()) == limit and self.chance(0.3):
            offset += limit
            page = self.call("POST", "/deployments/filter", {**body, "offset": offset})

    def add_variable(self) -> None:
        name = self.name(self.one(THINGS), "setting", joint="_")
        fields = {"name": name, "value": self.value(), "tags": self.tags()}
        self.variables[name] = self.call("POST", "/variables/", fields).text("id")

    def variable_path(self, name: str) -> str:
        return f"/variables/name/{name}" if self.chance(0.6) else f"/variables/{self.variables[name]}"

    def change_variable(self) -> None:
        name = self.recent(list(self.variables))
        if self.chance(0.15):
            self.call("DELETE", self.variable_path(name))
            del self.variables[name]
            return
        self.call("PATCH", self.variable_path(name), {"value": self.value()})
        if self.chance(0.4):
            self.read_variable(name)

    def read_variable(self, name: str = "") -> None:
        self.get(self.variable_path(name or self.recent(list(self.variables))))

    def add_artifact(self) -> None:
        fields = {"key": f"{self.one(VERBS)}-summary", "type": "markdown", "data": self.remark(),
                  **self.some({"description": self.subject()}, 0.6)}
        self.artifacts.append(self.call("POST", "/artifacts/", fields).text("id"))

    def read_artifacts(self) -> None:
        if self.chance(0.5):
            self.get(f"/artifacts/{self.recent(self.artifacts)}")
            return
        self.call("POST", "/artifacts/filter", {
            "artifacts": {"key": {"any_": [f"{self.one(VERBS)}-summary"]}}, "sort": "CREATED_DESC", "limit": 5})

    def look_up(self) -> None:
        if self.chance(0.5):
            self.get(f"/flows/{self.one(self.flows)}")
        else:
            self.call("POST", self.one(["/flows/filter", "/variables/filter"]), {"sort": "NAME_ASC", "limit": 20})

    def mistake(self) -> None:
        path = f"/deployments/{self.recent(self.deployments)}"
        unknown = f"/deployments/{uuid.UUID(int=self.random.getrandbits(128), version=4)}"
        mistakes: list[tuple[str, str, str, Json]] = [
            (self.caller, "GET", unknown, None), (self.caller, "PATCH", unknown, {"version": self.version()}),
            (self.caller, "POST", "/deployments/", {"name": self.name(self.one(STAGES))}),
            (self.caller, "PATCH", path, {"tags": self.one(TAGS)}), ("", "GET", path, None),
            (self.caller, "POST", "/variables/", {"name": self.one(list(self.variables)), "value": self.value()}),
            (self.caller, "GET", f"/variables/name/{self.one(THINGS).lower()}_limit", None)]
        self.caller, method, path, body = self.one(mistakes)
        self.call(method, path, body)


if __name__ == "__main__":
    main(Prefect)
