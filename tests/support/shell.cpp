#include "support/shell.h"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace tests {
namespace {

class Scratch {
 public:
  Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "ompd-core-tests.XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    path_ = std::filesystem::canonical(name);
  }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() {
    std::error_code ignored;
    if (std::getenv("KEEP_TEST_FILES") == nullptr) std::filesystem::remove_all(path_, ignored);
  }

  Path next() { return path_ / std::to_string(count_++); }

 private:
  Path path_;
  int count_ = 0;
};

}  // namespace

Path fresh_folder() {
  static Scratch scratch;
  Path folder = scratch.next();
  std::filesystem::create_directory(folder);
  return folder;
}

Output run(const std::string &command) {
  static const Path folder = fresh_folder();
  const std::string redirected =
      "{ " + command + "; } </dev/null >" + quoted(folder / "out") + " 2>" + quoted(folder / "err");
  const int status = std::system(redirected.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(folder / "out"),
          read_file(folder / "err")};
}

std::string output_of(const std::string &command) {
  Output output = run(command);
  if (output.status != 0) throw std::runtime_error(command + " failed: " + output.err);
  return std::move(output.out);
}

std::string quoted(const Path &path) {
  std::string text = "'";
  for (const char character : path.string())
    text += character == '\'' ? "'\\''" : std::string(1, character);
  return text + "'";
}

Path source_file(const std::string &name) { return Path(SOURCE_ROOT) / name; }

std::string read_file(const Path &path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

void write_file(const Path &path, const std::string &bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::vector<std::string> lines_of(const std::string &text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

bool contains(const std::string &text, const std::string &part) {
  return text.find(part) != std::string::npos;
}

}  // namespace tests
