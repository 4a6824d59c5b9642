"""What the workloads share: an HTTP client, the HAR and facts files, and the course of a recording."""
from __future__ import annotations

import abc
import argparse
import base64
import collections
import contextlib
import datetime
import gzip
import http.client
import json
import random
import re
import socket
import subprocess
import time
import urllib.parse
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

Json: TypeAlias = "None | bool | int | float | str | Sequence[Json] | Mapping[str, Json]"
Fields: TypeAlias = dict[str, Json]
Query: TypeAlias = Mapping[str, str | int | list[str]]
Action: TypeAlias = Callable[[], object]
T = TypeVar("T")

LEAD, AGENTS, INTEGRATION = "amara", ["amara", "jonas", "priya"], "intake"
CALLERS = [*AGENTS, INTEGRATION]
FIRST_NAMES = "Ada Bruno Chen Dalia Emre Fiona Goran Hana Inés Jamal Kaito Léa Mateo Noor Oskar".split()
LAST_NAMES = "Abbott Bauer Costa Dubois Eriksen Farouk García Huang Ivanov Müller O'Neill Patel".split()
THINGS = "invoice printer VPN password laptop export badge mailbox refund dashboard scanner calendar".split()
TROUBLES = ["fails after the update", "is very slow", "shows the wrong total", "is missing", "needs approval",
            "times out", "was charged twice", "doesn't work on mobile", "is locked", "needs replacing"]
REMARKS = ["Called back, no answer.", "Reproduced on our side.", "Waiting for the vendor.", "Asked for a screenshot.",
           "A restart helped for an hour.", 'The message says "try again later".', "Affects the Zürich office too.",
           "Workaround sent by mail.", "Needed before the month's end.", "Checked the logs: nothing unusual."]
KEY = re.compile(r"(?<=/)(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=/|$)")


def pick(value: Json, *path: str | int) -> Json:
    for step in path:
        if isinstance(step, str) and isinstance(value, dict):
            value = value.get(step)
        elif isinstance(step, int) and isinstance(value, list):
            value = value[step]
        else:
            return None
    return value


def basic(name: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()


def timestamp() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: Json

    @property
    def ok(self) -> bool:
        return self.status < 400

    def text(self, *path: str | int) -> str:
        value = pick(self.body, *path)
        return "" if value is None else str(value)

    def items(self, *path: str) -> list[Json]:
        value = pick(self.body, *path)
        return value if isinstance(value, list) else []


@dataclass
class Call:
    route: str
    status: int
    entry: Json


class Finished(Exception):
    """The recording has all its calls."""


class Client:
    """Talks to the server directly, where any error is fatal, until `record` is called."""

    def __init__(self, server: str) -> None:
        self.server = self.address = server
        self.calls: list[Call] = []
        self.limit = 0

    def record(self, address: str, limit: int) -> None:
        self.address, self.limit = address, limit

    def send(self, method: str, target: str, body: Json, credentials: Mapping[str, str]) -> Reply:
        if self.limit and len(self.calls) == self.limit:
            raise Finished
        # Host names the server even through the recorder, so that URLs in the export and the traffic agree.
        headers = {"Host": self.server, "Accept": "application/json", "User-Agent": "desk-console/1.8", **credentials}
        sent = b"" if body is None else json.dumps(body, ensure_ascii=False).encode()
        if sent:
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(sent))}
        started, clock = timestamp(), time.monotonic()
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=120)) as connection:
            connection.request(method, target, sent or None, headers)
            response = connection.getresponse()
            received = response.read()
        if self.limit:
            entry = har_entry(started, (time.monotonic() - clock) * 1000,
                              har_request(method, f"http://{self.server}{target}", headers, sent),
                              har_response(response, received))
            self.calls.append(Call(f"{method} {KEY.sub('{id}', target.partition('?')[0])}", response.status, entry))
        elif response.status >= 400:
            raise SystemExit(f"{method} {target} answered {response.status}: {received[:500]!r}")
        is_json = received and "json" in response.headers.get_content_type()
        return Reply(response.status, response.headers, json.loads(received) if is_json else None)


def har_pairs(pairs: Sequence[tuple[str, str]]) -> Json:
    return [{"name": name, "value": value} for name, value in pairs]


def har_request(method: str, url: str, headers: Mapping[str, str], body: bytes) -> Json:
    query = urllib.parse.parse_qsl(urllib.parse.urlsplit(url).query, keep_blank_values=True)
    posted: Fields = {"postData": {"mimeType": "application/json", "text": body.decode()}} if body else {}
    return {"method": method, "url": url, "httpVersion": "HTTP/1.1", "cookies": [],
            "headers": har_pairs(list(headers.items())), "queryString": har_pairs(query),
            "headersSize": -1, "bodySize": len(body), **posted}


def har_response(response: http.client.HTTPResponse, body: bytes) -> Json:
    content: Fields = {"size": len(body), "mimeType": response.getheader("Content-Type", ""), "text": body.decode()}
    return {"status": response.status, "statusText": response.reason, "httpVersion": "HTTP/1.1", "cookies": [],
            "headers": har_pairs(response.getheaders()), "content": content, "redirectURL": "",
            "headersSize": -1, "bodySize": len(body)}


def har_entry(started: str, millis: float, request: Json, response: Json) -> Json:
    return {"startedDateTime": started, "time": round(millis, 3), "request": request, "response": response,
            "cache": {}, "timings": {"send": 0, "wait": round(millis, 3), "receive": 0}}


def write_har(path: Path, calls: Sequence[Call]) -> None:
    log = {"version": "1.2", "creator": {"name": "recording.py", "version": "1"}, "entries": [c.entry for c in calls]}
    path.write_bytes(gzip.compress(json.dumps({"log": log}).encode(), mtime=0))


class Workload(abc.ABC):
    """One team's use of one server. Every choice comes from `self.random`."""

    server: Mapping[str, str]
    prefix: str
    clock_fields: Sequence[str] = ()
    random_fields: Sequence[str] = ()
    sequences: Mapping[str, str] = {}

    def __init__(self, client: Client, data: Path, seed: int) -> None:
        self.client, self.data, self.random = client, data, random.Random(seed)
        self.tokens = {"admin": (data / "admin-token").read_text().strip()}
        self.caller = "admin"

    @abc.abstractmethod
    def authorization(self) -> str:
        """The Authorization header of the present caller."""

    @abc.abstractmethod
    def populate(self) -> None:
        """Make the callers and the records that exist before the recording."""

    @abc.abstractmethod
    def export(self) -> Mapping[str, Sequence[Json]]:
        """Every record by entity, as the administrator sees it."""

    @abc.abstractmethod
    def actions(self) -> Sequence[tuple[float, Action]]:
        """What the team does, with weights. Each action starts with a random agent as its caller."""

    def call(self, method: str, path: str, body: Json = None, query: Query | None = None) -> Reply:
        encoded = urllib.parse.urlencode(query or {}, doseq=True, safe=",*[]$")
        return self.send(method, self.prefix + path + ("?" + encoded if encoded else ""), body)

    def send(self, method: str, target: str, body: Json = None) -> Reply:
        return self.client.send(method, target, body, {"Authorization": self.authorization()} if self.caller else {})

    def get(self, path: str, query: Query | None = None) -> Reply:
        return self.call("GET", path, query=query)

    def follow(self, url: str) -> Reply:
        return self.send("GET", urllib.parse.urlsplit(url)._replace(scheme="", netloc="").geturl())

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def one(self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def recent(self, choices: Sequence[T]) -> T:
        """Work gathers on the newest records."""
        return self.one(choices[-15:] if self.chance(0.5) else choices)

    def some(self, fields: Mapping[str, T], probability: float) -> dict[str, T]:
        return {name: value for name, value in fields.items() if self.chance(probability)}

    def subject(self) -> str:
        thing = self.one(THINGS)
        return f"{thing[0].upper()}{thing[1:]} {self.one(TROUBLES)}"

    def remark(self) -> str:
        return self.one([" ", " ", "\n"]).join(self.random.sample(REMARKS, self.random.randint(1, 3)))

    def person(self, number: int) -> tuple[str, str]:
        """A name, and an address that is unique to the number."""
        name = f"{self.one(FIRST_NAMES)} {self.one(LAST_NAMES)}"
        return name, f"{re.sub('[^a-z.]', '', name.lower().replace(' ', '.'))}{number}@example.org"

    def day(self) -> str:
        return str(datetime.date(2027, 1, 4) + datetime.timedelta(days=self.random.randrange(90)))

    def run(self) -> None:
        weights, actions = zip(*self.actions(), strict=True)
        with contextlib.suppress(Finished):
            while True:
                self.caller = self.one(AGENTS)
                self.random.choices(actions, weights)[0]()


def await_listening(address: str, seconds: float) -> None:
    host, _, port = address.rpartition(":")
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection((host, int(port)), timeout=1):
            return
        time.sleep(0.2)
    raise SystemExit(f"nothing listens on {address} after {seconds:.0f} s")


@contextlib.contextmanager
def recorder(holdout: str, workspace: Path, server: str) -> Iterator[str]:
    """Run `holdout record` in front of the server and give its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [holdout, "--dir", str(workspace), "record", "--to", f"http://{server}", "--listen", address]
    with subprocess.Popen(command) as process:
        try:
            await_listening(address, 30)
            yield address
        finally:
            process.terminate()
    if process.returncode:
        raise SystemExit(f"holdout record exited {process.returncode}")


def route_counts(calls: Sequence[Call]) -> Json:
    counts: dict[str, dict[str, int]] = {}
    for (route, status), count in sorted(collections.Counter((c.route, c.status) for c in calls).items()):
        counts.setdefault(route, {})[str(status)] = count
    return counts


def write_corpus(out: Path, workload: Workload, export: Mapping[str, Sequence[Json]], facts: Fields) -> None:
    (out / "export").mkdir(parents=True)
    for entity, records in export.items():
        lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        (out / "export" / f"{entity}.jsonl").write_text(lines, encoding="utf-8")
    calls = workload.client.calls
    history, heldout = calls[:len(calls) * 3 // 4], calls[len(calls) * 3 // 4:]
    write_har(out / "history.har.gz", history)
    write_har(out / "heldout.har.gz", heldout)
    requests = {"history": len(history), "heldout": len(heldout),
                "writes": sum(not c.route.startswith("GET") for c in calls),
                "errors": sum(c.status >= 400 for c in calls)}
    facts = {"server": workload.server, **facts, "export_counts": {e: len(r) for e, r in export.items()},
             "requests": requests, "volatile": sorted([*workload.clock_fields, *workload.random_fields]),
             "clock": workload.clock_fields, "random": workload.random_fields, "sequences": workload.sequences,
             "counts": {"history": route_counts(history), "heldout": route_counts(heldout)}}
    (out / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    print(f"{out}: {requests}")


def main(kind: type[Workload]) -> None:
    parser = argparse.ArgumentParser(description=f"Fill a fresh {kind.server['name']} and record a workload on it.")
    parser.add_argument("data", type=Path, help="the DATA_DIR given to the start script")
    parser.add_argument("port", type=int, help="the PORT given to the start script")
    parser.add_argument("out", type=Path, help="a new folder for the recording")
    parser.add_argument("--holdout", metavar="BINARY", help="send the requests through `holdout record`")
    parser.add_argument("--requests", type=int, default=2400, help="the last quarter is held out")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists: name a new folder")
    if args.requests < 4:
        parser.error("--requests must be at least 4")
    server = f"127.0.0.1:{args.port}"
    await_listening(server, 1800)
    workload = kind(Client(server), args.data, args.seed)
    workload.populate()
    workload.caller = "admin"
    export = workload.export()
    facts: Fields = {"seed": args.seed, "base_url": f"http://{server}", "export_time": timestamp()}
    through = recorder(args.holdout, args.out / "recorded", server) if args.holdout else contextlib.nullcontext(server)
    with through as address:
        workload.client.record(address, args.requests)
        workload.run()
    write_corpus(args.out, workload, export, facts)
