#!/usr/bin/env bash
# Usage: run.sh [FOLDER [WORKLOAD...]]
# Times ompd-core beside gdb, lldb and eu-stack, and prints a Markdown table with the ratios.
# The workloads are made in FOLDER (default build/workloads) unless they are there.
set -euo pipefail
folder=$(realpath -m "${1:-$(dirname "$0")/../build/workloads}")
workloads=("${@:2}")
((${#workloads[@]} > 0)) || workloads=(clang-8 clang-256 clang-2048 gcc-4gib large-dwarf fortran
  templates python distinct-2048 million-tasks)
cd "$(dirname "$0")/.."
source bench/common.sh
prepare_workloads "$folder" lldb-19 elfutils

# Like measure, but prints "lines" if the command does not print the program's source lines, and
# "slow" if it runs out of time.
rate() {
  local result
  result=$(measure "$@")
  if ((${result%%.*} >= time_limit)); then
    echo slow
  elif grep -qE '(wide|tasks|distinct|templates)\.cpp|grid\.f90' "$scratch/output"; then
    echo "$result"
  else
    echo lines
  fi
}

echo '| workload | text | JSON | gdb | lldb | eu-stack | speed-up, text / JSON | memory, text / JSON |'
echo '|---|---|---|---|---|---|---|---|'
for workload in "${workloads[@]}"; do
  cd "$folder/$workload"
  {
    echo "text $(rate 20 "$tool" inspect core app)"
    echo "json $(rate 20 "$tool" inspect --json core app)"
    echo "peer $(rate 3 gdb -nx -batch -ex 'thread apply all bt' app core)"
    echo "peer $(rate 3 lldb-19 -x -b -c core app -o 'thread backtrace all')"
    echo "peer $(rate 3 eu-stack -s -i --core core -e app)"
  } | awk -v workload="$workload" '
    NF == 2 { cells = cells ($2 == "slow" ? " over 20 s |" : " no source lines |"); next }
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
