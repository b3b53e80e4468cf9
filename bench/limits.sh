#!/usr/bin/env bash
# Usage: limits.sh [FOLDER]
# Times cores of ten times the usual size, and a compressed one, and prints a Markdown table. FOLDER
# (default build/large-cores) must allow sparse files.
set -euo pipefail
folder=$(realpath -m "${1:-$(dirname "$0")/../build/large-cores}")
cd "$(dirname "$0")/.."
source bench/common.sh
prepare zstd

mkdir -p "$folder"
gcc -g -O2 -fopenmp testdata/arrivals.c -o "$folder/app"

crash() { # NAME ARGUMENT...
  [[ -s $folder/$1 ]] ||
    OMP_STACKSIZE=32K MALLOC_ARENA_MAX=1 scripts/capture-core.sh "$folder/$1" "$folder/app" "${@:2}"
}

mappings=$(($(</proc/sys/vm/max_map_count) > 101000 ? 100000 : 65000))
crash threads threads 20000
crash mappings mappings $mappings
crash terabyte heap 1048576
crash heap heap 4096
[[ -s $folder/heap.zst ]] || zstd -q "$folder/heap"

echo '| core | time | peak memory |'
echo '|---|---|---|'
row '20,000 threads' 3 inspect "$folder/threads"
row "$mappings mappings" 3 inspect "$folder/mappings"
row '1 TiB, sparse' 3 inspect "$folder/terabyte"
row '4 GiB, packed by zstd' 3 inspect "$folder/heap.zst"
row 'shrink, 4 GiB' 3 shrink "$folder/heap" -o "$folder/small"
row '--html, 20,000 threads' 3 inspect --html "$folder/threads"
