#!/usr/bin/env python3
"""Writes an agent's latest complete runs, from the workspaces' run records, into a page's table of scores.

Each duty has a row. The rows of duties that the given workspaces lack stay as they are.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

START, END = "<!-- scores: written by examples/dedupe/scores.py -->\n", "<!-- end of scores -->\n"
HEADER = [
    "| Duty | Data | Required | Fixed | Missed | Worse | Score | Raw score |\n",
    "| --- | --- | --- | --- | --- | --- | --- | --- |\n",
]
QUERY = """
SELECT duty, format('{} | {} | {} | {} | {:.1f} | {:.1f}', required, fixed, missed, worse,
                    floor(score * 10) / 10, floor(raw_score * 10) / 10) AS figures
FROM runs WHERE agent = '%s' AND status = 'complete'
QUALIFY row_number() OVER (PARTITION BY duty ORDER BY started_at DESC, rescored_at DESC NULLS LAST) = 1
"""


def rows_of(workspace: str, agent: str, data: str) -> dict[str, str]:
    command = ["holdout", "--dir", workspace, "sql", "--json", QUERY % agent.replace("'", "''")]
    runs: list[dict[str, str]] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if not runs:
        sys.exit(f"{workspace} has no complete run of the agent {agent!r}.")
    return {run["duty"]: f"| {run['duty']} | {data} | {run['figures']} |\n" for run in runs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("workspaces", nargs="+")
    parser.add_argument("--agent", default="rules", help="the name that the runs are stored under")
    parser.add_argument("--data", choices=["real", "constructed"], required=True, help="what these workspaces hold")
    args = parser.parse_args()

    page: Path = args.page
    before, start, rest = page.read_text(encoding="utf-8").partition(START)
    table, end, after = rest.partition(END)
    if not (start and end):
        sys.exit(f"{page} lacks the lines\n{START}{END}")
    rows = {line.split("|")[1].strip(): line for line in table.splitlines(keepends=True)[len(HEADER) :]}
    for workspace in args.workspaces:
        rows |= rows_of(workspace, args.agent, args.data)
    page.write_text(before + START + "".join(HEADER + [rows[duty] for duty in sorted(rows)]) + END + after, encoding="utf-8")


if __name__ == "__main__":
    main()
