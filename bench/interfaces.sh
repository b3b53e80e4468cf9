#!/usr/bin/env bash
# Usage: interfaces.sh [FOLDER]
# Times the other ways to ask for a report, a cold page cache, and the OMPD calls, on the workloads of
# run.sh. Prints Markdown.
set -euo pipefail
folder=$(realpath -m "${1:-$(dirname "$0")/../build/workloads}")
cd "$(dirname "$0")/.."
source bench/common.sh
prepare_workloads "$folder" zstd
ninja -C build bench/ompd/ompd-calls >&2
calls=$PWD/build/bench/ompd/ompd-calls
cd "$folder"

# Usage: compare LABEL COMMAND. In the shell command, $0 is the tool and $1 a workload.
compare() {
  printf '| %s |' "$1"
  for workload in clang-8 clang-256 clang-2048; do
    sh -c "$2" "$tool" $workload >/dev/null
    measure 10 sh -c "$2" "$tool" $workload | awk '{ printf " %.1f ms, %.0f MB |", $1 * 1000, $2 / 1024 }'
  done
  echo
}

echo '| command | clang-8 | clang-256 | clang-2048 |'
echo '|---|---|---|---|'
for workload in clang-8 clang-256 clang-2048; do
  [[ -s $workload/core.zst ]] || zstd -q $workload/core
done
for options in '' --json --html --locals '--locals --json'; do
  compare "inspect $options" "exec \$0 inspect $options \$1/core"
done
compare 'inspect, packed by zstd' "exec \$0 inspect \$1/core.zst"
compare 'inspect, from a pipe' "cat \$1/core | \$0 inspect -"
compare shrink "exec \$0 shrink \$1/core -o $scratch/small"

printf '\n| inspect --pid | time | peak memory |\n|---|---|---|\n'
for threads in 8 256 2048; do
  OMP_STACKSIZE=256K OMP_WAIT_POLICY=passive KMP_WARNINGS=0 HANG=1 ./wide-clang $threads &
  sleep 3
  row "$threads threads" 10 inspect --pid $!
  kill $!
done

# Usage: cold WORKLOAD COMMAND... Only the core and the program leave the page cache.
cold() {
  sync "$1"/{core,app}
  for file in "$1"/{core,app}; do dd if="$file" iflag=nocache count=0 status=none; done
  local start=$EPOCHREALTIME
  /usr/bin/time -q -f '%I %M' -o "$scratch/cold" "${@:2}" &>/dev/null
  awk -v start="$start" -v end="$EPOCHREALTIME" \
    '{ printf " %.0f ms, %.1f MB read |", (end - start) * 1000, $1 / 2048 }' "$scratch/cold"
}

printf '\n| cold | size of core and program | inspect | gdb |\n|---|---|---|---|\n'
for workload in clang-8 clang-256 clang-2048 gcc-4gib large-dwarf python; do
  "$tool" inspect $workload/core >/dev/null
  echo "| $workload | $(du -cm --apparent-size $workload/{core,app} | awk 'END { print $1 }') MB |$(
    cold $workload "$tool" inspect $workload/core
    cold $workload gdb -nx -batch -ex 'thread apply all bt' $workload/{app,core}
  )"
done

printf '\n| call | libomp, 8 threads | libomp, 2,048 | libgomp, 2,048 |\n|---|---|---|---|\n'
for workload in clang-8 clang-2048 distinct-2048; do
  "$tool" inspect $workload/core >/dev/null
  "$calls" $workload/core >"$scratch/$workload"
done
paste -d '' "$scratch"/{clang-8,clang-2048,distinct-2048} | sed -E 's/\|\| [^|]*\|/|/g'
