#!/usr/bin/env bash
# Roundup from PyPI: its "classic" tracker, with SQLite.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

pip_install 'roundup==2.6.0'

# Mail goes to a file. Each request checks a password, so the hash has few rounds.
options="tracker_web=http://127.0.0.1:$port/desk/,mail_domain=example.org,mail_host=localhost"
options+=",mail_debug=$data/tracker/mail.txt,password_pbkdf2_default_rounds=1000"
new_secret > admin-token
"$install/bin/roundup-admin" -i tracker install classic sqlite "$options" >/dev/null
"$install/bin/roundup-admin" -i tracker initialise "$(cat admin-token)"

# Roundup refuses to run as root.
as=()
if [ "$(id -u)" -eq 0 ]; then
  chown -R nobody tracker
  as=(-u nobody)
fi
serve "$install/bin/roundup-server" "${as[@]}" -t none -n 127.0.0.1 -p "$port" "desk=$data/tracker"
