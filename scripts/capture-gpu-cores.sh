#!/usr/bin/env bash
# Usage: capture-gpu-cores.sh PROGRAMS OUTPUT
# On a machine with an sm_90 GPU, runs what build-kernels.sh put in PROGRAMS. For each scenario OUTPUT
# gets NAME.nvcudmp.gz, the host's NAME.core.gz if the kernel wrote one, what the program printed in
# NAME.out, and cuda-gdb's listing in NAME.txt if that is installed.
set -euo pipefail
programs=$(realpath "$1")
output=$(realpath -m "$2")
scripts=$(realpath "$(dirname "$0")")
mkdir -p "$output"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
ulimit -c "$(ulimit -Hc)"
# Clang's plugin opens the driver by a name that only development packages have.
driver=$(PATH=$PATH:/sbin ldconfig -p | awk '/libcuda\.so\.1 / && !seen++ {print $NF}')
[[ -n $driver ]] || { echo "This machine has no CUDA driver." >&2 && exit 1; }
ln -s "$driver" libcuda.so
missed=0

capture() { # NAME PROGRAM SCENARIO [VARIABLE=VALUE...]
  rm -f dump pipe core core.*
  # The environment is emptied because a core stores it.
  timeout 120 env -i LD_LIBRARY_PATH="$scratch:$programs" OMP_TARGET_OFFLOAD=mandatory \
    CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_ENABLE_USER_TRIGGERED_COREDUMP=1 \
    CUDA_COREDUMP_FILE=dump CUDA_COREDUMP_PIPE=pipe "${@:4}" "$programs/$2" "$3" >"$output/$1.out" &
  if [[ $3 == hang ]]; then
    sleep 10
    [[ ! -p pipe ]] || timeout 10 tee pipe <<<1 >/dev/null || true
  fi
  wait $! || true
  if [[ ! -s dump ]]; then
    echo "$1 left no dump" >&2
    missed=$((missed + 1))
    return
  fi
  "$scripts/list-gpu-core.sh" dump >"$output/$1.txt" || rm "$output/$1.txt"
  gzip -9n <dump >"$output/$1.nvcudmp.gz"
  for core in core core.*; do
    [[ ! -f $core ]] || gzip -n <"$core" >"$output/$1.core.gz"
  done
}

for program in clang-O2 clang-O0 gcc; do
  for scenario in spmd generic nested serial task hang; do
    capture "$program-$scenario" "$program" "$scenario"
  done
done
capture nvcc-plain nvcc plain
capture clang-O2-no-memory clang-O2 spmd \
  CUDA_COREDUMP_GENERATION_FLAGS=skip_global_memory,skip_shared_memory,skip_local_memory
((missed == 0))
