#!/usr/bin/env bash
# Usage: run_block.sh PREFIX CORE PROGRAM
# Runs the file `block`, which is from the docs, among the files that the docs speak of. The commands
# of a cluster and of systemd have stand-ins.
set -euo pipefail
testdata=$(realpath "$(dirname "$0")/../../testdata")
libdir=$(dirname "$(find "$1" -name libompd-record.so)")
export PATH=$1/bin:$PATH LIBRARY_PATH=$libdir PKG_CONFIG_PATH=$libdir/pkgconfig SLURM_JOB_ID=7
ulimit -c 0

mkdir cores rootfs
cp "$2" core
cp "$2" cores/core
cp "$3" app
cp "$testdata/sample.c" app.c
echo 'int main(void) { return 0; }' >tool.c
gzip -dc "$(find "$testdata/cuda" -name '*.nvcudmp.gz' -print -quit)" >app.nvcudmp
sed -i "s|/usr/lib/x86_64-linux-gnu|$libdir|; s|/usr/share|$1/share|; s|/scratch/run42|cores|" block
# The sample always crashes.
sed -i -E 's/^([^#]*(-- |\.so )\.\/app.*)/\1 || (($? == 139))/' block

coredumpctl() { cat core; }
mpirun() { srun "$@"; }
srun() {
  local rank status=0
  while [[ $1 == -* ]]; do shift; done
  for rank in 0 1; do
    SLURM_STEP_ID=0 SLURM_PROCID=$rank SLURM_NTASKS=2 SLURM_STEP_NUM_TASKS=2 "$@" || status=$?
  done
  return $status
}

# shellcheck source=/dev/null
source block
