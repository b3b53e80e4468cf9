#!/usr/bin/env bash
# Usage: capture-core.sh CORE PROGRAM [ARGUMENT...]
# Runs a program that is going to crash, and leaves its core at CORE.
set -euo pipefail

core=$(realpath -m "$1")
program=$(realpath "$2")
shift 2
folder=$(mktemp -d "$core.XXXXXX")
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# A pattern with a pipe or a folder sends the core elsewhere, as for systemd and apport.
if [[ $(</proc/sys/kernel/core_pattern) != *[/\|]* ]] && ulimit -c unlimited 2>/dev/null; then
  # The outer braces catch the shell's own "Segmentation fault".
  { "$program" "$@" 2>&3 && status=0 || status=$?; } 3>&2 2>/dev/null
  if ((status < 128)); then
    echo "capture-core.sh: $program did not crash; it exited with status $status" >&2
    exit 1
  fi
fi

if [[ -z $(ls -A) ]]; then
  command -v gdb >/dev/null || {
    echo "capture-core.sh: the kernel writes no core here; install gdb to take one instead" >&2
    exit 1
  }
  gdb -nx -batch-silent -iex 'set debuginfod enabled off' -ex 'set disable-randomization off' \
    -ex run -ex 'generate-core-file core' --args "$program" "$@" </dev/null
fi

mv -- * "$core"
