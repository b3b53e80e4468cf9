#include "diagnosis/diagnose.h"
#include "text/source_file.h"

namespace inspector {

void quote_sources(const Snapshot &snapshot, Findings &findings) {
  constexpr std::size_t length_limit = 200;
  constexpr std::string_view blanks = " \t\r";
  std::size_t quotes_left = 256;
  for (Finding &finding : findings) {
    for (auto &[location, module, is_key, source] : finding.places) {
      const auto built = snapshot.build_times.find(module);
      if (!is_key || location.line == 0 || built == snapshot.build_times.end() || quotes_left == 0)
        continue;
      --quotes_left;
      const auto file = open_source(snapshot.paths, location.file, built->second);
      const auto lines = split_lines(file ? corefile::as_text(file->bytes()) : "", location.line);
      if (lines.size() < location.line) continue;
      std::string_view text = lines.back().substr(0, lines.back().find_last_not_of(blanks) + 1);
      text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
      source = text.substr(0, length_limit);
    }
  }
}

}  // namespace inspector
