#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <system_error>

#include "render/json.h"
#include "render/terminal.h"
#include "render/text.h"
#include "snapshot/take_snapshot.h"

namespace {

enum ExitCode { reported = 0, unreadable_input = 1, wrong_usage = 2 };

struct InspectArguments {
  std::string core;
  std::optional<std::string> program;
  bool json = false;
  bool full = false;
};

void complain(const std::string &message) {
  std::fputs(("ompd-core: " + inspector::printable(message) + '\n').c_str(), stderr);
}

bool wants_colour() {
  const char *no_colour = std::getenv("NO_COLOR");
  const char *terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void inspect(const InspectArguments &arguments) {
  const inspector::Snapshot snapshot = inspector::take_snapshot(
      arguments.core == "-" ? "/dev/stdin" : arguments.core, arguments.program);
  const std::string report =
      arguments.json ? inspector::render_json(snapshot)
                     : inspector::render_text(snapshot, {wants_colour(), arguments.full});
  if (std::fwrite(report.data(), 1, report.size(), stdout) != report.size() ||
      std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the report");
  }
}

int run(int argc, char **argv) {
  CLI::App app("Says what an OpenMP program was doing when it left a core file.", "ompd-core");
  app.set_version_flag("--version", "ompd-core " OMPD_CORE_VERSION);
  app.require_subcommand(1);

  InspectArguments arguments;
  CLI::App *command =
      app.add_subcommand("inspect", "Report the crash, threads, teams and stacks in a core file");
  command->add_option("CORE", arguments.core, "The core file")->required()->type_name("");
  command->add_option("EXE", arguments.program, "The program, if it is no longer where it ran")
      ->type_name("");
  command->add_flag("--json", arguments.json, "Write JSON instead of text");
  command->add_flag("--full", arguments.full, "In text, show every row and every frame");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &error) {
    complain(std::string(error.what()) +
             "; the usage is: ompd-core inspect [--json] [--full] CORE [EXE]");
    return wrong_usage;
  }
  inspect(arguments);
  return reported;
}

}  // namespace

int main(int argc, char **argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception &error) {
    complain(error.what());
    return unreadable_input;
  }
}
