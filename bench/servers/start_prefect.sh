#!/usr/bin/env bash
# Prefect's server from PyPI, with SQLite.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

pip_install 'prefect==3.9.8'

new_secret > admin-token
PREFECT_SERVER_API_AUTH_STRING="team:$(cat admin-token)"
export PREFECT_SERVER_API_AUTH_STRING PREFECT_HOME="$data" PREFECT_SERVER_ANALYTICS_ENABLED=false DO_NOT_TRACK=1
# Without the background services, only requests change records.
serve "$install/bin/prefect" server start --host 127.0.0.1 --port "$port" --no-ui --no-services
