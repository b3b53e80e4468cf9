// Outputs that appear whole or not at all, are private to the user, and never replace an input.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>

namespace inspector {

// Everything here throws std::runtime_error, with the path and the cause.
void refuse_to_replace(const std::string &output, std::span<const std::string> inputs);

// For a report, whose inputs include the cores and binaries that are found on the way.
void refuse_to_replace_binary(const std::string &output);

// Has a temporary name beside its own until it is committed, and is removed if it never is.
class PendingPath {
 public:
  PendingPath(const PendingPath &) = delete;
  PendingPath &operator=(const PendingPath &) = delete;

 protected:
  explicit PendingPath(std::string path);
  ~PendingPath();
  void check(bool succeeded) const;
  void rename();

  std::string path_;
  std::string temporary_;
  bool exists_ = false;
};

class OutputFile : private PendingPath {
 public:
  explicit OutputFile(const std::string &path);

  void write(std::string_view text);
  void commit();

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file_{nullptr, std::fclose};
};

class OutputFolder : private PendingPath {
 public:
  explicit OutputFolder(const std::string &path);

  // Where to put its files.
  const std::string &path() const { return temporary_; }
  void commit() { rename(); }
};

}  // namespace inspector
