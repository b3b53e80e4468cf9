#!/usr/bin/env bash
# Usage: emulate.sh CORE QEMU [ARGUMENT...]
# Runs a program that is going to crash under qemu-user, and leaves the program's core at CORE.
set -euo pipefail

cd "$(dirname "$1")"
ulimit -c unlimited
# QEMU may leave a core of its own too, which is not wanted.
echo 0 >/proc/self/coredump_filter
{ "${@:2}" 2>&3 || true; } 3>&2 2>/dev/null
mv qemu_*.core "$1"
