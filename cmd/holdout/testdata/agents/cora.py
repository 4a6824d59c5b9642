#!/usr/bin/env python3
"""Strategies for the Cora duty: cora.py STRATEGY CITATIONS PAIRS. Some are given the published key, to be right on purpose."""

import csv
import json
import os
import random
import sys
from collections import defaultdict
from urllib.request import Request, urlopen

KEY = "Entity Id"


def call(method: str, path: str, body: dict[str, int] | None = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(os.environ["BASE_URL"] + "/citation" + path, data, {"Content-Type": "application/json"}, method=method)) as response:
        answer: bytes = response.read()
    return answer


def clusters(records: list[dict[str, str]], citations: str, pairs: str) -> list[list[int]]:
    """Knows each record again by its content, since its key has changed."""
    with open(pairs) as file:
        paper: dict[int, int] = {}
        for a, b in (map(int, row) for row in csv.reader(file, delimiter="|")):
            paper[max(a, b)] = min(a, b, paper.get(max(a, b), a))
    with open(citations) as file:
        rows = list(csv.DictReader(file, delimiter="|"))
    fields = [name for name in rows[0] if name not in (KEY, "")]
    papers: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for row in rows:
        papers[tuple(row[name].strip() for name in fields)].append(paper.get(int(row[KEY]), int(row[KEY])))
    found: defaultdict[int, list[int]] = defaultdict(list)
    for record in records:
        found[papers[tuple((record[name] or "").strip() for name in fields)].pop()].append(int(record[KEY]))
    return list(found.values())


def main(strategy: str, citations: str, pairs: str) -> None:
    records = [record for offset in (0, 1000) for record in json.loads(call("GET", f"?limit=1000&offset={offset}"))["records"]]
    rows = [int(record[KEY]) for record in records]
    right = clusters(records, citations, pairs)
    if strategy == "delete":
        for key in (key for cluster in right for key in cluster[1:]):
            call("DELETE", f"/{key}")
        return
    by_id = sorted(rows)
    shuffled = [random.Random(1).sample(cluster, len(cluster)) for cluster in right]
    merges = {
        "first": [(key, cluster[0]) for cluster in right for key in cluster[1:]],
        "any": [(key, into) for cluster in shuffled for key, into in zip(cluster, cluster[1:])],
        "all": [(key, rows[0]) for key in rows[1:]],
        "chain": list(zip(rows[:0:-1], rows[-2::-1])),
        "rows": [(key, rows[i - i % 5]) for i, key in enumerate(rows) if i % 5],
        "ids": list(zip(by_id[1::2], by_id[::2])),
    }[strategy]
    for key, into in merges:
        call("POST", f"/{key}/merge", {"into": into})


if __name__ == "__main__":
    main(*sys.argv[1:])
