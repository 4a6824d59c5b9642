#!/usr/bin/env bash
# Directus from npm, with PostgreSQL. Needs Node.js 22 on PATH.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

if [ ! -f "$install/installed" ]; then
  npm install --prefix "$install" --ignore-scripts --no-audit --no-fund directus@11.17.4
  # The one native module that is needed; built against the headers of this Node.js, unoptimised to be quick.
  node_root=$(dirname "$(dirname "$(realpath "$(command -v node)")")")
  CPATH=$node_root/include LIBRARY_PATH=$node_root/lib CXXFLAGS=-O0 \
    npm_config_nodedir=$node_root npm_config_build_from_source=true npm rebuild --prefix "$install" isolated-vm
  touch "$install/installed"
fi
start_postgres

new_secret > admin-token
mkdir uploads extensions
echo '{}' > package.json
SECRET=$(new_secret) ADMIN_PASSWORD=$(new_secret) ADMIN_TOKEN=$(cat admin-token)
export SECRET ADMIN_PASSWORD ADMIN_TOKEN ADMIN_EMAIL=admin@example.com
export HOST=127.0.0.1 PORT=$port PUBLIC_URL=http://127.0.0.1:$port TZ=UTC
export DB_CLIENT=pg DB_HOST=$data/postgres DB_PORT=5432 DB_DATABASE=postgres DB_USER=postgres DB_PASSWORD=unused
export TELEMETRY=false SERVE_APP=false LOG_LEVEL=warn
# A busy machine must not turn into 503 answers.
export PRESSURE_LIMITER_ENABLED=false

# The same program as the `directus` command, without its check for updates.
cli=$install/node_modules/@directus/api/dist/cli/run.js
node "$cli" bootstrap
serve node "$cli" start
