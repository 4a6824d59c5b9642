#!/usr/bin/env bash
# Builds the release archive of the last commit, for this machine's platform, and prints its path. Needs git, Go,
# a C compiler and GNU tar. The same commit, Go and C toolchain give the same bytes.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

usage() {
  cat >&2 <<'END'
usage: release.sh [--out FOLDER] [--node OS/ARCH]...

  --out   where the archives and their SHA256SUMS go (default dist/ in the checkout)
  --node  also pack holdout-node alone for this platform, such as darwin/arm64 or windows/amd64
END
  exit 2
}

out=$root/dist nodes=()
while (($#)); do
  (($# >= 2)) || usage
  case $1 in
    --out) out=$2 ;;
    --node) nodes+=("$2") ;;
    *) usage ;;
  esac
  shift 2
done
for platform in "${nodes[@]}"; do
  go tool dist list | grep -Fx -- "$platform" >/dev/null || die "Go has no platform $platform; 'go tool dist list' names them"
done
mkdir -p "$out"
out=$(cd "$out" && pwd)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
umask 022
export LC_ALL=C GOWORK=off GOFLAGS=$release_goflags
clone_head "$scratch/source"
cd "$scratch/source"

build() { go build -buildvcs=true -ldflags='-s -w' -o "$2/" "./cmd/$1"; }

# licences PROGRAM FOLDER copies the terms that stand in or above each package that is linked into the program.
licences() {
  local name top dir found
  install -D -m 644 "$(go env GOROOT)/LICENSE" "$2/licenses/go/LICENSE" 2>/dev/null ||
    install -D -m 644 "$(go list -m -f '{{.Dir}}' golang.org/x/sys)/LICENSE" "$2/licenses/go/LICENSE" # the same text, which some distributions move
  go list -deps -f '{{if and .Module (not .Module.Main)}}{{.Module.Path}}@{{.Module.Version}}|{{.Module.Dir}}|{{.Dir}}{{end}}' "./cmd/$1" >"$scratch/linked"
  while IFS='|' read -r name top dir; do
    found=''
    while [[ $dir == "$top"* ]]; do
      for file in "$dir"/{[Ll][Ii][Cc][Ee][Nn][CcSs][Ee],NOTICE,COPYING,PATENTS}{,.txt,.md}; do
        [[ -f $file ]] || continue
        found=yes
        [[ -f $2/licenses/$name${file#"$top"} ]] || install -D -m 644 "$file" "$2/licenses/$name${file#"$top"}"
      done
      dir=${dir%/*}
    done
    [[ -n $found ]] || die "$name has no licence file"
  done <"$scratch/linked"
}

# duckdb_parts says what DuckDB's prebuilt library holds besides DuckDB, since its Go module has only DuckDB's own terms.
duckdb_parts() {
  echo "These folders hold the terms of Go and of each Go module that is linked into bin/. They are not Holdout's own."
  echo
  echo "DuckDB is linked as the prebuilt libraries below. They include code of others, whose terms are not in DuckDB's"
  echo "Go modules and so not here: see third_party/ and extension/ in DuckDB's source."
  echo
  go list -deps -f '{{range .CgoLDFLAGS}}{{println .}}{{end}}' ./cmd/holdout | sed -nE 's/^-l(duckdb.*|.*_extension)$/  \1/p' | sort -u
}

# pack NAME adds checksums to that folder, and packs it with no trace of this machine or moment.
archives=()
pack() {
  (cd "$scratch/$1" && find . -type f -printf '%P\0' | sort -z | xargs -0 sha256sum) >"$scratch/sums"
  mv "$scratch/sums" "$scratch/$1/SHA256SUMS"
  tar --create --directory "$scratch" --sort=name --format=gnu --owner=0 --group=0 --numeric-owner --mode='u+w,go=rX' \
    --mtime="@$(git log -1 --format=%ct)" "$1" | gzip --no-name >"$out/$1.tar.gz"
  archives+=("$1.tar.gz")
}

stage=$scratch/stage
CGO_ENABLED=1 build holdout "$stage/bin"
CGO_ENABLED=0 build holdout-node "$stage/bin"
licences holdout "$stage"
CGO_ENABLED=0 licences holdout-node "$stage"
duckdb_parts >"$stage/licenses/README"
mkdir -p "$stage"/share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
for program in holdout holdout-node; do
  "$stage/bin/$program" completion bash >"$stage/share/bash-completion/completions/$program"
  "$stage/bin/$program" completion zsh >"$stage/share/zsh/site-functions/_$program"
  "$stage/bin/$program" completion fish >"$stage/share/fish/vendor_completions.d/$program.fish"
done
git archive HEAD README.md docs examples bench/servers scripts/kafka.sh scripts/kafka-pom.xml | tar --extract --directory "$stage"
read -r _ version _ < <("$stage/bin/holdout" --version)
name=holdout-$version-$(go env GOOS)-$(go env GOARCH)
mv "$stage" "$scratch/$name"
pack "$name"

export CGO_ENABLED=0
for platform in "${nodes[@]}"; do
  export GOOS=${platform%/*} GOARCH=${platform#*/}
  name=holdout-node-$version-$GOOS-$GOARCH
  build holdout-node "$scratch/$name/bin"
  licences holdout-node "$scratch/$name"
  cp docs/fleet.md "$scratch/$name/"
  pack "$name"
done

(cd "$out" && sha256sum "${archives[@]}" >SHA256SUMS)
printf '%s\n' "${archives[@]/#/$out/}"
