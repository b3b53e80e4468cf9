#!/usr/bin/env bash
# Writes testdata/cuda/synthetic-*: made-up lanes around real cubins, with cuda-gdb's listing of each.
# The kernels and the uncompressed dumps stay in build/synthetic.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-cuda.sh
KERNEL_FLAGS=-DFEW_KERNELS scripts/build-kernels.sh build/synthetic
scripts/build-kernels.sh build/synthetic/all
ninja -C build tests/synthetic/write-gpu-core
for pair in clang-O2:clang-spmd clang-O2:clang-hang all/clang-O2:clang-nested all/clang-O2:clang-serial \
  gcc:gcc-spmd nvcc:nvcc-plain; do
  name=synthetic-${pair#*:}
  build/tests/synthetic/write-gpu-core "build/synthetic/${pair%:*}.cubin" "${pair#*:}" >"build/synthetic/$name"
  scripts/list-gpu-core.sh "build/synthetic/$name" >"testdata/cuda/$name.txt"
  gzip -9n <"build/synthetic/$name" >"testdata/cuda/$name.nvcudmp.gz"
done
