#!/usr/bin/env bash
# Writes what later releases must keep working with, under cmd/holdout/testdata/releases/VERSION: small workspaces,
# and the listing of commands, flags, JSON, routes, SQL columns and Go API. Then it runs the tests that read them.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$root"

version=$(sed -n 's/^const Version = "\(.*\)"$/\1/p' internal/release/release.go)
[[ -z $(git tag --list "v$version") ]] || die "v$version is released, so what it wrote stays; raise Version in internal/release/release.go"

releases=cmd/holdout/testdata/releases
if [[ ! -d $releases/$version ]]; then # a new release starts from the last one's scripts
  last=$(printf '%s\n' "$releases"/*/ | sort -V | tail -n 1)
  mkdir "$releases/$version"
  cp "$last"/*.txtar "$releases/$version/"
fi
go test ./cmd/holdout -count=1 -run '^TestPinned' -pin
