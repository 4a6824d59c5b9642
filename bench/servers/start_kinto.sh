#!/usr/bin/env bash
# Kinto from PyPI, with PostgreSQL.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

pip_install 'kinto[postgresql]==26.5.0'
start_postgres

database="postgresql://postgres@/postgres?host=$data/postgres"
cat > kinto.ini <<CONFIG
[server:main]
use = egg:waitress#main
listen = 127.0.0.1:$port

[app:main]
use = egg:kinto
kinto.includes = kinto.plugins.accounts
kinto.storage_backend = kinto.core.storage.postgresql
kinto.storage_url = $database
kinto.permission_backend = kinto.core.permission.postgresql
kinto.permission_url = $database
kinto.cache_backend = kinto.core.cache.memory
kinto.userid_hmac_secret = $(new_secret)
kinto.experimental_collection_schema_validation = true
multiauth.policies = account
multiauth.policy.account.use = kinto.plugins.accounts.AccountsPolicy
kinto.account_create_principals = account:admin
kinto.account_write_principals = account:admin
kinto.bucket_create_principals = account:admin
CONFIG
"$install/bin/kinto" migrate --ini kinto.ini

new_secret > admin-token
"$install/bin/kinto" create-user --ini kinto.ini --username admin --password "$(cat admin-token)"
serve "$install/bin/kinto" start --ini kinto.ini
