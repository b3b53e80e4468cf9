#include "stacks/openings.h"

#include "recorder/records.h"
#include "stacks/activity.h"

namespace ompd {

using Role = EntryPoint::Role;

bool OpeningReader::has_scanned(ompd_thread_context_t *thread) const {
  return StackFingerprint::of(thread).matches(scanned_);
}

std::optional<OpeningReader::Site::Kind> OpeningReader::opening_at(const Stack &stack,
                                                                   std::size_t frame) {
  const ompdx_frame_t &place = stack.frames[frame];
  const Code code = code_.at(place);
  if (code.is_recorder) return std::nullopt;
  if (code.has_role(Role::opens_region)) return Site::Kind::opener;
  if (code.has_role(Role::closes_region) && frame + 1 < stack.frames.size()) {
    // Called by name from the runtime, it belongs to a region that is already counted.
    const ompdx_frame_t &caller = stack.frames[frame + 1];
    const bool counted = code_.at(caller).in_runtime() && code_.call_in(caller).callee != 0;
    if (!counted) return Site::Kind::closer;
  }
  // The program calls the body itself after GOMP_parallel_start, and Clang does if "if" is false.
  if (code.owner == Code::Owner::program) {
    const bool is_opening =
        frame > 0 && code_.at(stack.frames[frame - 1]).has_role(Role::opens_for_program);
    if (is_opening || code_.at(code_.previous_call(place).callee).has_role(Role::opens_for_program))
      return Site::Kind::by_program;
  }
  return std::nullopt;
}

void OpeningReader::mark_unmatched(ompd_thread_context_t *thread) {
  scanned_ = StackFingerprint::of(thread);
  has_no_opener_ = false;
  sites_.clear();
}

ompd_rc_t OpeningReader::scan(ompd_thread_context_t *thread, bool is_worker, int first_level,
                              int last_level) {
  const Stack stack = stack_of(thread);
  const auto start = is_worker ? worker_start_frame(code_, stack) : no_frame;
  scanned_ = {};
  sites_.clear();
  for (std::size_t frame = stack.frames.size(); frame-- > 0;) {
    const Code code = code_.at(stack.frames[frame]);
    if (code.has_role(Role::starts_initial_task)) sites_.clear();
    if (const auto kind = frame == start ? Site::Kind::worker_start : opening_at(stack, frame)) {
      if (!sites_.push_back({*kind, frame, std::nullopt})) return ompd_rc_nomem;
    }
    if (sites_.items().empty() || code.is_stand_in) continue;
    // The recorder puts a function of its own between libgomp and the body.
    const bool may_invoke = frame == start || code.has_role(Role::opens_region) ||
                            code.has_role(Role::invokes_body) ||
                            (code.is_recorder && sites_.items().back().invoker == frame + 1);
    if (may_invoke && code_.call_in(stack.frames[frame]).is_indirect()) {
      sites_.items().back().invoker = frame;
    }
  }
  has_no_opener_ = stack.complete && sites_.items().empty();
  // One more is a region that is just starting or ending. Any other count cannot be matched up.
  const auto spare = std::ssize(sites_.items()) - (last_level - first_level + 1);
  if (spare != 0 && (spare != 1 || !stack.complete)) sites_.clear();
  scanned_ = StackFingerprint::of(thread);
  first_level_ = first_level;
  return ompd_rc_ok;
}

const OpeningReader::Site *OpeningReader::site_at(int level) const {
  const auto index = static_cast<std::size_t>(level - first_level_);
  return index < sites_.items().size() ? &sites_.items()[index] : nullptr;
}

Result<std::size_t> OpeningReader::frames_inside(int level) const {
  const Site *site = site_at(level);
  if (site == nullptr) return ompd_rc_unavailable;
  return site->invoker.value_or(site->frame);
}

Result<bool> OpeningReader::is_invoked_by_program(int level) const {
  // A runtime that invokes a body always leaves a frame; an inlined body leaves no call to find.
  const Site *site = site_at(level);
  if (site == nullptr) return has_no_opener_ ? Result(true) : ompd_rc_unavailable;
  if (site->kind != Site::Kind::closer) return site->kind == Site::Kind::by_program;
  const Stack stack = stack_of(scanned_.thread);
  return code_.at(code_.callee_of(scanned_.thread, stack, site->frame + 1))
      .has_role(Role::closes_region);
}

Result<Opening> OpeningReader::at_level(int level) {
  if (site_at(level) == nullptr) return ompd_rc_unavailable;
  const Site &site = *site_at(level);
  const Stack stack = stack_of(scanned_.thread);
  const ompdx_frame_t &place = stack.frames[site.frame];

  Opening opening;
  if (site.invoker) opening.body = code_.callee_of(scanned_.thread, stack, *site.invoker);
  switch (site.kind) {
  case Site::Kind::by_program:
    opening = {code_.call_in(place).callee,
               code_.argument_of(scanned_.thread, site.frame, code_.previous_call(place).address)};
    break;
  case Site::Kind::worker_start:
    // At the barrier that follows the body, the register that called the body is still intact.
    if (const auto reg = code_.previous_call(place).through;
        !site.invoker && reg != isa::no_register) {
      opening.body = read_register(scanned_.thread, site.frame, reg).value_or(0);
    }
    break;
  case Site::Kind::opener:
  case Site::Kind::closer:
    if (std::string_view(code_.at(place).entry->name).starts_with("__kmpc_")) {
      opening.source = code_.entry_argument(scanned_.thread, site.frame, Role::opens_region);
    } else if (site.frame + 2 < stack.frames.size() &&
               code_.at(stack.frames[site.frame + 1]).is_stand_in) {
      opening.body =
          recorder::body_in_frame(code_.target(), stack.frames[site.frame + 1].stack_pointer,
                                  stack.frames[site.frame + 2].stack_pointer);
    } else if (opening.body == 0) {
      opening.body = code_.entry_argument(scanned_.thread, site.frame, Role::opens_region);
    }
    break;
  }
  const Code body = code_.at(opening.body);
  if (body.owner != Code::Owner::program || (body.function != 0 && body.function != opening.body))
    opening.body = 0;
  return opening;
}

}  // namespace ompd
