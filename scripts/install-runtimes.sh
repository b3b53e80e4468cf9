#!/usr/bin/env bash
# Usage: install-runtimes.sh [NAME...]
# Puts other builds of the runtimes in build/runtimes, where the tests find them: those named, such
# as libgomp-7 or libomp-14-debian, or else all. conda-forge's need micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

names=("$@")
((${#names[@]} > 0)) ||
  names=(libgomp-{7,8,9,10,11,13,14,15,16} libomp-{11,12,15,17,18,19,20,21,22,23} libomp-{13,14,15,16}-debian)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p build/runtimes

# Usage: unpack NAME FOLDER. Leaves the libraries in FOLDER/files.
unpack() {
  local version=${1#*-} package=libgomp
  mkdir -p "$2/files"
  if [[ $1 == *-debian ]]; then
    version=${version%-debian}
    (cd "$2" && apt-get download -qq "libomp5-$version" 2>/dev/null && dpkg-deb -x ./*.deb root) &&
      cp "$2/root/usr/lib/llvm-$version/lib/libomp.so.5" "$2/files"
    return
  fi
  [[ $1 == libgomp-* ]] || package=llvm-openmp
  micromamba create -qy --no-deps -p "$2/root" --override-channels -c conda-forge \
    "$package=$version" &>/dev/null || return
  if [[ $package == libgomp ]]; then
    cp "$2/root/lib/libgomp.so.1.0.0" "$2/files/libgomp.so.1"
  else
    cp "$2/root/lib/libomp.so" "$2/files/libomp.so.5"
    [[ ! -f $2/root/lib/libompd.so ]] || cp "$2/root/lib/libompd.so" "$2/files"
  fi
}

for name in "${names[@]}"; do
  [[ ! -d build/runtimes/$name ]] || continue
  if unpack "$name" "$scratch/$name"; then
    mv "$scratch/$name/files" "build/runtimes/$name"
  else
    echo "$name could not be installed, and will not be tested" >&2
  fi
done
