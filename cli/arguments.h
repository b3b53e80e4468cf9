#pragma once

namespace cli {

// Parses the command line and runs its command. Returns the exit status.
int run(int argc, char **argv);

}  // namespace cli
