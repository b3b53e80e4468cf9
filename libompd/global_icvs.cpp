// The settings, and the global ICVs that both runtimes return from the same functions.
#include "runtime.h"

namespace ompd {

Runtime::~Runtime() {
  if (settings_ != nullptr) destroy(settings_);
}

Result<const Settings *> Runtime::settings() {
  if (settings_ != nullptr && settings_->entries().empty())
    destroy(std::exchange(settings_, nullptr));
  if (settings_ == nullptr) {
    const std::size_t failures = tool().failed_allocations;
    Settings *fresh = create<Settings>(target());
    if (fresh == nullptr) return ompd_rc_nomem;
    describe_settings(*fresh);
    if (tool().failed_allocations != failures) {
      destroy(fresh);
      return ompd_rc_nomem;
    }
    settings_ = fresh;
  }
  return static_cast<const Settings *>(settings_);
}

Address Runtime::global_behind(const char *function, bool is_argument) {
  return globals_.get({reinterpret_cast<std::uintptr_t>(function)}, [&] {
    const Trace trace = trace_accessor(target(), function);
    return is_argument ? trace.passed_global : trace.returned_global;
  });
}

Result<ompd_word_t> Runtime::common_global_icv(GlobalIcv icv) {
  switch (icv) {
  case GlobalIcv::max_task_priority:
    return returned_global<std::int32_t>("omp_get_max_task_priority");
  case GlobalIcv::num_teams: return returned_global<std::int32_t>("omp_get_max_teams");
  case GlobalIcv::teams_thread_limit:
    return returned_global<std::int32_t>("omp_get_teams_thread_limit");
  case GlobalIcv::num_procs: {
    // libomp counts the processors only when it first needs to.
    const auto count = returned_global<std::int32_t>("omp_get_num_procs");
    return count && *count == 0 ? ompd_rc_unavailable : count;
  }
  case GlobalIcv::affinity_format: {
    const Address pointer = global_behind("omp_get_affinity_format", true);
    return pointer != 0 ? read_word<std::int64_t>(pointer) : ompd_rc_unavailable;
  }
  default: return ompd_rc_unavailable;
  }
}

void Runtime::describe_common_settings(Settings &settings) {
  for (const auto &[name, icv] : {std::pair("OMP_MAX_TASK_PRIORITY", GlobalIcv::max_task_priority),
                                  {"OMP_NUM_TEAMS", GlobalIcv::num_teams},
                                  {"OMP_TEAMS_THREAD_LIMIT", GlobalIcv::teams_thread_limit}}) {
    if (const auto value = global_icv(icv)) settings.put(name, Text() << *value);
  }
  if (const auto value = global_icv(GlobalIcv::cancellation))
    settings.put("OMP_CANCELLATION", Text() << (*value != 0 ? "TRUE" : "FALSE"));
  std::array<char, 1024> buffer;
  const auto address = global_icv(GlobalIcv::affinity_format);
  if (const auto format =
          address ? target().string(static_cast<Address>(*address), buffer) : std::nullopt) {
    settings.put("OMP_AFFINITY_FORMAT", Text() << *format);
  }
}

}  // namespace ompd
