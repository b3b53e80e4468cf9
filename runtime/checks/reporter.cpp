#include "checks/reporter.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "threads.h"

namespace record {
namespace {

constexpr std::uint64_t no_answer = UINT64_MAX;

std::array<char, PATH_MAX> program;
bool is_supervised;
bool has_failed;

// The supervisor takes the signal away. Without one, it is ignored.
std::uint64_t ask_supervisor() {
  std::uint64_t answer = no_answer;
  siginfo_t request{};
  request.si_signo = SIGURG;
  request.si_code = SI_QUEUE;
  request.si_errno = request_code;
  request.si_value.sival_ptr = &answer;
  sigset_t only;
  sigset_t before;
  sigemptyset(&only);
  sigaddset(&only, SIGURG);
  pthread_sigmask(SIG_UNBLOCK, &only, &before);
  syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGURG, &request);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return load(answer);
}

std::uint64_t ask_program() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return no_answer;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%d", getpid());
  const std::array<const char *, 4> words{program.data(), "checks", text.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  // This lets the process's own children read it.
  prctl(PR_SET_PTRACER, getpid());
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr,
                                 const_cast<char *const *>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  text = {};
  const auto size = TEMP_FAILURE_RETRY(read(ends[0], text.data(), text.size() - 1));
  ::close(ends[0]);
  if (error == 0) {
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  } else {
    dprintf(STDERR_FILENO,
            "ompd-record: issues are only counted, since ompd-core cannot be run: %s\n",
            std::strerror(error));
  }
  return size > 0 ? std::strtoull(text.data(), nullptr, 10) : no_answer;
}

}  // namespace

void find_reporter() {
  is_supervised = std::getenv(supervised_variable) != nullptr;
  Dl_info own{};
  std::array<char, PATH_MAX> library{};
  if (dladdr(&ompd_record_root, &own) != 0 && realpath(own.dli_fname, library.data()) != nullptr) {
    *std::strrchr(library.data(), '/') = '\0';
    for (const char *folder : {BINDIR_FROM_LIBDIR, "../cli"}) {
      if (std::snprintf(program.data(), program.size(), "%s/%s/ompd-core", library.data(), folder) >
              0 &&
          access(program.data(), X_OK) == 0)
        return;
    }
  }
  std::snprintf(program.data(), program.size(), "ompd-core");
}

std::optional<Answer> ask_reporter() {
  std::uint64_t answer = is_supervised ? ask_supervisor() : no_answer;
  if (answer == no_answer && !has_failed) answer = ask_program();
  has_failed = answer == no_answer;
  if (has_failed) return std::nullopt;
  return Answer{static_cast<std::uint32_t>(answer),
                static_cast<std::uint32_t>(answer >> error_shift)};
}

}  // namespace record
