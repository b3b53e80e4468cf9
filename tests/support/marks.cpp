#include "support/marks.h"

#include "support/shell.h"

namespace tests {

std::set<unsigned> marked_lines(const std::string &source, const std::string &mark) {
  std::set<unsigned> found;
  unsigned number = 0;
  for (const std::string &line : lines_of(read_file(source_file("testdata") / source))) {
    ++number;
    if (contains(line, "/* " + mark + " */")) found.insert(number);
  }
  return found;
}

}  // namespace tests
