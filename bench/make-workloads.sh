#!/usr/bin/env bash
# Usage: make-workloads.sh FOLDER. Leaves FOLDER/NAME/{core,app} for each workload (about 6 GiB).
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"

crash() { # NAME EXECUTABLE ARGUMENT...
  local name=$1 app=$2
  shift 2
  mkdir -p "$name" && cp --remove-destination "$app" "$name/app"
  env -i PATH="$PATH" OMP_STACKSIZE=256K OMP_WAIT_POLICY=passive KMP_WARNINGS=0 \
    KMP_ENABLE_TASK_THROTTLING=0 \
    "$here/../scripts/capture-core.sh" "$name/core" "$name/app" "$@"
}

flags=(-g -O2 -fopenmp)
clang++-19 "${flags[@]}" "$here/wide.cpp" -o wide-clang
g++ "${flags[@]}" "$here/wide.cpp" -o wide-gcc
g++ "${flags[@]}" -fPIC -shared "$here/wide.cpp" -o wide.so
clang++-19 "${flags[@]}" "$here/tasks.cpp" -o tasks-clang
g++ "${flags[@]}" "$here/distinct.cpp" -o distinct-gcc
g++ "${flags[@]}" -std=c++20 "$here/templates.cpp" -o templates-gcc
gfortran "${flags[@]}" -fno-backtrace "$here/grid.f90" -o grid
g++ -g -O2 -c "$here/heavy_unit.cpp" -o unit.o
objcopy --wildcard --localize-symbol='_Z11count_words*' unit.o
units=()
for _ in $(seq 300); do units+=(unit.o); done
g++ "${flags[@]}" "${units[@]}" "$here/wide.cpp" -o wide-heavy

crash clang-8 wide-clang 8
crash clang-256 wide-clang 256
crash clang-2048 wide-clang 2048
crash gcc-4gib wide-gcc 64 4096
crash large-dwarf wide-heavy 32
rm wide-heavy
crash fortran grid
crash templates templates-gcc 64
crash distinct-2048 distinct-gcc 2048
crash python /usr/bin/python3 -c "
import ctypes, pandas, scipy.signal, sklearn.utils
sklearn.utils.all_estimators()
ctypes.CDLL('$PWD/wide.so').main(2, (ctypes.c_char_p * 2)(b'', b'32'))"
crash million-tasks tasks-clang 1000000
