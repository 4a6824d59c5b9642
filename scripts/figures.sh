#!/usr/bin/env bash
# Writes the fidelity figures and scores of the README, and the same figures in the docs. It runs the tests that
# drive the binary on the public data sets, and takes the figures from what the binary printed. Needs Python 3, and
# the data in ../shared or HOLDOUT_SHARED. With -check it only compares, as CI does.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$root"
find_shared
[[ -n ${HOLDOUT_SHARED:-} ]] || die "set HOLDOUT_SHARED to the folder that holds the public data sets"

HOLDOUT_TEST_RECORDS=$(mktemp -d)
export HOLDOUT_TEST_RECORDS
trap 'rm -rf "$HOLDOUT_TEST_RECORDS"' EXIT

# A figure that moved may fail its test. It is written all the same, and the failure decides the exit code.
status=0
go test ./cmd/holdout -count=1 -timeout=30m \
  -run '^Test(RealHelpDeskFromHistoryToAudit|RealServersFromOutside|RetailToolsFromLogsToFidelity)$|^TestDocs$/^example-(triage|redmine|payments|dedupe|tau-retail)$' || status=$?
go run ./scripts/figures "$@" "$HOLDOUT_TEST_RECORDS"
exit "$status"
