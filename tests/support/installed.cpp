#include "support/installed.h"

namespace tests {
namespace {

const std::vector<Path> &packages() {
  static const std::vector<Path> paths = [] {
    const Path folder = fresh_folder();
    const auto lines = lines_of(output_of(
        "build=" + quoted(Path(OMPD_CORE_PROGRAM).parent_path().parent_path()) + ' ' +
        quoted(source_file("scripts/package.sh")) + ' ' + quoted(folder) + " >/dev/null && ls " +
        quoted(folder) + "/*.deb && ls " + quoted(folder) + "/*.tar.gz"));
    return std::vector<Path>(lines.begin(), lines.end());
  }();
  return paths;
}

}  // namespace

Path debian_package() { return packages().at(0); }

Path installed_tree() {
  static const Path tree = [] {
    Path folder = fresh_folder();
    output_of("tar -C " + quoted(folder) + " --strip-components=1 -xf " + quoted(packages().at(1)));
    return folder;
  }();
  return tree;
}

}  // namespace tests
