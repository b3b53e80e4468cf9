#!/usr/bin/env bash
# Usage: install.sh [PREFIX]
# Installs what is missing, builds ompd-core and installs it under PREFIX (default /usr/local).
set -euo pipefail
prefix=$(realpath -m "${1:-/usr/local}")
cd "$(dirname "$0")/.."
source scripts/common.sh

stage --strip
mkdir -p "$prefix"
cp -RP --remove-destination "$staged/." "$prefix"
((EUID != 0)) || ldconfig
echo "Installed $prefix/bin/ompd-core" >&2
