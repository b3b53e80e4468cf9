#include "snapshot/fortran_directive.h"

#include <cctype>
#include <string>
#include <vector>

namespace inspector {
namespace {

// In lower case and without blanks, which Fortran's directives may leave out anyway.
std::string squeezed(std::string_view line) {
  std::string text;
  for (const char character : line) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isspace(byte) == 0) text += static_cast<char>(std::tolower(byte));
  }
  return text;
}

// What follows the sentinel, in free or fixed form.
std::optional<std::string> directive_text(std::string_view line) {
  const std::string text = squeezed(line);
  for (const std::string_view sentinel : {"!$omp", "c$omp", "*$omp"}) {
    if (text.starts_with(sentinel)) return text.substr(sentinel.size());
  }
  return std::nullopt;
}

// A loop's directive needs no end, so it cannot be paired with one; gfortran places it rightly.
bool opens_block(std::string_view directive) {
  return directive.starts_with("parallel") && !directive.starts_with("paralleldo") &&
         !directive.starts_with("parallelloop");
}

}  // namespace

bool is_fortran_file(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  return dot != std::string_view::npos && path.find_first_of("fF", dot) == dot + 1;
}

std::optional<unsigned> find_parallel_directive(std::string_view source, unsigned line,
                                                bool skip_own) {
  std::vector<std::string_view> lines;
  while (lines.size() < line && !source.empty()) {
    lines.push_back(source.substr(0, source.find('\n')));
    source.remove_prefix(std::min(source.size(), lines.back().size() + 1));
  }
  if (line == 0 || lines.size() < line) return std::nullopt;

  bool in_own_directive = true;
  unsigned closed_blocks = 0;
  for (; line > 0; --line) {
    const auto text = directive_text(lines[line - 1]);
    if (!text) {
      in_own_directive = false;
    } else if (in_own_directive && text->starts_with("parallel")) {
      if (!skip_own) return line;
      in_own_directive = false;
    } else if (text->starts_with("end") && opens_block(std::string_view(*text).substr(3))) {
      in_own_directive = false;
      ++closed_blocks;
    } else if (opens_block(*text) && closed_blocks-- == 0) {
      return line;
    }
  }
  return std::nullopt;
}

}  // namespace inspector
