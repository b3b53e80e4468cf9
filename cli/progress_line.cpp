#include "progress_line.h"

#include <unistd.h>

#include <cstdio>

namespace cli {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

ProgressLine::ProgressLine()
    : is_terminal_(isatty(STDERR_FILENO) != 0), next_(Clock::now() + 300ms) {}

bool ProgressLine::is_due() {
  if (!is_terminal_ || Clock::now() < next_) return false;
  next_ = Clock::now() + 100ms;
  return true;
}

void ProgressLine::show(const std::string &text) {
  std::fputs(("\r" + text + "\x1b[K").c_str(), stderr);
  is_shown_ = !text.empty();
}

void ProgressLine::clear() {
  if (is_shown_) show("");
}

void ProgressLine::show_files(std::size_t done, std::size_t total) {
  if (is_due()) show(std::to_string(done) + " of " + std::to_string(total) + " files");
}

corefile::Progress ProgressLine::of_bytes() {
  return [this](std::string_view work, std::uint64_t done, std::uint64_t total) {
    if (!is_due()) return;
    show(std::string(work) + ": " + std::to_string(done >> 20U) +
         (total >= done ? " of " + std::to_string(total >> 20U) : "") + " MiB");
  };
}

}  // namespace cli
