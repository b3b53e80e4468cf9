#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <system_error>

#include "progress_line.h"
#include "render/json.h"
#include "render/terminal.h"
#include "render/text.h"
#include "snapshot/take_snapshot.h"

namespace {

enum ExitCode { reported = 0, unreadable_input = 1, wrong_usage = 2 };

struct InspectArguments {
  std::string core;
  std::optional<std::string> program;
  std::optional<std::string> gpu_core;
  bool json = false;
  bool locals = false;
  corefile::SearchPaths paths;
  bool system_debug = false;
  std::vector<std::string> views;
  std::optional<int> tid;
  inspector::TextOptions text;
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

void check_written(bool succeeded) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(), "cannot write the report");
}

void write_out(std::string_view text) {
  check_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

ExitCode inspect(InspectArguments &arguments) {
  if (arguments.core.empty())
    arguments.core = std::exchange(arguments.gpu_core, std::nullopt).value_or("");
  cli::ProgressLine progress;
  const inspector::Snapshot snapshot = inspector::take_snapshot(
      arguments.core,
      {arguments.program, arguments.locals, arguments.gpu_core,
       inspector::open_binaries(arguments.paths, arguments.system_debug, progress.of_bytes()),
       progress.of_bytes()});
  progress.clear();
  const auto shows = [&](const char *name) {
    return std::ranges::count(arguments.views, name) != 0;
  };
  inspector::View view{shows("threads"),      shows("regions"), shows("tasks"),  shows("icvs"),
                       shows("control-vars"), std::nullopt,     shows("devices")};
  if (arguments.tid) {
    view.thread = inspector::ThreadId{*arguments.tid};
    if (std::ranges::count(snapshot.threads, view.thread, &inspector::Thread::tid) == 0) {
      complain("the core has no thread with tid " + std::to_string(*arguments.tid) +
               "; '--view threads' lists them");
      return wrong_usage;
    }
  }
  inspector::Diagnosis diagnosis = inspector::diagnose(snapshot);
  inspector::quote_sources(snapshot, diagnosis.findings);
  arguments.text.colour = wants_colour();
  if (arguments.json) {
    inspector::render_json(snapshot, diagnosis, view, write_out);
  } else {
    write_out(inspector::render_text(snapshot, diagnosis.findings, view, arguments.text));
  }
  check_written(std::fflush(stdout) == 0);
  return reported;
}

int run(int argc, char **argv) {
  CLI::App app("Says why an OpenMP program crashed or hung, from its core file.", "ompd-core");
  app.set_version_flag("--version", "ompd-core " OMPD_CORE_VERSION);
  app.require_subcommand(1);

  InspectArguments arguments;
  CLI::App *command =
      app.add_subcommand("inspect", "Report the cause, threads, teams and stacks in a core file");
  command
      ->add_option("CORE", arguments.core,
                   "The core file, which may be compressed; - for standard input")
      ->type_name("");
  command->add_option("EXE", arguments.program, "The program, if it is no longer where it ran")
      ->type_name("");
  command->add_option("--gpu-core", arguments.gpu_core, "The CUDA core, if it is not beside CORE")
      ->type_name("FILE");
  command->add_flag("--json", arguments.json, "Write JSON instead of text");
  command->add_flag("--locals", arguments.locals,
                    "Show arguments and variables, which may be private");
  command->add_flag("--full", arguments.text.full,
                    "In text, leave out no row, however many there are");
  command->add_flag("--raw-stacks", arguments.text.raw_stacks,
                    "In text, show each thread's own stack, with the runtime's frames");
  command->add_option("--view", arguments.views, "Show only these, separated by commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"threads", "regions", "tasks", "icvs", "control-vars", "devices"}))
      ->type_name("VIEW");
  command->add_option("--thread", arguments.tid, "Show one thread in full")->type_name("TID");
  command
      ->add_option("--sysroot", arguments.paths.sysroot,
                   "The root of the machine or container that ran the program")
      ->type_name("DIR");
  command
      ->add_option("--search-dir", arguments.paths.folders,
                   "Also look for programs, libraries and debug files under this")
      ->allow_extra_args(false)
      ->type_name("DIR");
  command->add_option("--source-map", "Sources that were built in OLD are now in NEW")
      ->type_name("OLD=NEW")
      ->expected(1)
      ->take_all()
      ->each([&](const std::string &text) {
        const std::size_t sign = text.find('=');
        if (sign == 0 || sign >= text.size() - 1)
          throw CLI::ValidationError(text + " is not OLD=NEW");
        arguments.paths.source_map.push_back({text.substr(0, sign), text.substr(sign + 1)});
      });
  command->add_flag("--debuginfod", arguments.paths.use_debuginfod,
                    "Ask the servers in DEBUGINFOD_URLS for missing files");
  command->add_flag("--system-debug", arguments.system_debug,
                    "Also read the debug files of system libraries, which is slow");

  try {
    app.parse(argc, argv);
    if (arguments.core.empty() && !arguments.gpu_core) throw CLI::RequiredError("CORE");
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &error) {
    complain(std::string(error.what()) +
             "; the usage is: ompd-core inspect [OPTIONS] CORE [EXE] (see --help)");
    return wrong_usage;
  }
  return inspect(arguments);
}

}  // namespace

int main(int argc, char **argv) {
  // A limit on file size is to give an error message.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run(argc, argv);
  } catch (const std::exception &error) {
    complain(error.what());
    return unreadable_input;
  }
}
