#include "bridge/session.h"

#include "bridge/callbacks.h"

namespace inspector {
namespace {

std::string take_string(const char *text) {
  const std::unique_ptr<const char, ReleaseHandle> owner(text);
  return text;
}

}  // namespace

void ReleaseHandle::operator()(const void *block) const {
  standard_callbacks.free_memory(const_cast<void *>(block));
}

OmpdLibrary::OmpdLibrary() {
  ompd_initialize(ompd_api_version, &standard_callbacks);
  ompdx_set_callbacks(&extension_callbacks, sizeof extension_callbacks);
}

std::optional<Session> Session::open(Debuggee &debuggee, const corefile::Module &module) {
  auto context = std::make_unique<ompd_address_space_context_t>(
      ompd_address_space_context_t{&debuggee, &module, {}});
  const char *kind = nullptr;
  if (ompdx_identify_runtime(context.get(), &kind) != ompd_rc_ok) return std::nullopt;
  return Session(std::move(context), kind);
}

Session::Session(std::unique_ptr<ompd_address_space_context_t> context, std::string kind)
    : context_(std::move(context)),
      kind_(std::move(kind)),
      space_(acquire<ompd_address_space_handle_t>(ompd_process_initialize, context_.get())) {
  const char *name = nullptr;
  ompd_word_t state = ompt_state_undefined;
  for (ompd_word_t more = 1; more != 0 && ompd_enumerate_states(space_.get(), state, &state, &name,
                                                                &more) == ompd_rc_ok;) {
    state_names_[state] = take_string(name).substr(std::string_view("ompt_state_").size());
  }
  Icv icv{ompd_icv_undefined, ompd_scope_global};
  for (int more = 1; more != 0 && ompd_enumerate_icvs(space_.get(), icv.id, &icv.id, &name,
                                                      &icv.scope, &more) == ompd_rc_ok;) {
    icvs_[take_string(name)] = icv;
  }
}

ThreadHandle Session::thread(corefile::ThreadId id) const {
  if (!space_) return {};
  return acquire<ompd_thread_handle_t>(ompd_get_thread_handle, space_.get(), OMPD_THREAD_ID_LWP,
                                       sizeof id, &id);
}

std::string Session::state(const ThreadHandle &thread) const {
  ompd_word_t state = ompt_state_undefined;
  ompd_get_state(thread.get(), &state, nullptr);
  const auto name = state_names_.find(state);
  return name == state_names_.end() ? "undefined" : name->second;
}

std::optional<int> Session::icv(void *handle, std::string_view name) const {
  const auto icv = icvs_.find(name);
  ompd_word_t value = 0;
  if (icv == icvs_.end() ||
      ompd_get_icv_from_scope(handle, icv->second.scope, icv->second.id, &value) != ompd_rc_ok) {
    return std::nullopt;
  }
  return static_cast<int>(value);
}

}  // namespace inspector
