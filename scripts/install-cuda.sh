#!/usr/bin/env bash
# Puts cuda-gdb with the dump format's header, nvdisasm, and CUDA 12.4's assembler in build/cuda.
# None needs a GPU. They come from conda-forge, through micromamba. With the argument `gdb`, the
# assembler is left out.
set -euo pipefail
cd "$(dirname "$0")/.."

add() { # FOLDER PACKAGE...
  [[ -d build/cuda/$1/bin ]] ||
    micromamba create -qy -p "$PWD/build/cuda/$1" --override-channels -c conda-forge "${@:2}" &>/dev/null ||
    echo "${*:2} could not be installed; the tests that need it are skipped" >&2
}

add gdb cuda-gdb=13.2 cuda-nvdisasm
[[ ${1:-} == gdb ]] || add ptxas cuda-nvcc-tools=12.4
