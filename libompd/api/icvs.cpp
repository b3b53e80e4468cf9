// Internal control variables.
#include "api/handles.h"

using namespace ompd;

namespace {

struct Icv {
  std::string_view name;
  ompd_scope_t scope;
  Result<ompd_word_t> (*read)(void *handle);
};

template <int Region::*Field>
Result<ompd_word_t> region_field(void *handle) {
  return ompd_word_t{static_cast<ompd_parallel_handle_t *>(handle)->value.*Field};
}

Result<ompd_word_t> thread_num(void *handle) {
  const auto *thread = static_cast<ompd_thread_handle_t *>(handle);
  const auto place = thread->runtime->membership(thread->value);
  return place ? Result<ompd_word_t>(place->thread_num) : place.code();
}

Result<ompd_word_t> is_implicit(void *handle) {
  return ompd_word_t{static_cast<ompd_task_handle_t *>(handle)->value.kind !=
                     Task::Kind::explicit_task};
}

// An ICV's id is its place here, counted from 1.
constexpr std::array icvs{
    Icv{"levels-var", ompd_scope_parallel, region_field<&Region::level>},
    Icv{"active-levels-var", ompd_scope_parallel, region_field<&Region::active_level>},
    Icv{"ompd-team-size-var", ompd_scope_parallel, region_field<&Region::size>},
    Icv{"ompd-thread-num-var", ompd_scope_thread, thread_num},
    Icv{"ompd-implicit-var", ompd_scope_task, is_implicit},
};

}  // namespace

ompd_rc_t ompd_enumerate_icvs(ompd_address_space_handle_t *space, ompd_icv_id_t current,
                              ompd_icv_id_t *next, const char **next_name, ompd_scope_t *next_scope,
                              int *more) {
  if (const ompd_rc_t code = check({space}, {next, next_name, next_scope, more});
      code != ompd_rc_ok)
    return code;
  if (current >= icvs.size()) return ompd_rc_bad_input;
  *next_name = copy_string(icvs[current].name);
  *next_scope = icvs[current].scope;
  *next = current + 1;
  *more = *next < icvs.size() ? 1 : 0;
  return *next_name != nullptr ? ompd_rc_ok : ompd_rc_nomem;
}

ompd_rc_t ompd_get_icv_from_scope(void *handle, ompd_scope_t scope, ompd_icv_id_t icv,
                                  ompd_word_t *value) {
  if (const ompd_rc_t code = check({handle}, {value}); code != ompd_rc_ok) return code;
  if (icv - 1 >= icvs.size() || icvs[icv - 1].scope != scope) return ompd_rc_bad_input;
  const auto result = icvs[icv - 1].read(handle);
  if (result) *value = *result;
  return result.code();
}
