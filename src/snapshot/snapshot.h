// Everything that a report says, as plain values. Renderers see nothing else.
// An id is an index into the list of that name. An empty string and line 0 mean "not known".
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "corefile/address.h"
#include "corefile/stack_end.h"
#include "snapshot/settings.h"

namespace inspector {

using corefile::Address;
using corefile::StackEnd;
using corefile::ThreadId;
using FrameId = std::uint32_t;
using StackId = std::size_t;
using RegionId = std::size_t;
using TaskId = std::uint32_t;
using SiteId = std::uint32_t;

enum class Provenance { read, inferred, unknown };

struct Location {
  std::string function;
  std::string file;
  unsigned line = 0;

  bool known() const { return !function.empty() || line != 0; }
};

// Where a directive is.
struct Site {
  Location location;
  Provenance provenance = Provenance::unknown;
  // Its outlined function, which tells directives apart even in a stripped program.
  std::string module;
  std::uint64_t module_address = 0;

  bool known() const { return location.known() || !module.empty(); }
};

// The directive whose body a compiler made into a function.
struct Construct {
  enum class Kind { unknown, parallel, task };
  Kind kind = Kind::unknown;
  std::string file;
  unsigned line = 0;

  bool operator==(const Construct &) const = default;
};

struct Frame {
  enum class Owner { program, runtime, system };

  Address pc;
  std::string module;
  std::uint64_t module_address = 0;  // The pc as the module's file has it.
  Owner owner = Owner::program;
  Location location;
  std::string symbol;
  std::optional<Construct> construct;
  bool inlined = false;
  bool signal_trampoline = false;
  Provenance provenance = Provenance::read;

  bool in_program() const { return owner == Owner::program && !module.empty(); }
  // Not in a template or inline function of the compiler's or the system's headers.
  bool in_user_source() const {
    const std::string &file = location.file;
    return in_program() && !file.starts_with("/usr/include/") && !file.starts_with("/usr/lib/") &&
           file.find("/include/c++/") == std::string::npos;
  }
};

// `length` frames from `start` on stand for `count` rounds of a recursion.
struct Recursion {
  std::size_t start = 0;
  std::size_t length = 0;
  std::size_t count = 0;

  bool operator==(const Recursion &) const = default;
};

struct Stack {
  std::vector<FrameId> frames;  // Innermost first.
  std::vector<Recursion> recursions;
  StackEnd end = StackEnd::complete;
};

struct Region {
  std::size_t runtime = 0;
  std::optional<RegionId> parent;  // Always a lower id.
  std::optional<int> encountering_thread_num;
  std::optional<ThreadId> primary;
  int level = 0;
  int active_level = 0;
  int size = 0;
  Site site;
  std::optional<bool> invoked_by_program;
  std::optional<TaskId> encountering_task;
};

struct Task {
  enum class Kind : std::uint8_t { initial, implicit, explicit_task, target };
  enum class Status : std::uint8_t { running, suspended, queued, blocked, detached, complete };

  Kind kind = Kind::initial;
  Status status = Status::suspended;
  std::uint32_t flags = 0;  // OMPT's.
  std::uint32_t unknown_flags = 0;
  std::uint32_t region = 0;
  int priority = 0;  // Negative if it is not known.
  std::optional<TaskId> parent;
  std::optional<SiteId> site;
  std::optional<std::uint32_t> taskgroup;  // Equal for the tasks of one taskgroup.
  // The rest is for a task that is on a thread.
  std::optional<ThreadId> tid;
  std::optional<int> thread_num;
  std::optional<TaskId> scheduling_parent;
  std::optional<std::uint32_t> icvs;  // In icv_sets.

  bool is_explicit() const { return kind == Kind::explicit_task || kind == Kind::target; }
  bool is_waiting() const {
    return status == Status::queued || status == Status::blocked || status == Status::detached;
  }
  bool is_undeferred() const;
  bool operator==(const Task &) const = default;
};

// Those that say how a task behaves, as opposed to its kind.
std::vector<const char *> flag_names(std::uint32_t flags);

struct Dependence {
  TaskId task = 0;
  TaskId blocker = 0;

  auto operator<=>(const Dependence &) const = default;
};

struct OpenMpThread {
  std::optional<int> thread_num;
  std::optional<RegionId> region;
  std::optional<TaskId> task;
  std::string state = "undefined";
  std::optional<Address> wait_id;
  Icvs icvs;  // Those that belong to the thread and not to its task.

  bool idle() const { return state == "idle"; }
};

struct Thread {
  ThreadId tid{};
  StackId stack = 0;
  StackId logical_stack = 0;
  // Where the thread is, in the user's terms: its innermost frame in the program's own source.
  std::optional<FrameId> place;
  std::optional<OpenMpThread> openmp;
};

struct Crash {
  std::string signal;
  int signal_number = 0;
  std::string description;
  std::string code;   // "SEGV_MAPERR"
  std::string cause;  // The code in words.
  ThreadId tid{};
  std::optional<Address> address;
  std::optional<std::int32_t> sender_pid;
  // Another process or the terminal sent it, so the thread that took it is of no interest.
  bool external = false;
};

struct Runtime {
  std::string kind;
  std::string path;
  bool layout_known = false;
  std::string version;
  Icvs icvs;
  std::vector<ControlVar> control_vars;
};

struct Warning {
  std::string kind;
  std::string message;
};

struct ProcessFacts {
  std::optional<std::int32_t> pid;
  std::string executable;
  std::string arch;
  std::optional<int> rank;
};

struct Snapshot {
  ProcessFacts process;
  std::optional<Crash> crash;
  std::vector<Runtime> runtimes;
  std::vector<Thread> threads;
  std::vector<Stack> stacks;
  std::vector<Frame> frames;
  std::vector<Region> regions;
  std::vector<Task> tasks;
  std::vector<Dependence> dependences;  // Sorted.
  std::vector<Site> sites;
  std::vector<Icvs> icv_sets;
  std::vector<Warning> warnings;

  std::span<const Dependence> blockers_of(TaskId task) const;
  // Its current task's, and then its own.
  Icvs icvs_of(const Thread &thread) const;
};

}  // namespace inspector
