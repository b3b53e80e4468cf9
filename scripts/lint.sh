#!/usr/bin/env bash
# Checks the format of all C and C++, runs clang-tidy and shellcheck, and makes the compiler's
# warnings errors in this build folder.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

install_packages "${build_packages[@]}" doctest-dev clang-format-19 clang-tidy-19 libomp-19-dev \
  shellcheck
werror=1 configure

sources() { find "$@" -name '*.cpp' -o -name '*.c' -o -name '*.h' | sort; }
sources bench cli corefile isa libompd src testdata tests | xargs clang-format-19 --dry-run --Werror
shellcheck -x .ci/run bench/*.sh scripts/*.sh tests/*/*.sh

tidy() { grep '\.cpp$' | xargs -P "$(nproc)" -I{} clang-tidy-19 --quiet {} "$@" 2>&1; }
{
  sources cli corefile isa libompd src tests | tidy -p build
  # These are built at run time, and crash on purpose.
  sources bench testdata | tidy --checks='-*,bugprone-*,-bugprone-easily*,-bugprone-exception-escape' \
    -- -std=c++20 -fopenmp
} | { grep -v 'warnings\? generated' || true; }
