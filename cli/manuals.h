// A command's --help, the manual page and the shells' completions, all from one description.
#pragma once

#include <string>
#include <vector>

namespace cli {

struct OptionHelp {
  std::vector<std::string> names;  // With their dashes; none for a positional argument.
  std::string value;               // Such as "FILE"; empty for a flag.
  std::vector<std::string> choices;
  std::string description;
  std::string group;
};

struct CommandHelp {
  std::string name;
  std::string summary;
  std::string usage;
  std::string footer;
  std::vector<OptionHelp> options;
};

std::string help_text(const CommandHelp &command);
std::string man_page(const std::vector<CommandHelp> &commands);
std::string bash_completion(const std::vector<CommandHelp> &commands);
std::string zsh_completion(const std::vector<CommandHelp> &commands);

}  // namespace cli
