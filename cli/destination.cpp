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

Destination::Destination(const std::string &path, std::span<const std::string> inputs,
                         std::FILE *stream)
    : stream_(stream) {
  if (path.empty() || path == "-") return;
  inspector::refuse_to_replace(path, inputs);
  inspector::refuse_to_replace_binary(path);
  file_.emplace(path);
}

bool Destination::wants_colour() const {
  const char *no_colour = std::getenv("NO_COLOR");
  const char *terminal = std::getenv("TERM");
  return !file_ && isatty(fileno(stream_)) != 0 && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void Destination::write(std::string_view text) {
  if (file_) return file_->write(text);
  check_written(std::fwrite(text.data(), 1, text.size(), stream_) == text.size());
}

void Destination::finish() {
  if (file_) return file_->commit();
  check_written(std::fflush(stream_) == 0);
}

}  // namespace cli
