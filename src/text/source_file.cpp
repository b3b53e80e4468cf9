#include "text/source_file.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "corefile/input_error.h"

namespace inspector {

// Debug information can name any file, and a report must not quote /etc/shadow.
std::optional<corefile::MappedFile> open_source(const corefile::SearchPaths &paths,
                                                const std::string &path, std::time_t built) {
  constexpr auto extensions = std::to_array<std::string_view>(
      {"c",   "cc",  "cp",  "cpp", "cxx", "c++", "cu",  "cuh",  "h",  "hh",  "hpp",
       "hxx", "h++", "inc", "inl", "ipp", "tcc", "tpp", "txx",  "f",  "for", "fpp",
       "ftn", "f77", "f90", "f95", "f03", "f08", "f18", "fypp", "pyx"});
  if (std::ranges::count(extensions, squeezed(path.substr(path.rfind('.') + 1))) == 0)
    return std::nullopt;
  try {
    if (paths.is_renamed(path)) return corefile::MappedFile(path);
    corefile::MappedFile file(paths.confined(paths.in_sysroot(path)).value_or(""));
    return file.modified() <= built ? std::optional(std::move(file)) : std::nullopt;
  } catch (const corefile::InputError &) {
    return std::nullopt;
  }
}

std::vector<std::string_view> split_lines(std::string_view text, std::size_t limit) {
  std::vector<std::string_view> lines;
  while (lines.size() < limit && !text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

std::string squeezed(std::string_view line) {
  std::string text;
  for (const char character : line) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isspace(byte) == 0) text += static_cast<char>(std::tolower(byte));
  }
  return text;
}

std::optional<std::string> fortran_directive(std::string_view line) {
  const std::string text = squeezed(line);
  for (const std::string_view sentinel : {"!$omp", "c$omp", "*$omp"}) {
    if (text.starts_with(sentinel)) return text.substr(sentinel.size());
  }
  return std::nullopt;
}

std::string directive_in(std::string_view line) {
  constexpr std::string_view pragma = "#pragmaomp";
  if (line.find("omp") == std::string_view::npos && line.find("OMP") == std::string_view::npos)
    return "";
  const std::string text = squeezed(line);
  return text.starts_with(pragma) ? text.substr(pragma.size())
                                  : fortran_directive(line).value_or("");
}

}  // namespace inspector
