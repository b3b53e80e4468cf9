#!/usr/bin/env bash
# Usage: limits.sh [FOLDER]
# Times cores of ten times the usual size, and a compressed one, and prints a Markdown table. FOLDER
# (default build/large-cores) must allow sparse files.
set -euo pipefail
folder=$(realpath -m "${1:-$(dirname "$0")/../build/large-cores}")
cd "$(dirname "$0")/.."
source scripts/common.sh

install_packages "${build_packages[@]}" time zstd
configure
ninja -C build cli/ompd-core >&2
mkdir -p "$folder"
gcc -g -O2 -fopenmp testdata/arrivals.c -o "$folder/app"

crash() { # NAME ARGUMENT...
  [[ -s $folder/$1 ]] ||
    OMP_STACKSIZE=32K MALLOC_ARENA_MAX=1 scripts/capture-core.sh "$folder/$1" "$folder/app" "${@:2}"
}

row() { # LABEL ARGUMENT...
  build/cli/ompd-core "${@:2}" >/dev/null
  local start=$EPOCHREALTIME
  /usr/bin/time -f %M -o "$folder/memory" build/cli/ompd-core "${@:2}" >/dev/null
  awk -v label="$1" -v start="$start" -v end="$EPOCHREALTIME" \
    '{ printf "| %s | %.0f ms | %.0f MB |\n", label, (end - start) * 1000, $1 / 1024 }' "$folder/memory"
}

mappings=$(($(</proc/sys/vm/max_map_count) > 101000 ? 100000 : 65000))
crash threads threads 20000
crash mappings mappings $mappings
crash terabyte heap 1048576
crash heap heap 4096
[[ -s $folder/heap.zst ]] || zstd -q "$folder/heap"

echo '| core | time | peak memory |'
echo '|---|---|---|'
row '20,000 threads' inspect "$folder/threads"
row "$mappings mappings" inspect "$folder/mappings"
row '1 TiB, sparse' inspect "$folder/terabyte"
row '4 GiB, packed by zstd' inspect "$folder/heap.zst"
row 'shrink, 4 GiB' shrink "$folder/heap" -o "$folder/small"
row '--html, 20,000 threads' inspect --html "$folder/threads"
