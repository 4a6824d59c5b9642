"""Print the figures of README.md. Usage: figures.py DATA_FOLDER, with holdout on PATH."""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

OVERRIDES = Path(__file__).with_name("overrides.yaml")
AGENTS = {"gpt-4.1": "runs_gpt-4.1.json.gz", "finetuned": "runs_gpt-4.1-finetuned.json.gz"}


def load(path: Path) -> Json:
    with gzip.open(path) as file:
        document: Json = json.load(file)
    return document


def holdout(workspace: Path, *args: str | Path) -> str:
    done = subprocess.run(["holdout", "--dir", workspace, *args], capture_output=True, text=True, check=False)
    if done.returncode > 1:  # 1 is a gate, such as a regression
        sys.exit(done.stderr)
    return done.stdout


def without_tasks(runs: Json, tasks: list[Json]) -> Json:
    """Drop the conversations that may be of these tasks. In this file only their actions tell their task."""
    taken = [[action["action_id"] for action in task["evaluation_criteria"]["actions"]] for task in tasks]
    kept = [
        run
        for run in runs["simulations"]
        if [check["action"]["action_id"] for check in run["reward_info"]["action_checks"] or []] not in taken
    ]
    return {**runs, "simulations": kept}


def print_fidelity(label: str, workspace: Path, data: Path) -> None:
    report = json.loads(holdout(workspace, "replay", "--json", *(data / name for name in AGENTS.values())))
    tools = report["calls"]["tools"]
    kinds = [tools["lookups"], tools["writes"], report]
    stored = [tools["lookups"]["baseline"], tools["writes"]["baseline"], report["calls"]["baseline"]]
    cells = " | ".join(f"{k['matched']} of {k['total']}" for k in kinds)
    print(f"| {label} | {cells} | {report['total'] - report['covered']} | {report['covered'] - report['matched']} |")
    print(f"|   stored answers alone | {' | '.join(map(str, stored))} | | |")


def print_verdicts(workspace: Path, data: Path, duties: Path) -> None:
    holdout(workspace, "duties", data / AGENTS["gpt-4.1"], duties)
    for agent, name in AGENTS.items():
        runs, agreed = load(data / name)["simulations"], 0
        for run in runs:
            duty = duties / f"task-{run['task_id']}.yaml"
            result = json.loads(holdout(workspace, "run", duty, "--agent", agent, "--json", "--", "holdout", "play", data / name))
            passed = result["status"] == "complete" and result["score"] == 100
            agreed += passed == run["reward_info"]["db_check"]["db_match"]
        print(f"{agent}: the audit agrees with the benchmark's database verdict on {agreed} of {len(runs)}")
    print(holdout(workspace, "diff", "--agents", *AGENTS))


def main(data: Path, scratch: Path) -> None:
    training = data / "runs_toolorchestra.json.gz"
    held_out = load(data / AGENTS["gpt-4.1"])
    played = {run["task_id"] for run in held_out["simulations"]}
    others = without_tasks(load(training), [task for task in held_out["tasks"] if task["id"] in played])
    (scratch / "other-tasks.json").write_text(json.dumps(others))
    print("| Model | Look-ups | Writes | All calls | Uncovered | Wrong |")
    for number, (label, log, flags) in enumerate([
        ("unaided", training, []),
        (f"unaided, from the {len(others['simulations'])} conversations of other tasks", scratch / "other-tasks.json", []),
        ("with overrides", training, ["--overrides", str(OVERRIDES)]),
    ]):
        workspace = scratch / str(number)
        holdout(workspace, "ingest", data / "db.json.gz", log)
        holdout(workspace, "infer", "--hold-out", "0", *flags)
        print_fidelity(label, workspace, data)
    print_verdicts(workspace, data, scratch / "duties")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
