#!/usr/bin/env bash
# Usage: mpirun mpi_rank.sh FOLDER PROGRAM SCENARIO
# Runs one rank of testdata/ranks.c, and stops it as a scheduler would once the job is stuck. Its core
# is FOLDER/core.RANK.
set -uo pipefail

cd "$1" || exit
rank=$OMPI_COMM_WORLD_RANK
wait_for() { until [[ $(find . -name "$1" -size +0 | wc -l) -ge $OMPI_COMM_WORLD_SIZE ]]; do sleep 0.05; done; }
{
  wait_for 'pid.*'
  sleep 1
  kill -ABRT "$(<"pid.$rank")" 2>/dev/null
} &
"$(dirname "$0")/../../scripts/capture-core.sh" "core.$rank" "${@:2}" >"pid.$rank" 2>/dev/null
# The first rank to end would make mpirun kill those that are still writing their cores.
echo yes >"done.$rank"
wait_for 'done.*'
