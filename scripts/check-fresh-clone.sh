#!/usr/bin/env bash
# Runs the README's two commands as a newcomer would: in a fresh clone of the last commit, with no data sets beside it,
# Go's default settings, and a PATH of only Go, the C toolchain and the basic utilities. Then lists why tests skipped.
# Arguments go to `go test` in place of ./... and leave the demo out.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
clone_head "$scratch/holdout"
mkdir "$scratch/bin" "$scratch/home"
ln -s "$(go env GOROOT)/bin/go" "$scratch/bin/"
for program in gcc g++ cc c++ as ld git sh bash env cat cp mv rm ls ln mkdir chmod touch sleep true false echo printf test kill \
  head tail tr cut sort wc seq yes grep sed awk find dirname basename mktemp date id uname \
  setsid stat tee cmp diff uniq xargs readlink realpath gzip tar; do
  if path=$(type -P "$program"); then ln -s "$path" "$scratch/bin/"; fi
done

# Only Go's caches and the way to its modules are kept, to save time.
bare=(env -i HOME="$scratch/home" PATH="$scratch/bin" GOENV=off)
for name in GOCACHE GOMODCACHE GOPROXY GOSUMDB; do bare+=("$name=$(go env "$name")"); done
cd "$scratch/holdout"
"${bare[@]}" go telemetry off # its helper would outlive the scratch folder

if (($# == 0)); then
  step "go run ./cmd/holdout demo"
  "${bare[@]}" go run ./cmd/holdout demo | tail -n 2
  set -- ./...
fi

step "go test $*"
status=0
"${bare[@]}" go test -v -count=1 "$@" >"$scratch/tests" 2>&1 || status=$?
summarise_tests "$scratch/tests"
echo "Why tests skipped:"
sed -nE 's/^ +\w+\.go:[0-9]+: (.*needs? [^:]*).*/\1/p' "$scratch/tests" | sort | uniq -c | sort -rn
[[ -z $(git status --porcelain) ]] || die "the commands left files in the checkout: $(git status --porcelain)"
step "Done"
exit "$status"
