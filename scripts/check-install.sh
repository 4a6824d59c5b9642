#!/usr/bin/env bash
# Installs the last commit in both ways of docs/install.md, and has each installed program run the demo and a duty,
# outside the checkout and with a bare environment. Needs what release.sh needs, and Python 3 for the agent.
# With --twice it also builds the archive again, and demands the same bytes.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
[[ $* == '' || $* == --twice ]] || die "usage: check-install.sh [--twice]"

scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
commit=$(git -C "$root" rev-parse HEAD)
python=$(python3 -c 'import sys; print(sys.executable)')

# want TEXT COMMAND... demands that the command succeeds and prints the text.
want() {
  local printed
  printed=$("${@:2}" 2>&1) || die "${*:2} failed: $printed"
  [[ $printed == *"$1"* ]] || die "${*:2} did not print '$1': $printed"
}

# as_user WAY COMMAND... runs a command in that way's empty folder, with only its programs and the system's on PATH.
as_user() {
  mkdir -p "$scratch/$1/work"
  (cd "$scratch/$1/work" && env -i HOME="$scratch/$1/work" PATH="$scratch/$1/bin:${python%/*}:/usr/bin:/bin" "${@:2}")
}

from_archive() {
  local archive
  archive=$("$root/scripts/release.sh" --out "$scratch/dist")
  if [[ $* == --twice ]]; then
    cmp "$archive" "$("$root/scripts/release.sh" --out "$scratch/again")" || die "two builds of one commit differ"
  fi
  (cd "$scratch/dist" && sha256sum --check --quiet SHA256SUMS)
  mkdir "$scratch/archive"
  tar -xzf "$archive" -C "$scratch/archive" --strip-components 1
  (cd "$scratch/archive" && sha256sum --check --quiet SHA256SUMS)
  want "Permission is hereby granted" cat "$scratch"/archive/licenses/github.com/duckdb/duckdb-go-bindings@*/LICENSE
  want "duckdb_static" cat "$scratch/archive/licenses/README"
  want "#compdef holdout" cat "$scratch/archive/share/zsh/site-functions/_holdout"
  want "${commit:0:12}," as_user archive holdout --version
  want "\"commit\":\"$commit\"" as_user archive holdout-node version --json
}

from_clone() {
  git clone --quiet --no-checkout "file://$root" "$scratch/source"
  git -C "$scratch/source" checkout --quiet --detach "$commit"
  (cd "$scratch/source" && GOBIN=$scratch/clone/bin go install ./cmd/holdout)
  rm -rf "$scratch/source"
  want '"program":"holdout"' as_user clone holdout version --json
}

demo() {
  want "Open the report in a browser" as_user "$1" holdout demo
  want "close-resolved" grep -om1 close-resolved "$scratch/$1/work/.holdout-demo/report.html"
}

# The recording is of a real Redmine. Learning from it is the slow part, so both programs work on one copy.
example=$scratch/archive/examples/redmine
desk=(holdout --dir "$scratch/desk")
build_copy() {
  want "added" as_user "$1" "${desk[@]}" ingest --as export --at 2026-12-25T12:00:39.317Z "$example"/recording/export/*.jsonl
  want "added" as_user "$1" "${desk[@]}" ingest "$example/recording/history.har.gz"
  want "Learned" as_user "$1" "${desk[@]}" infer --hold-out 0
}

duty() {
  want '"fixed":26,"missed":0,"worse":0' as_user "$1" "${desk[@]}" run "$example/escalate.yaml" --agent careful --min 100 --json -- "$example/agent.py"
  want '"fixed":26,"missed":0,"worse":25' as_user "$1" "${desk[@]}" run "$example/escalate.yaml" --agent chatty --json -- "$example/agent.py" --chatty
}

step "The archive, and go install from a clone"
from_clone &
cloning=$!
from_archive "$@"
wait "$cloning"

step "The demo and a duty, with each"
(demo archive && demo clone) &
demos=$!
build_copy archive
duty archive
duty clone
wait "$demos"
echo "Both installations ran the demo and a duty."
