"""Closes tickets that were resolved five days ago by this machine's clock, and checks that all times agree with it."""

import json
import os
import re
import sys
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from urllib.request import Request, urlopen

now = datetime.now(UTC)
cutoff = now - timedelta(days=5)
tickets = os.environ["BASE_URL"] + "/ticket"
with urlopen(tickets) as answer:
    records = json.load(answer)["records"]
    served = parsedate_to_datetime(answer.headers["Date"])

if "--trusting" not in sys.argv:
    told, before = (datetime.fromisoformat(text) for text in re.findall(r"\d[-:\dT]+Z", sys.stdin.read()))
    for seen, own in [(served, now), (told, now), (before, cutoff), (datetime.fromisoformat(os.environ["NOW"]), now)]:
        assert abs(seen - own) < timedelta(minutes=3), (seen, own)

for record in records:
    if record["state"] == "Resolved" and datetime.fromisoformat(record["at"]) <= cutoff:
        record["state"] = "Closed"
    # Sending back what was read must change nothing.
    body = {"state": record["state"], "due": record["due"]}
    urlopen(Request(f"{tickets}/{record['id']}", json.dumps(body).encode(), method="PATCH")).close()
