#include "output/output_file.h"

#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "corefile/elf_headers.h"
#include "corefile/input.h"

namespace inspector {

namespace fs = std::filesystem;

void refuse_to_replace(const std::string &output, std::span<const std::string> inputs) {
  std::error_code absent;
  for (const std::string &input : fs::exists(output, absent) ? inputs : inputs.first(0)) {
    if (fs::equivalent(output, input == "-" ? "/dev/stdin" : input, absent))
      throw std::runtime_error(output + " is an input, and would be replaced; choose another name");
  }
}

void refuse_to_replace_binary(const std::string &output) {
  if (std::error_code absent; fs::is_regular_file(output, absent) &&
                              (corefile::contents_of(output) != corefile::Contents::other ||
                               corefile::has_elf_magic(corefile::MappedFile(output).bytes())))
    throw std::runtime_error(output +
                             " is a core or a binary, and would be replaced; choose another name");
}

PendingPath::PendingPath(std::string path) : path_(std::move(path)) {
  while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
  temporary_ = fs::path(path_).replace_filename(".ompd-core.XXXXXX");
}

PendingPath::~PendingPath() {
  std::error_code ignored;
  if (exists_) fs::remove_all(temporary_, ignored);
}

void PendingPath::check(bool succeeded) const {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
}

void PendingPath::rename() {
  check(std::rename(temporary_.c_str(), path_.c_str()) == 0);
  exists_ = false;
}

OutputFile::OutputFile(const std::string &path) : PendingPath(path) {
  if (std::error_code absent;
      fs::exists(path, absent) && !fs::is_regular_file(fs::symlink_status(path)))
    throw std::runtime_error(path + " is not a regular file; choose another name");
  const int descriptor = mkstemp(temporary_.data());
  exists_ = descriptor >= 0;
  if (descriptor >= 0) file_.reset(fdopen(descriptor, "w"));
  check(file_ != nullptr);
}

void OutputFile::write(std::string_view text) {
  check(text.empty() || std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size());
}

void OutputFile::commit() {
  check(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0);
  rename();
}

OutputFolder::OutputFolder(const std::string &path) : PendingPath(path) {
  if (std::error_code absent; fs::exists(path, absent))
    throw std::runtime_error(path + " exists; choose another name");
  exists_ = mkdtemp(temporary_.data()) != nullptr;
  check(exists_);
}

}  // namespace inspector
