#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests. Arguments go to doctest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

install_packages "${build_packages[@]}" doctest-dev gfortran clang-19 libomp-19-dev elfutils gdb \
  clang-14 clang-tools-19 llvm-19 python3-jsonschema zstd lz4 xz-utils dwz debuginfod lld-19 time \
  openmpi-bin libopenmpi-dev chromium graphviz cmark jq
configure
ninja -C build all tests/ompd-core-tests
build/tests/ompd-core-tests --reporters=totals "$@"
