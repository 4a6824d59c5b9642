#!/usr/bin/env bash
# GNU Mailman's core from PyPI, with SQLite.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

pip_install 'mailman==3.3.10' 'sqlalchemy<2.1' # Mailman's queries fail on 2.1

new_secret > admin-token
cat > mailman.cfg <<CONFIG
[mailman]
layout: here

[paths.here]
var_dir: $data/var

[mta]
incoming: mailman.mta.null.NullMTA

[webservice]
hostname: 127.0.0.1
port: $port
admin_user: team
admin_pass: $(cat admin-token)
workers: 1
CONFIG
# Only the REST runner starts, so no mail is sent.
serve "$install/bin/runner" -C "$data/mailman.cfg" --runner=rest:0:1
