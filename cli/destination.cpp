#include "destination.h"

#include <unistd.h>

#include <cstdlib>
#include <system_error>

namespace cli {
namespace {

void check_written(bool succeeded) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(), "cannot write the report");
}

}  // namespace

Destination::Destination(const std::string &path, std::span<const std::string> inputs) {
  if (path.empty() || path == "-") return;
  inspector::refuse_to_replace(path, inputs);
  inspector::refuse_to_replace_binary(path);
  file_.emplace(path);
}

bool Destination::wants_colour() const {
  const char *no_colour = std::getenv("NO_COLOR");
  const char *terminal = std::getenv("TERM");
  return !file_ && isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void Destination::write(std::string_view text) {
  if (file_) return file_->write(text);
  check_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void Destination::finish() {
  if (file_) return file_->commit();
  check_written(std::fflush(stdout) == 0);
}

}  // namespace cli
