#!/usr/bin/env bash
# Installs QEMU and the cross compilers for AArch64 and ppc64le, and puts Debian's libomp for each in
# build/cross, where the tests find it. The system's own list of architectures is left alone.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

install_packages qemu-user {g++,gfortran}-{aarch64,powerpc64le}-linux-gnu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for pair in arm64:aarch64 ppc64el:powerpc64le; do
  debian=${pair%:*} folder=$PWD/build/cross/${pair#*:}
  [[ ! -f $folder/libomp.so.5 ]] || continue
  mkdir -p "$scratch/$debian/lists/partial" "$folder"
  apt=(apt-get -qq -o "Dir::State::Lists=$scratch/$debian/lists" -o "Dir::Cache=$scratch/$debian"
    -o "APT::Architectures::=$debian")
  (
    cd "$scratch/$debian"
    "${apt[@]}" update && "${apt[@]}" download "libomp5-19:$debian" && dpkg-deb -x ./*.deb root &&
      cp root/usr/lib/llvm-19/lib/libomp.so.5 "$folder" && ln -sf libomp.so.5 "$folder/libomp.so"
  ) &>/dev/null || echo "libomp for $debian could not be installed, and will not be tested" >&2
done
