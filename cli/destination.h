// Where a report goes: standard output, or a file that appears when it is whole.
#pragma once

#include <optional>

#include "output/output_file.h"
#include "render/writer.h"

namespace cli {

class Destination {
 public:
  // An empty path or "-" is `stream`.
  Destination(const std::string &path, std::span<const std::string> inputs,
              std::FILE *stream = stdout);

  bool wants_colour() const;
  void write(std::string_view text);
  inspector::Writer writer() {
    return [this](std::string_view text) { write(text); };
  }
  void finish();

 private:
  std::FILE *stream_;
  std::optional<inspector::OutputFile> file_;
};

}  // namespace cli
