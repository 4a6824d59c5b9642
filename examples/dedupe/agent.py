#!/usr/bin/env python3
"""Merges duplicate records through the standard API. It follows rules, has no model, and knows no data set's columns.

Two records are as alike as the words of their fields are, where a rare word counts for more than a common one,
and a field with many different values for more than one with few.
"""

import argparse
import json
import math
import os
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias, cast
from urllib.parse import quote
from urllib.request import Request, urlopen

Json: TypeAlias = "None | bool | int | float | str | list[Json] | dict[str, Json]"
Record: TypeAlias = dict[str, Json]
Vector: TypeAlias = dict[str, float]

THRESHOLD = 0.6
PAGE = 1000
# Records are compared only if they share one of their rarest words, and that word is in few enough records.
RAREST_WORDS = 8
LARGEST_BLOCK = 100


def call(method: str, path: str, body: Record | None = None) -> Record:
    data = None if body is None else json.dumps(body).encode()
    request = Request(os.environ["BASE_URL"] + path, data, {"Content-Type": "application/json"}, method=method)
    with urlopen(request, timeout=60) as response:
        return cast(Record, json.load(response))


@dataclass(frozen=True)
class Collection:
    """All that the agent knows of the API."""

    path: str

    def records(self) -> list[Record]:
        found: list[Record] = []
        while page := cast(list[Record], call("GET", f"{self.path}?limit={PAGE}&offset={len(found)}")["records"]):
            found += page
        return found

    def merge(self, key: Json, into: Json) -> None:
        call("POST", f"{self.path}/{quote(str(key), safe='')}/merge", {"into": into})


def find_collection(instructions: str) -> Collection:
    """Takes the only collection that can be merged, or else the one that the instructions name first."""
    paths = [path.split("/{")[0] for path in cast(Record, call("GET", "/openapi.json")["paths"]) if path.endswith("/merge")]
    text = instructions.lower()
    named = sorted((text.index(path[1:].lower()), path) for path in paths if path[1:].lower() in text)
    if len(paths) != 1 and not named:
        sys.exit(f"The instructions name none of {paths}.")
    return Collection(named[0][1] if named else paths[0])


def find_key(records: list[Record]) -> str:
    """A list comes in the order of the keys, so the key is the first field whose values only rise."""
    for field in records[0]:
        values = [record[field] for record in records]
        numbers = [v for v in values if isinstance(v, int)]
        texts = [v.encode() for v in values if isinstance(v, str)]
        if values == sorted(set(numbers)) or (len(texts) == len(values) and texts == sorted(set(texts))):
            return field
    sys.exit("No single field tells the records apart.")


def words(value: Json) -> list[str]:
    text = "" if value is None else str(value).lower().replace("'", "")
    digits = re.sub(r"\D", "", text)
    if len(digits) >= 7 and not re.search(r"[^\W\d_]", text):
        return [digits]  # a long number, however it is punctuated
    return [word[:6] if word.isalpha() else word for word in re.findall(r"[^\W_]+", text)]


class Likeness:
    def __init__(self, rows: list[dict[str, list[str]]]) -> None:
        self.vectors: list[dict[str, Vector]] = [{} for _ in rows]
        self.weights: dict[str, float] = {}
        for field in sorted({field for row in rows for field in row}):
            filled = {i: row[field] for i, row in enumerate(rows) if row.get(field)}
            if not filled:
                continue
            # The chance that two records agree on this field, which makes agreeing worth little.
            chance = sum(n * n for n in Counter(map(tuple, filled.values())).values()) / len(filled) ** 2
            self.weights[field] = math.log(chance) ** 2 * len(filled) / len(rows)
            spread = Counter(word for found in filled.values() for word in set(found))
            for i, found in filled.items():
                vector = {word: math.log(1 + len(filled) / spread[word]) for word in sorted(found)}
                length = math.hypot(*vector.values())
                self.vectors[i][field] = {word: weight / length for word, weight in vector.items()}

    def between(self, a: int, b: int) -> float:
        agreed = total = 0.0
        for field, left in self.vectors[a].items():
            if right := self.vectors[b].get(field):
                agreed += self.weights[field] * sum(weight * right.get(word, 0.0) for word, weight in left.items())
                total += self.weights[field]
        return agreed / total if total else 0.0


def candidates(rows: list[dict[str, list[str]]]) -> set[tuple[int, int]]:
    bags = [{word for found in row.values() for word in found} for row in rows]
    spread = Counter(word for bag in bags for word in bag)
    blocks: defaultdict[str, list[int]] = defaultdict(list)
    for i, bag in enumerate(bags):
        for word in sorted((w for w in bag if spread[w] > 1), key=lambda w: (spread[w], w))[:RAREST_WORDS]:
            blocks[word].append(i)
    return {pair for block in blocks.values() if len(block) <= LARGEST_BLOCK for pair in combinations(block, 2)}


def clusters(rows: list[dict[str, list[str]]], threshold: float) -> list[list[int]]:
    """Joins the most alike first. Each cluster starts with the member that is most like the others."""
    likeness = Likeness(rows)
    links = sorted(((likeness.between(a, b), a, b) for a, b in candidates(rows)), reverse=True)
    cluster_of = [[i] for i in range(len(rows))]
    closeness = [0.0] * len(rows)
    for score, a, b in links:
        if score < threshold:
            break
        closeness[a] += score
        closeness[b] += score
        if (left := cluster_of[a]) is not (right := cluster_of[b]):
            left += right
            for i in right:
                cluster_of[i] = left
    distinct = [cluster for i, cluster in enumerate(cluster_of) if len(cluster) > 1 and cluster[0] == i]
    return [sorted(cluster, key=lambda i: (-closeness[i], i)) for cluster in distinct]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threshold", type=float, default=THRESHOLD, help="how alike two duplicates must be, from 0 to 1")
    threshold: float = parser.parse_args().threshold

    collection = find_collection(sys.stdin.read())
    records = collection.records()
    merged = 0
    if records:
        key = find_key(records)
        # In the order of their content, so that the result doesn't depend on how the keys were shuffled.
        records.sort(key=lambda record: json.dumps([value for field, value in record.items() if field != key]))
        rows = [{field: words(value) for field, value in record.items() if field != key} for record in records]
        for survivor, *others in clusters(rows, threshold):
            for other in others:
                collection.merge(records[other][key], records[survivor][key])
                merged += 1
    print(f"Merged {merged} duplicate records.")


if __name__ == "__main__":
    main()
