#!/usr/bin/env bash
# Times a report on a full device against cuda-gdb's listing. Run scripts/write-synthetic-dumps.sh
# first. Arguments are numbers of blocks, each of 64 lanes; 4224 of them fill an H100.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh
install_packages hyperfine time
dump=build/synthetic/full
trap 'rm -f "$dump"' EXIT

(($# > 0)) || set -- 132 4224
for blocks; do
  build/tests/synthetic/write-gpu-core build/synthetic/clang-O2.cubin clang-spmd "$blocks" >"$dump"
  echo "$((blocks * 64)) lanes"
  hyperfine -N --runs "${RUNS:-3}" "build/cli/ompd-core inspect $dump" \
    "build/cli/ompd-core inspect --json $dump" "scripts/list-gpu-core.sh $dump"
  command time -f 'ompd-core: %M KiB' build/cli/ompd-core inspect "$dump" >/dev/null
  command time -f 'cuda-gdb: %M KiB' scripts/list-gpu-core.sh "$dump" >/dev/null
done
