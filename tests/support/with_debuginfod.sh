#!/usr/bin/env bash
# Usage: with_debuginfod.sh FOLDER COMMAND...
# Runs a command while a debuginfod server of its own serves the files in FOLDER.
set -euo pipefail

log=$(mktemp)
trap 'kill "$server" 2>/dev/null; rm -f "$log"' EXIT
for _ in {1..20}; do
  port=$((20000 + RANDOM % 10000))
  DEBUGINFOD_URLS='' debuginfod -vvv -F -d :memory: -p "$port" "$1" &>"$log" &
  server=$!
  # It ends by itself if the port is taken.
  while kill -0 "$server" 2>/dev/null && ((SECONDS < 20)); do
    if (($(grep -c 'recorded buildid' "$log") >= $(find "$1" -type f | wc -l))); then
      DEBUGINFOD_URLS=http://127.0.0.1:$port no_proxy=127.0.0.1 "${@:2}"
      exit
    fi
    sleep 0.02
  done
done
cat "$log" >&2
exit 1
