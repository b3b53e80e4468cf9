#!/usr/bin/env bash
# Usage: build-kernels.sh FOLDER
# Builds testdata/cuda for sm_90 without a GPU. FOLDER gets a program and a cubin for each of
# clang-O2, clang-O0, gcc and nvcc. It needs nvcc on the PATH, and scripts/install-cuda.sh.
set -euo pipefail
folder=$(realpath -m "$1")
cd "$(dirname "$0")/.."
source scripts/common.sh
install_packages clang-19 clang-tools-19 libomp-19-dev gcc-12-offload-nvptx
root=$PWD
tools=$root/build/cuda/ptxas
mkdir -p "$folder"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Clang 19's runtime cannot load the cubins of CUDA 13, so it gets a toolkit of its own.
mkdir -p "$scratch"/toolkit/{include,lib64}
ln -s "$tools"/{bin,nvvm} "$scratch/toolkit"
echo '#define CUDA_VERSION 12040' >"$scratch/toolkit/include/cuda.h"

# Line tables name the sources from the checkout's root.
for level in O2 O0; do
  mkdir "$scratch/$level" && cd "$scratch/$level" && ln -s "$root/testdata" .
  LIBRARY_PATH=/usr/lib/llvm-19/lib clang-19 -fopenmp --offload-arch=sm_90 -g "-$level" -save-temps \
    --cuda-path="$scratch/toolkit" -fdebug-compilation-dir=. ${KERNEL_FLAGS:+"$KERNEL_FLAGS"} \
    testdata/cuda/kernels.c -Wl,-rpath,/usr/lib/llvm-19/lib -o "clang-$level" 2>log || { cat log >&2 && exit 1; }
  cp "clang-$level" "$folder"
  cp ./*.sm_90.img "$folder/clang-$level.cubin"
done

# GCC ships PTX, which the driver would assemble and link.
mkdir "$scratch/gcc" && cd "$scratch/gcc"
PATH=$tools/bin:$PATH gcc-12 -fopenmp -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80 -g -O2 -no-pie -save-temps \
  ${KERNEL_FLAGS:+"$KERNEL_FLAGS"} "$root/testdata/cuda/kernels.c" -o gcc
cp gcc "$folder"
count=0
while IFS= read -r -d '' unit; do
  count=$((count + 1))
  printf '%s\n' "${unit//"$root/"/}" | sed -E 's|^(\s*\.file [0-9]+ ")/[^"]*/|\1|' >"unit$count.ptx"
  "$tools/bin/ptxas" -c -lineinfo -arch=sm_90 "unit$count.ptx" -o "unit$count.o"
done <gcc.xnvptx-none.mkoffload
"$tools/bin/nvlink" -w -arch=sm_90 unit*.o -o "$folder/gcc.cubin"

nvcc -arch=sm_90 -lineinfo "$root/testdata/cuda/plain.cu" -o "$folder/nvcc"
nvcc -arch=sm_90 -lineinfo -ptx "$root/testdata/cuda/plain.cu" -o - | sed "s|$root/||" >plain.ptx
"$(dirname "$(command -v nvcc)")/ptxas" -lineinfo -arch=sm_90 plain.ptx -o "$folder/nvcc.cubin"
