#!/usr/bin/env bash
# Run as root. Tries each way to install on a minimal Debian 12 that has nothing else: the tarball,
# the package, and a build from this repository's git URL. Arguments go to debootstrap, after its
# suite and target: a mirror, for example.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

install_packages debootstrap git
scripts/package.sh >/dev/null
work=$PWD/build/minimal
[[ -d $work/base ]] || debootstrap --variant=minbase bookworm "$work/base" "$@" >/dev/null

# The sample brings its runtime, as a user's program would.
rm -rf "$work/given" && mkdir "$work/given"
gcc -g -O2 -fopenmp testdata/sample.c -o "$work/given/sample" -Wl,-rpath,"\$ORIGIN"
cp "$(gcc -print-file-name=libgomp.so.1)" build/packages/* "$work/given"
scripts/capture-core.sh "$work/given/core" "$work/given/sample"
git clone -q --bare . "$work/given/ompd-core.git"

# Usage: try NAME COMMANDS. They are to put ompd-core in PATH.
try() {
  local root=$work/root output
  rm -rf "$root" && cp -a "$work/base" "$root" && cp -a "$work/given" "$root/given"
  cp /etc/apt/apt.conf.d/* "$root/etc/apt/apt.conf.d"
  output=$(unshare --mount-proc="$root/proc" chroot "$root" bash -ec "cd /tmp
    { $2; } >&2
    cd /given; ulimit -c 0
    ompd-core inspect core sample
    ompd-core run --record -- ./sample 2>&1 || true" 2>"$work/$1.log")
  [[ $output == *'Null pointer read'*'Null pointer read'*'What happened just before'* ]]
  echo "$1 works"
}

try tarball "tar -xf /given/*.tar.gz; PATH=\$(echo /tmp/ompd-core-*/bin):\$PATH"
try package 'apt-get update; apt-get install -y --no-install-recommends /given/*.deb'
try git 'apt-get update; apt-get install -y --no-install-recommends git
  git clone file:///given/ompd-core.git; ompd-core/scripts/install.sh; rm -rf ompd-core'
