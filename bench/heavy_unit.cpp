// One compilation unit with much debug information. Many copies make a large executable.
#include <map>
#include <regex>
#include <string>

int count_words(const std::string &text) {
  std::map<std::string, int> counts;
  const std::regex word("[a-z]+");
  for (std::sregex_iterator it(text.begin(), text.end(), word), end; it != end; ++it)
    ++counts[it->str()];
  return static_cast<int>(counts.size());
}
