#!/usr/bin/env bash
# Usage: false-alarms.sh [MOMENTS]
# Stops OpenMP programs that Debian ships at random moments, and counts the cores that get an error.
set -euo pipefail
moments=${1:-100}
cd "$(dirname "$0")/.."
source scripts/common.sh

install_packages "${build_packages[@]}" graphicsmagick par2 fasttree cd-hit
configure
ninja -C build cli/ompd-core >&2
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
gcc -shared -fPIC "$root/testdata/stop_later.c" -o stop.so
head -c 40M /dev/urandom >data
awk 'BEGIN { for (s = 0; s < 3000; s++) { printf ">s%d\n", s
  for (i = 0; i < 400; i++) printf "%s", substr("ACDEFGHIKL", 1 + (rand() < 0.3 ? int(rand() * 10) : i % 10), 1)
  print "" } }' >sequences
RANDOM=1

try() { # PROGRAM ARGUMENT...
  local cores=0 in_region=0 errors=0
  for ((moment = 0; moment < moments; moment++)); do
    rm -f core data*.par2
    "$root/scripts/capture-core.sh" core /usr/bin/env OMP_NUM_THREADS=4 LD_PRELOAD="$scratch/stop.so" \
      STOP_AFTER=$((RANDOM * 15)) "$@" &>/dev/null || continue
    "$root/build/cli/ompd-core" inspect --json core >report
    cores=$((cores + 1))
    if grep -q '"level":1' report; then in_region=$((in_region + 1)); fi
    if grep '"severity":"error"' report >&2; then errors=$((errors + 1)); fi
  done
  echo "$1: $cores cores, $in_region of them in a region, $errors with an error"
}

try gm convert -size 2000x2000 xc:gray +noise Gaussian -blur 0x8 -resize 50% -median 3 null:
try par2 create -t4 -r40 "$scratch/data.par2" "$scratch/data"
try fasttreeMP "$scratch/sequences"
try cd-hit -T 2 -i "$scratch/sequences" -o "$scratch/clusters" -c 0.7
