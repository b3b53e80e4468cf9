#!/usr/bin/env bash
# Usage: run.sh [FOLDER [WORKLOAD...]]
# Times ompd-core beside gdb, lldb and eu-stack, and prints a Markdown table with the ratios.
# The workloads are made in FOLDER (default build/workloads) unless they are there.
set -euo pipefail
folder=$(realpath -m "${1:-$(dirname "$0")/../build/workloads}")
workloads=("${@:2}")
((${#workloads[@]} > 0)) || workloads=(clang-8 clang-256 clang-2048 gcc-4gib large-dwarf million-tasks)
cd "$(dirname "$0")/.."
source scripts/common.sh

install_packages "${build_packages[@]}" clang-19 libomp-19-dev gdb lldb-19 elfutils libc6-dbg \
  hyperfine time
configure
ninja -C build cli/ompd-core >&2
[[ -s $folder/million-tasks/core ]] || bench/make-workloads.sh "$folder"
tool=$PWD/build/cli/ompd-core
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export DEBUGINFOD_URLS=

# Usage: measure RUNS COMMAND... Prints "SECONDS KILOBYTES", or nothing if the command does not
# print the program's source lines. The first run also warms the page cache.
measure() {
  local runs=$1
  shift
  /usr/bin/time -q -f %M -o "$scratch/memory" "$@" >"$scratch/output" 2>&1 || true
  grep -qE '(wide|tasks)\.cpp' "$scratch/output" || return 0
  hyperfine -N -i --runs "$runs" --export-csv "$scratch/times" "$(printf '%q ' "$@")" &>/dev/null
  echo "$(awk -F, 'END { print $(NF - 1) }' "$scratch/times") $(<"$scratch/memory")"
}

echo '| workload | text | JSON | gdb | lldb | eu-stack | speed-up, text / JSON | memory, text / JSON |'
echo '|---|---|---|---|---|---|---|---|'
for workload in "${workloads[@]}"; do
  cd "$folder/$workload"
  {
    echo "text $(measure 20 "$tool" inspect core app)"
    echo "json $(measure 20 "$tool" inspect --json core app)"
    echo "peer $(measure 3 gdb -nx -batch -ex 'thread apply all bt' app core)"
    echo "peer $(measure 3 lldb-19 -x -b -c core app -o 'thread backtrace all')"
    echo "peer $(measure 3 eu-stack -s -i --core core -e app)"
  } | awk -v workload="$workload" '
    NF == 1 { cells = cells " no source lines |"; next }
    { cells = cells sprintf(" %.1f ms, %.0f MB |", $2 * 1000, $3 / 1024) }
    $1 != "peer" { time[$1] = $2; memory[$1] = $3; next }
    !best_time || $2 < best_time { best_time = $2 }
    !least_memory || $3 < least_memory { least_memory = $3 }
    END {
      printf "| %s |%s %.1fx / %.1fx | %.2f / %.2f |\n", workload, cells,
        best_time / time["text"], best_time / time["json"],
        memory["text"] / least_memory, memory["json"] / least_memory
    }'
done
