#!/usr/bin/env bash
# Usage: triage.sh [FOLDER]
# Times triage on 500 and 5,000 cores, merge on the latter, and gdb on the 500 with every
# processor. The cores are copies of 50 real ones, half from each runtime, made in FOLDER
# (default build/many-cores).
set -euo pipefail
folder=$(realpath -m "${1:-$(dirname "$0")/../build/many-cores}")
cd "$(dirname "$0")/.."
source bench/common.sh
prepare clang-19 libomp-19-dev gdb libc6-dbg

if [[ ! -d $folder/5000 ]]; then
  mkdir -p "$folder"/{500,5000}
  for compiler in g++ clang++-19; do
    $compiler -g -O2 -fopenmp bench/wide.cpp -o "$folder/$compiler"
    for rank in {0..24}; do
      env -i PATH="$PATH" PMI_RANK="$rank" OMP_STACKSIZE=256K OMP_WAIT_POLICY=passive KMP_WARNINGS=0 \
        scripts/capture-core.sh "$folder/core" "$folder/$compiler" 8
      for copy in {0..99}; do
        cp --sparse=always "$folder/core" "$folder/5000/$compiler.$rank.$copy"
      done
    done
  done
  ln "$folder"/5000/*.? "$folder/500"
fi

small=$(measure 5 "$tool" triage "$folder/500")
large=$(measure 5 "$tool" triage "$folder/5000")
for core in "$folder"/500/*; do printf '%s\0' "$folder/$(basename "${core%.*.*}")" "$core"; done |
  /usr/bin/time -f %e -o "$folder/gdb" \
    xargs -0 -n 2 -P "$(nproc)" gdb -nx -batch -ex 'thread apply all bt' &>/dev/null
echo '| cores | triage | gdb | speed-up |'
echo '|---|---|---|---|'
echo "$small $large $(<"$folder/gdb")" | awk '{
  printf "| 500 | %.2f s, %.0f MB | %.0f s | %.0fx |\n", $1, $2 / 1024, $5, $5 / $1
  printf "| 5,000 | %.2f s, %.0f MB | not run | |\n", $3, $4 / 1024 }'

for part in {0..99}; do "$tool" triage --part "$part/100" --parts "$scratch/parts" "$folder/5000"; done
printf '\n| command | time | peak memory |\n|---|---|---|\n'
row 'merge, 100 parts with 5,000 cores' 5 merge "$scratch/parts"
