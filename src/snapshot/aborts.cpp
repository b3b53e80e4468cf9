// Finds the threads that are ending the process, and what they said first.
#include <csignal>
#include <utility>

#include "snapshot/evidence.h"
#include "snapshot/exceptions.h"
#include "snapshot/throw_site.h"

namespace inspector {
namespace {

using Cause = Abort::Cause;

constexpr std::size_t message_limit = 2048;
constexpr std::size_t abort_frame_limit = 64;
// The functions that printed a message have returned, and their frames lie below the stack pointer.
constexpr std::uint64_t dead_stack = 32768;

std::string one_line(std::string text) {
  while (!text.empty() && (text.back() == '\n' || text.back() == ' ')) text.pop_back();
  std::ranges::replace(text, '\n', ' ');
  return text;
}

bool is_any_of(std::string_view symbol, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(
      prefixes, [symbol](std::string_view prefix) { return symbol.starts_with(prefix); });
}

class AbortReader {
 public:
  AbortReader(Sources &sources, const Thread &thread)
      : sources_(sources), process_(sources.process()), context_(sources.context_of(thread)) {}

  // Goes outwards from the call of abort or exit until a frame says why.
  std::optional<Abort> read(bool sent_signal) {
    bool aborts = false;
    bool ends = false;
    bool raises = false;
    const auto &frames = context_.stack.frames;
    for (depth_ = 0; depth_ < std::min(frames.size(), abort_frame_limit); ++depth_) {
      const Frame frame = sources_.frame_of(frames[depth_]);
      const std::string &symbol = frame.symbol;
      const bool is_caller = std::exchange(ends, symbol == "abort" || symbol == "exit" ||
                                                     (ends && frame.owner == Frame::Owner::system));
      aborts = aborts || symbol == "abort";
      raises = raises || symbol == "raise" || symbol == "kill" || symbol == "pthread_kill";
      if (is_caller && frame.owner == Frame::Owner::runtime)
        return found(Cause::openmp, openmp_message());
      if (is_caller && is_any_of(symbol, {"_gfortran_runtime_error", "_gfortran_os_error",
                                          "_gfortran_generate_error", "_gfortran_error_stop",
                                          "_gfortran_st_", "_gfortran_transfer_"}))
        return found(Cause::fortran, fortran_message());
      if (!aborts) continue;
      if (is_any_of(symbol, {"__assert_fail", "__assert_perror_fail"}))
        return found(Cause::assertion, library_message());
      if (symbol.starts_with("_ZSt21__glibcxx_assert_fail"))
        return found(Cause::assertion, last_words({"Assertion '"}));
      if (symbol == "__cxa_pure_virtual")
        return found(Cause::terminate, "pure virtual method called");
      if (is_any_of(symbol, {"_ZSt9terminatev", "__cxa_throw", "__cxa_rethrow",
                             "__cxa_call_terminate", "__gxx_personality_v0",
                             "__clang_call_terminate", "_ZSt17rethrow_exception"})) {
        const auto exception = current_exception(process_, *context_.thread);
        return exception ? found(Cause::exception, exception->message, exception->type)
                         : found(Cause::terminate, "");
      }
    }
    if (const std::string message = aborts && sent_signal ? library_message() : "";
        !message.empty())
      return found(Cause::c_library, message);
    // A handler that ends the process does so because of the signal that it caught.
    const bool in_handler = std::ranges::any_of(frames, &corefile::StackFrame::signal_trampoline);
    return sent_signal && !in_handler && (aborts || raises) ? found(Cause::program, "")
                                                            : std::nullopt;
  }

 private:
  std::optional<Abort> found(Cause cause, const std::string &message,
                             const std::string &type = "") const {
    return Abort{context_.thread->id, cause, one_line(message), type};
  }

  // glibc keeps its last message for debuggers, after a word that gives its size.
  std::string library_message() const {
    const corefile::Module *module = process_.defining_module("__abort_msg");
    const auto record =
        module != nullptr
            ? process_.pointer(module->to_process(module->symbol_named("__abort_msg")->range.start))
            : std::nullopt;
    return record ? process_.string(*record + 4, message_limit).value_or("") : "";
  }

  // From below the stack pointer up to the end of the library's frames.
  std::pair<Address, corefile::Bytes> recent_stack() const {
    const auto &frames = context_.stack.frames;
    std::size_t end = depth_;
    while (end + 1 < std::min(frames.size(), abort_frame_limit) &&
           (end == depth_ || sources_.frame_of(frames[end]).owner == Frame::Owner::system))
      ++end;
    const Address high = frames[end].stack_pointer;
    const auto *segment = process_.core().segment_at(high);
    if (segment == nullptr) return {};
    const Address low{
        std::max(segment->range.start, frames[depth_].stack_pointer - dead_stack).value &
        ~std::uint64_t{7}};
    return {low, process_.core().stored_from(low, std::min(high - low, 2 * dead_stack))};
  }

  // The longest text there that starts with one of these.
  std::string last_words(std::initializer_list<std::string_view> starts) const {
    const std::string_view stack = corefile::as_text(recent_stack().second);
    std::string_view longest;
    for (const std::string_view start : starts) {
      for (std::size_t at = 0; (at = stack.find(start, at)) != std::string_view::npos;
           at += start.size()) {
        std::string_view text = stack.substr(at, message_limit);
        text = {text.begin(), std::ranges::find_if(text, [](char byte) {
                  return byte != '\n' && (byte < ' ' || byte > '~');
                })};
        // What follows the last line is left over from an earlier call.
        if (const std::size_t end = text.rfind('\n'); end != std::string_view::npos)
          text = text.substr(0, end);
        if (text.size() > longest.size()) longest = text;
      }
    }
    return std::string(longest);
  }

  std::string openmp_message() const {
    return last_words({"OMP: Error #", "Thread creation failed", "Out of memory allocating"});
  }

  // libgfortran writes a message as a list of parts, each with its length.
  std::string fortran_message() const {
    using Parts = std::array<std::uint64_t, 4>;
    const corefile::Bytes stack = recent_stack().second;
    std::string message;
    for (std::uint64_t at = 0; const auto parts = corefile::value_at<Parts>(stack, at);
         at += sizeof(Address)) {
      const auto [label, label_size, text, text_size] = *parts;
      // The frame that wrote an I/O error has gone, but its caller still points at the text.
      if (const std::string pointed =
              message.empty() ? process_.string({label}, 16).value_or("") : "";
          pointed == "Cannot open file")
        message = process_.string({label}, message_limit).value_or("");
      if (label_size > 32 || text_size > message_limit) continue;
      const std::string start = process_.string({label}, label_size).value_or("");
      const std::string rest = process_.string({text}, text_size).value_or("");
      if (rest.size() != text_size || rest.empty()) continue;
      if (start.ends_with("runtime error: ") || start == "Operating system error: ") message = rest;
      if (start == "ERROR STOP ") message = start + rest;
    }
    return message.empty() ? last_words({"Error allocating", "Bad integer for",
                                         "Bad real number in", "Bad value during"})
                           : message;
  }

  Sources &sources_;
  const corefile::Process &process_;
  const ThreadContext &context_;
  std::size_t depth_ = 0;
};

void show_under_handler(Sources &sources, Thread &thread) {
  const auto &frames = sources.context_of(thread).stack.frames;
  auto frame = std::ranges::find_if(frames, &corefile::StackFrame::signal_trampoline);
  while (frame != frames.end() && !sources.is_in_program(*frame)) ++frame;
  if (frame != frames.end()) thread.place = sources.stacks.place_at(*frame);
}

}  // namespace

void read_aborts(Sources &sources) {
  Snapshot &snapshot = sources.snapshot;
  std::vector<std::optional<bool>> is_ending(snapshot.stacks.size());
  ThrowSites throw_sites(sources);
  for (Thread &thread : snapshot.threads) {
    const bool has_faulted = std::ranges::count(snapshot.faults, thread.tid, &Fault::tid) != 0;
    const bool sent_signal = snapshot.crash && !snapshot.crash->external &&
                             snapshot.crash->tid == thread.tid && !has_faulted;
    // Threads with one stack end for one reason, or not at all.
    if (is_ending[thread.stack] == false && !sent_signal) continue;
    auto abort = AbortReader(sources, thread).read(sent_signal);
    if (abort && abort->cause == Cause::exception)
      abort->possible_lines = throw_sites.correct(thread);
    is_ending[thread.stack] = abort.has_value();
    if (abort)
      snapshot.aborts.insert(sent_signal ? snapshot.aborts.begin() : snapshot.aborts.end(), *abort);
    // A handler has passed on a signal that came from outside.
    if (!abort && sent_signal && snapshot.crash->sender_pid &&
        sources.context_of(thread).stack.end == StackEnd::complete) {
      snapshot.crash->external = true;
      show_under_handler(sources, thread);
    }
  }
}

}  // namespace inspector
