#!/bin/sh
# The browser and database tests need Chromium and PostgreSQL. This installs Debian's where it may.
# Elsewhere those tests skip and say why, except in CI, where they fail.
set -eu
missing=""
command -v chromium >/dev/null || missing="chromium"
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
[ -n "$missing" ] || exit 0
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $missing
else
    echo "To run every test, install: $missing" >&2
fi
