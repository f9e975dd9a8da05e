#!/usr/bin/env bash
# Succeeds if /health says that the server is ready: healthcheck.sh [PORT]
set -euo pipefail
exec 3<>"/dev/tcp/127.0.0.1/${1:-8080}"
printf 'GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' >&3
read -r -t 20 _ status _ <&3
[ "$status" = 200 ]
