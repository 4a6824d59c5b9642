# shellcheck shell=bash disable=SC2034
# Sourced by the start scripts: arguments, a private PostgreSQL, and stopping what was started.
set -euo pipefail

if [ $# -ne 3 ]; then
  echo "usage: $0 INSTALL_DIR DATA_DIR PORT" >&2
  exit 2
fi
if [ -e "$2" ]; then
  echo "$2 exists: a recording starts from an empty server, so name a new folder" >&2
  exit 2
fi
mkdir -p "$1" "$2"
install=$(realpath "$1") data=$(realpath "$2") port=$3
cd "$data"

children=()
stop() {
  [ ${#children[@]} -eq 0 ] || kill "${children[@]}" 2>/dev/null || true
  [ ! -f "$data/postgres/postmaster.pid" ] || postgres_tool pg_ctl -D "$data/postgres" -s -m fast stop
  wait
}
trap stop EXIT
trap 'exit 0' INT TERM

background() {
  "$@" &
  children+=($!)
}

# serve runs the server until it ends or this script is stopped.
serve() {
  background "$@"
  wait $!
}

new_secret() { python3 -c 'import secrets; print(secrets.token_hex(20))'; }

# PostgreSQL refuses to run as root.
postgres_tool() {
  local as=()
  [ "$(id -u)" -ne 0 ] || as=(runuser -u postgres --)
  "${as[@]}" "${POSTGRES_BIN:-/usr/lib/postgresql/15/bin}/$1" "${@:2}"
}

# start_postgres listens only on a socket in $data/postgres, with user and database "postgres".
start_postgres() {
  mkdir -m 700 "$data/postgres"
  [ "$(id -u)" -ne 0 ] || chown postgres "$data/postgres"
  postgres_tool initdb -D "$data/postgres" -U postgres -A trust -E UTF8 --locale C.UTF-8 --no-sync >/dev/null
  postgres_tool pg_ctl -D "$data/postgres" -s -l "$data/postgres/log" \
    -o "-c listen_addresses= -k '$data/postgres' -c fsync=off -c timezone=UTC -c jit=off" start
}

# pip_install REQUIREMENT... fills a virtual environment in $install.
pip_install() {
  [ -x "$install/bin/pip" ] || python3 -m venv "$install"
  "$install/bin/pip" install --quiet --disable-pip-version-check "$@"
}
