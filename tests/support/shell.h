// Runs commands and keeps files for the tests.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tests {

using Path = std::filesystem::path;

struct Output {
  int status = 0;
  std::string out;
  std::string err;
};

Output run(const std::string &command);
// The standard output of a command that must succeed.
std::string output_of(const std::string &command);
std::string quoted(const Path &path);

// A new, empty folder that is removed when the tests end.
Path fresh_folder();
// A file of the checkout.
Path source_file(const std::string &name);
std::string read_file(const Path &path);
void write_file(const Path &path, const std::string &bytes);

std::vector<std::string> lines_of(const std::string &text);
bool contains(const std::string &text, const std::string &part);

}  // namespace tests
