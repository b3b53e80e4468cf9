#include "threads.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "bindings.h"
#include "checks/checks.h"

record::Root ompd_record_root{record::magic, record::version, 0, 0, 0, 0, 0};

namespace record {
namespace {

pthread_once_t started = PTHREAD_ONCE_INIT;
pthread_key_t exit_key;
Mutex mutex;
Self *first_free;
std::size_t record_count;
constinit thread_local bool was_refused = false;

// A record that still has a lock is kept, to say who took it.
void retire(void *own) {
  Self &self = *static_cast<Self *>(own);
  own_record = nullptr;
  publish(self.record.has_ended, 1);
  if (std::ranges::any_of(self.record.held,
                          [](const Entry &lock) { return load(lock.object) != 0; }))
    return;
  const Guard guard(mutex);
  self.next_free = first_free;
  first_free = &self;
}

void continue_in_child() {
  mutex = {};
  for_each_thread([](Thread &thread) { thread.has_ended = 1; });
  if (own_record != nullptr) {
    own_record->record.tid = gettid();
    own_record->record.has_ended = 0;
  }
  reset_bindings_in_child();
  restart_checks();
}

struct Reading {
  std::uint64_t ticks;
  std::uint64_t nanoseconds;
};

// The quickest of a few, since a thread can be interrupted between its two clocks.
Reading read_clocks() {
  Reading best{};
  for (std::uint64_t shortest = UINT64_MAX, round = 0; round < 4; ++round) {
    const Reading reading{ticks(), nanoseconds()};
    const std::uint64_t taken = ticks() - reading.ticks;
    if (taken < shortest) best = reading;
    shortest = std::min(shortest, taken);
  }
  return best;
}

void calibrate() {
  constexpr std::uint64_t span = 100'000;
  const Reading first = read_clocks();
  Reading last = first;
  while (last.nanoseconds - first.nanoseconds < span) last = read_clocks();
  ompd_record_root.first_tick = first.ticks;
  ompd_record_root.ticks_per_second =
      static_cast<std::uint64_t>(1e9 * static_cast<double>(last.ticks - first.ticks) /
                                 static_cast<double>(last.nanoseconds - first.nanoseconds));
}

Self *take_record() {
  const Guard guard(mutex);
  if (Self *self = first_free) {
    first_free = self->next_free;
    // A reader passes over a record that has ended and holds nothing.
    constexpr std::size_t kept = offsetof(Thread, event_count);
    std::memset(reinterpret_cast<char *>(self) + kept, 0, sizeof *self - kept);
    self->record.tid = gettid();
    publish(self->record.has_ended, 0);
    return self;
  }
  if (record_count == 0) calibrate();
  Self *self = record_count < thread_limit ? map_new<Self>() : nullptr;
  if (self == nullptr) {
    ++ompd_record_root.lost_threads;
    return nullptr;
  }
  ++record_count;
  self->record.tid = gettid();
  self->record.next = ompd_record_root.threads;
  publish(ompd_record_root.threads, address_of(self));
  return self;
}

[[gnu::constructor]] void start_when_loaded() { start(); }

}  // namespace

constinit thread_local Self *own_record = nullptr;
constinit Level level = Level::off;

void start() {
  pthread_once(&started, [] {
    const KeptErrno kept;
    pthread_key_create(&exit_key, retire);
    pthread_atfork(nullptr, nullptr, continue_in_child);
    bind_global_runtime();
    start_checks();
  });
}

Self *enrol() {
  if (was_refused) return nullptr;
  const KeptErrno kept;
  start();
  own_record = take_record();
  was_refused = own_record == nullptr;
  pthread_setspecific(exit_key, own_record);
  return own_record;
}

}  // namespace record
