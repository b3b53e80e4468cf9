// The program's source, where it is still as it was compiled.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "corefile/mapped_file.h"
#include "corefile/search_paths.h"

namespace inspector {

// Empty unless the file is named like source, can be read, and is no newer than its module or is
// where the user has said that it is.
std::optional<corefile::MappedFile> open_source(const corefile::SearchPaths &paths,
                                                const std::string &path, std::time_t built);
std::vector<std::string_view> split_lines(std::string_view text, std::size_t limit);
// In lower case and without blanks, which Fortran may leave out anyway.
std::string squeezed(std::string_view line);
// What follows the sentinel, in free or fixed form, squeezed.
std::optional<std::string> fortran_directive(std::string_view line);

// The same for a line of C, C++ or Fortran; empty if it is no OpenMP directive.
std::string directive_in(std::string_view line);

}  // namespace inspector
