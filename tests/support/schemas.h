#pragma once

#include <string>
#include <vector>

namespace tests {

// Against the schema that `ompd-core schema NAME` prints.
bool follows_schema(const std::vector<std::string> &reports, const std::string &name = "report");

}  // namespace tests
