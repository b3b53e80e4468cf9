// The packages that scripts/package.sh makes. They are made only once.
#pragma once

#include "support/shell.h"

namespace tests {

Path debian_package();
// The tarball's tree, unpacked into a folder of another name.
Path installed_tree();

}  // namespace tests
