#pragma once

#include "triage/triage.h"

namespace inspector {

struct Placement {
  Part in_job;
  Part on_node;
};

// Which copy this is of those that mpirun, mpiexec or srun has started, if any.
Placement placement_from_environment();

}  // namespace inspector
