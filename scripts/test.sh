#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests. Arguments go to doctest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

install_packages "${build_packages[@]}" "${test_packages[@]}"
scripts/install-cross.sh
configure
ninja -C build all tests/ompd-core-tests
build/tests/ompd-core-tests --reporters=totals "$@"
