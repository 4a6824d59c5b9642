# shellcheck shell=bash disable=SC2034
# What the scripts beside this one and .ci/run share. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# A release is compiled with these. So is everything in CI, where a package is then compiled once for the tests, the
# linter, the archive and the installed clone: without -trimpath, each folder has entries of its own in Go's cache.
release_goflags='-trimpath -gcflags=all=-dwarf=false'

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS" >&2; }

# clone_head FOLDER makes a clean checkout of the last commit, through a git URL.
clone_head() {
  [[ -z $(git -C "$root" status --porcelain) ]] || echo "Changes that are not committed are left out." >&2
  git init --quiet "$1"
  git -C "$1" fetch --quiet --depth 1 "file://$root" HEAD
  git -C "$1" checkout --quiet --detach FETCH_HEAD
}

# find_shared sets HOLDOUT_SHARED to ../shared, if that is there and nothing else is named.
find_shared() {
  if [[ -z ${HOLDOUT_SHARED:-} && -d $root/../shared ]]; then
    HOLDOUT_SHARED=$(cd "$root/../shared" && pwd)
    export HOLDOUT_SHARED
  fi
}

# summarise_tests FILE shows the failures and the gist of what `go test -v` wrote there.
summarise_tests() {
  grep -aEv '^ *(=== (RUN|PAUSE|CONT)|--- PASS)' "$1" | grep -aE -B40 -A10 -e '--- FAIL|^FAIL|^panic:|^ *FAIL: ' | tail -n 1500 || true
  grep -aE '^(ok|FAIL)\s' "$1" || true
  echo "The slowest:"
  sed -nE 's/^--- PASS: (.*) \((.*)s\)$/\2 s\t\1/p' "$1" | sort -rn | sed -n 1,10p
  awk '/--- PASS/ { passed++ } /--- FAIL/ { failed++ } /--- SKIP/ { skipped++ }
    END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }' "$1"
}
