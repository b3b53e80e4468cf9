#include "stacks/openings.h"

#include "stacks/activity.h"

namespace ompd {

using Role = EntryPoint::Role;

OpeningReader::Fingerprint OpeningReader::fingerprint(const Stack &stack) {
  if (stack.frames.empty()) return {};
  return {stack.frames.size(), stack.frames.front().pc, stack.frames.front().stack_pointer};
}

bool OpeningReader::has_scanned(ompd_thread_context_t *thread) const {
  return thread != nullptr && thread == thread_ && fingerprint(stack_of(thread)) == fingerprint_;
}

std::optional<OpeningReader::Site::Kind> OpeningReader::opening_at(const Stack &stack,
                                                                   std::size_t frame) {
  const ompdx_frame_t &place = stack.frames[frame];
  const Code code = code_.at(place);
  if (code.has_role(Role::opens_region)) return Site::Kind::opener;
  if (code.has_role(Role::closes_region) && frame + 1 < stack.frames.size()) {
    // Called by name from the runtime, it belongs to a region that is already counted.
    const ompdx_frame_t &caller = stack.frames[frame + 1];
    const bool counted = code_.at(caller).in_runtime() && code_.call_in(caller).callee != 0;
    if (!counted) return Site::Kind::closer;
  }
  // Clang calls the body of a region whose "if" clause is false itself.
  if (has_serialized_entry_ && code.owner == Code::Owner::program &&
      code_.at(code_.previous_call(place).callee).has_role(Role::opens_serialized_region)) {
    return Site::Kind::serialized;
  }
  return std::nullopt;
}

void OpeningReader::mark_unmatched(ompd_thread_context_t *thread) {
  thread_ = thread;
  fingerprint_ = fingerprint(stack_of(thread));
  sites_.clear();
}

ompd_rc_t OpeningReader::scan(ompd_thread_context_t *thread, bool is_worker, int first_level,
                              int last_level) {
  const Stack stack = stack_of(thread);
  const auto start = is_worker ? worker_start_frame(code_, stack) : no_frame;
  thread_ = nullptr;
  sites_.clear();
  for (std::size_t frame = stack.frames.size(); frame-- > 0;) {
    const Code code = code_.at(stack.frames[frame]);
    if (code.has_role(Role::starts_initial_task)) sites_.clear();
    if (const auto kind = frame == start ? Site::Kind::worker_start : opening_at(stack, frame)) {
      if (!sites_.push_back({*kind, frame, std::nullopt})) return ompd_rc_nomem;
    }
    const bool may_invoke =
        frame == start || code.has_role(Role::opens_region) || code.has_role(Role::invokes_body);
    if (may_invoke && !sites_.items().empty() &&
        code_.call_in(stack.frames[frame]).through != x86::no_register) {
      sites_.items().back().invoker = frame;
    }
  }
  // One more is a region that is just starting or ending. Any other count cannot be matched up.
  const auto spare = std::ssize(sites_.items()) - (last_level - first_level + 1);
  if (spare != 0 && (spare != 1 || !stack.complete)) sites_.clear();
  thread_ = thread;
  fingerprint_ = fingerprint(stack);
  first_level_ = first_level;
  return ompd_rc_ok;
}

// The first argument with which the program called the opener that `frame` is, or replaced.
Address OpeningReader::opener_argument(const Stack &stack, std::size_t frame) {
  if (frame + 1 == stack.frames.size()) return 0;
  const auto opens = [this](Address callee) {
    return code_.at(callee).has_role(Role::opens_region);
  };
  const Address callee = code_.callee_of(thread_, stack, frame + 1);
  if (opens(callee))
    return code_.argument_of(thread_, frame + 1, code_.call_in(stack.frames[frame + 1]).address);

  x86::Operand argument;
  unsigned tail_calls = 0;
  x86::for_each_tail_call(code_.target(), callee, [&](Address jump, Address next) {
    if (code_.at(next).owner == Code::Owner::system) return;
    ++tail_calls;
    if (opens(next)) argument = x86::first_argument(code_.target(), jump);
  });
  return tail_calls == 1 && argument.kind == x86::Operand::Kind::constant ? argument.value : 0;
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

Result<Opening> OpeningReader::at_level(int level) {
  if (site_at(level) == nullptr) return ompd_rc_unavailable;
  const Site &site = *site_at(level);
  const Stack stack = stack_of(thread_);
  const ompdx_frame_t &place = stack.frames[site.frame];

  Opening opening;
  if (site.invoker) opening.body = code_.callee_of(thread_, stack, *site.invoker);
  switch (site.kind) {
  case Site::Kind::serialized:
    opening = {code_.call_in(place).callee,
               code_.argument_of(thread_, site.frame, code_.previous_call(place).address)};
    break;
  case Site::Kind::worker_start:
    // At the barrier that follows the body, the register that called the body is still intact.
    if (const auto reg = code_.previous_call(place).through;
        !site.invoker && reg != x86::no_register) {
      opening.body = read_register(thread_, site.frame, reg).value_or(0);
    }
    break;
  case Site::Kind::opener:
  case Site::Kind::closer:
    if (std::string_view(code_.at(place).entry->name).starts_with("__kmpc_")) {
      opening.source = opener_argument(stack, site.frame);
    } else if (opening.body == 0) {
      opening.body = opener_argument(stack, site.frame);
    }
    break;
  }
  const Code body = code_.at(opening.body);
  if (body.owner != Code::Owner::program || (body.function != 0 && body.function != opening.body))
    opening.body = 0;
  return opening;
}

}  // namespace ompd
