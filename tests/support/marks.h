#pragma once

#include <set>
#include <string>

namespace tests {

// The lines of a file in testdata that have "/* MARK */".
std::set<unsigned> marked_lines(const std::string &source, const std::string &mark);

}  // namespace tests
