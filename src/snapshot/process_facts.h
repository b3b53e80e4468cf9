// What a snapshot says about the process as a whole.
#pragma once

#include "corefile/process.h"
#include "snapshot/snapshot.h"

namespace inspector {

std::string signal_name(int number);
ProcessFacts read_process_facts(const corefile::Process &process);
std::optional<Crash> read_crash(const corefile::Process &process);

}  // namespace inspector
