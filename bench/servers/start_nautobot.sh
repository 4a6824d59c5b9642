#!/usr/bin/env bash
# Nautobot from PyPI, with PostgreSQL and Redis.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

pip_install nautobot==2.4.44 waitress==3.0.2
start_postgres
background redis-server --port 0 --unixsocket "$data/redis.sock" --save '' --loglevel warning

export NAUTOBOT_ROOT=$data NAUTOBOT_CONFIG=$data/nautobot_config.py
cat > "$NAUTOBOT_CONFIG" <<CONFIG
from nautobot.core.settings import *
SECRET_KEY = "$(new_secret)$(new_secret)"
ALLOWED_HOSTS = ["127.0.0.1"]
INSTALLATION_METRICS_ENABLED = False
DATABASES["default"].update(NAME="postgres", USER="postgres", HOST="$data/postgres")
CACHES["default"]["LOCATION"] = "unix://$data/redis.sock?db=1"
CELERY_BROKER_URL = "redis+socket://$data/redis.sock"
CONFIG
"$install/bin/nautobot-server" migrate --verbosity 0

new_secret > admin-token
"$install/bin/nautobot-server" shell --command "
from nautobot.users.models import Token, User
Token.objects.create(user=User.objects.create_superuser('admin'), key=open('admin-token').read().strip())"

serve "$install/bin/python" -c "
import nautobot, waitress
nautobot.setup()
from nautobot.core.wsgi import application
waitress.serve(application, listen='127.0.0.1:$port', threads=1)"
