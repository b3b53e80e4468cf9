#!/usr/bin/env bash
# Usage: list-gpu-core.sh DUMP
# Prints cuda-gdb's kernels, lanes and lines for an uncompressed dump. It needs no GPU.
set -euo pipefail
PATH=$(dirname "$0")/../build/cuda/gdb/bin:$PATH
cuda-gdb -batch -nx -ex "target cudacore $1" -ex 'info cuda kernels' -ex 'info cuda threads' 2>/dev/null |
  sed -n '/^ *Kernel Parent/,$p' | sed -E 's/ +/ /g; s/ $//'
